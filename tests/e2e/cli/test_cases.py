"""`paddock cases`."""

CASE = 'numpy.abs(Tensor([{}],"int8"), )\n'


def test_it_prints_the_cases_or_their_variants(project):
    project.write({"a.txt": CASE.format("2, 3") + "# more\r\n", "b.txt": CASE.format("2,3") + CASE.format("0, 3")})
    assert project.paddock("cases", "a.txt", "b.txt").stdout == CASE.format("2, 3") + CASE.format("0, 3")
    derived = project.paddock("cases", "--derive", "zero-size,zero-dim", "a.txt", "b.txt")
    assert (derived.returncode, derived.stdout) == (0, "".join(map(CASE.format, ["2, 0", "", "0, 0"])))


def test_a_bad_or_empty_list_is_a_finding_and_bad_usage_is_not(project):
    project.write({"a.txt": CASE.format(1) + CASE.format("x"), "empty.txt": "# nothing\n"})
    bad = project.paddock("cases", "a.txt")
    assert (bad.returncode, bad.stdout, bad.stderr[:19]) == (1, "", "a.txt:2:19: error: ")
    assert project.paddock("cases", "empty.txt").returncode == 1
    assert project.paddock("cases", "absent.txt").returncode == 2
    assert project.paddock("cases", "--derive", "zero", "a.txt").returncode == 2
