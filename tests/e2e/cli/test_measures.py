"""Coverage and benchmarks in `paddock run`."""

from harness.scenery import uses

CHECKOUT = uses("checkout")


def test_a_name_that_fits_two_sources_is_refused(project):
    unit = '<class filename="util.py"><lines><line number="1" hits="1"/></lines></class>'
    sources = "<sources><source>a</source><source>b</source></sources>"
    xml = f"<coverage>{sources}<packages><package><classes>{unit}</classes></package></packages></coverage>"
    project.write({"a/util.py": "run()\n", "b/util.py": "run()\n", "c.xml": xml})
    result = project.run_steps(CHECKOUT, uses("paddock/coverage@v1", files="c.xml"))
    assert (result.status, "more than one <source>" in result.log) == (1, True)


def test_uncommitted_lines_are_gated(project):
    project.write({"ops.py": "old()\n"})
    project.git("init", "--initial-branch=main")
    project.git("add", ".")
    project.git("commit", "--message=Start")
    project.write({"ops.py": "old()\nnew()\n", "c.info": "SF:ops.py\nDA:1,1\nDA:2,0\nend_of_record\n"})
    result = project.run_steps(CHECKOUT, uses("paddock/coverage@v1", files="c.info", min_patch=90))
    assert (result.status, result.conclusion) == (1, "failure")
    assert "ops.py:2" in result.log


def test_a_crash_loses_counts_so_the_rerun_takes_every_case(project):
    source = (
        "import os\ndef test_a(): pass\ndef test_b():\n    if os.environ['GITHUB_RUN_ATTEMPT'] == '1': os.abort()\n"
    )
    project.write({"test_x.py": source, "c.info": "SF:test_x.py\nDA:1,1\nend_of_record\n"})
    tests = uses("paddock/test@v1", framework="pytest", run="/usr/bin/python3 -m pytest", workers=1)
    assert project.run_steps(CHECKOUT, tests, uses("paddock/coverage@v1", files="c.info") | {"if": "always()"}).status
    assert project.result("rerun").jobs["test"]["tests"]["ran"] == 2


def test_the_file_of_a_benchmark_is_named_as_the_shell_reads_it(project):
    report = '{"machine_info": {}, "benchmarks": [{"fullname": "t", "stats": {"median": 1}}]}'
    project.write({"bench.sh": f"echo noise; echo '{report}' > \"${{1#*=}}\""})
    step = uses("paddock/benchmark@v1", run='sh bench.sh --benchmark-json="$RUNNER_TEMP/my b.json"')
    assert "1 measured, 0 compared" in project.run_steps(CHECKOUT, step).log
    assert "1 measured, 1 compared" in project.result("run").log
