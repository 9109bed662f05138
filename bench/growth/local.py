"""The commands that need no server, and what a job's steps can do."""

import json
import random
import re
import subprocess
from pathlib import Path

from harness.scenery import CONFIG, Step, job, run, say, uses, workflow
from harness.suites import step
from sample_workflows import sample_workflow

from .stage import Scenario, Stage, expect


def source_files(count: int, folder: str = "src") -> dict[str, str]:
    """Of about 2 KB, 50 to a folder, and no two alike."""
    chance = random.Random(0)
    lines = [f"  auto value_{n} = compute(context, input_{chance.randrange(10**6)});\n" for n in range(5000)]
    return {f"{folder}/part_{n // 50}/unit_{n}.cc": "".join(chance.choices(lines, k=40)) for n in range(count)}


def rules(count: int) -> dict[str, str]:
    return {CONFIG: "rerun:\n  rules:\n" + "".join(f"    suite{n} test: Test {n}\n" for n in range(count))}


def time_jobs(stage: Stage, name: str, jobs: str, *options: str, status: int = 0) -> str:
    stage.project.write(workflow(jobs, on="push"))
    with stage.timing(name):
        return stage.paddock("run", *options, status=status)


def time_steps(stage: Stage, name: str, *steps: Step, status: int = 0) -> str:
    return time_jobs(stage, name, job("test", *steps), status=status)


def expect_marks(log: str, count: int) -> None:
    expect(len(set(re.findall(r"\] = (\d+)$", log, re.MULTILINE))) == count, f"{count} marks in the log")


def many_steps(stage: Stage, count: int) -> None:
    steps = [
        run(
            f"echo n={n} >> $GITHUB_OUTPUT; echo LAST={n} >> $GITHUB_ENV; "
            + say(f"${{{{ steps.s{n - 1}.outputs.n }}}}")
        )
        | {"id": f"s{n}"}
        for n in range(count + 1)
    ]
    expect_marks(time_steps(stage, "run: steps with outputs", *steps), count)


def needs(stage: Stage, count: int) -> None:
    chain = "".join(job(f"j{n}", say(str(n)), needs=f"j{n - 1}" if n else "") for n in range(count))
    expect_marks(time_jobs(stage, "run: deep needs", chain), count)
    wide = "".join(job(f"j{n}", say(str(n)), needs="first") for n in range(count))
    last = job("last", "true", needs=", ".join(f"j{n}" for n in range(count)))
    first = job("first", "test $GITHUB_RUN_ATTEMPT = 2")
    time_jobs(stage, "run: wide needs, all skipped", first + wide + last, status=1)
    with stage.timing("rerun: wide needs"):
        expect_marks(stage.paddock("rerun"), count)


def secrets(stage: Stage, count: int) -> None:
    """The log grows with the secrets, and every hundredth line shows one."""
    chance = random.Random(0)
    values = [f"{chance.getrandbits(128):x}" for _ in range(count)]
    line = "[ RUN      ] Operator/{}: compared a float32 tensor of shape [64, 128] with {}\n"
    log = "".join(line.format(n, "its reference" if n % 100 else values[n // 100 % count]) for n in range(count * 400))
    (stage.folder / "log").write_text("".join(f"::add-mask::{value}\n" for value in values) + log)
    shown = time_steps(stage, "run: masking, 400 lines a secret", f"cat {stage.folder / 'log'}")
    expect(shown.count("with ***") == count * 4, "every secret to be masked")


def files(stage: Stage, count: int) -> None:
    stage.project.write(source_files(count))
    stage.project.git("init")
    stage.project.git("add", ".")
    stage.project.git("commit", "--message=Sources")
    sources, complete = stage.project.folder / "src", f"test $(find src -type f | wc -l) = {count}"
    time_steps(stage, "run: checkout", uses("checkout"), complete)
    keep, fetch = uses("upload-artifact", name="a", path=str(sources)), uses("download-artifact", name="a", path="src")
    time_steps(stage, "run: an artifact, up and down", keep, fetch, complete)
    cache = {"key": "k", "path": "src"}
    save, restore = uses("actions/cache/save@v4", **cache), uses("actions/cache/restore@v4", **cache)
    link = f"ln -s {sources} src"
    time_steps(stage, "run: a cache, saved and restored", link, save, "rm src", restore, complete)
    log = time_steps(stage, "run: hashFiles", link, say("${{ hashFiles('src/**/*.cc') }}"))
    expect(re.search(r"= [0-9a-f]{64}", log), "a hash")


def tags(stage: Stage, count: int) -> None:
    stage.project.git("init", "--initial-branch=main")
    commit = (
        "commit refs/heads/main\ncommitter Dev <dev@localhost> {0} +0000\ndata 0\nM 644 inline n\ndata <<.\n{0}\n.\n"
    )
    script = "".join((commit + "reset refs/tags/v{0}\nfrom refs/heads/main\n").format(n + 1) for n in range(count))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=stage.project.folder, input=script.encode(), check=True)
    stage.project.git("pack-refs", "--all")
    stage.project.git("reset", "--hard")
    time_steps(
        stage, "run: checkout with all tags", uses("checkout", fetch_depth=0), f"test $(git tag | wc -l) = {count}"
    )


def test_reports(stage: Stage, count: int) -> None:
    """One case in 100 fails."""
    failure = '<failure message="wanted 2">at kernel.cc:7</failure>'
    cases = (f'<testcase classname="ops" name="c{n}">{"" if n % 100 else failure}</testcase>' for n in range(count))
    stage.project.write({"report.xml": f"<testsuite>{''.join(cases)}</testsuite>"})
    tally = f"{count - count // 100} passed"
    log = time_steps(stage, "run: JUnit XML", uses("checkout"), uses("paddock/results@v1", files="*.xml"), status=1)
    expect(tally in log.replace(",", ""), tally)

    program = stage.folder.parent / "many_cases"
    if not program.exists():
        source = Path(__file__).with_name("many_cases.cc")
        subprocess.run(["clang++-19", source, "-o", program, "-lgtest", "-lgtest_main", "-pthread"], check=True)
    log = time_steps(stage, "run: GoogleTest", step("gtest", f"CASES={count} {program}"), status=1)
    expect(tally in log.replace(",", ""), tally)


def explain(stage: Stage, count: int) -> None:
    stage.project.write(rules(count))
    with stage.timing("explain: ten targets"):
        answer = stage.paddock(
            "explain", "--rules", CONFIG, "/re-run " + ", ".join(f"suite{n} test" for n in range(10))
        )
    expect(answer.count("Test ") == 10, "ten jobs")
    with stage.timing("explain: a misspelt target"):
        expect("suite1" in stage.paddock("explain", "--rules", CONFIG, "/re-run siute1", status=1), "a suggestion")
    jobs = "".join(job(f"j{n}", "true", name=f"Test {n}") for n in range(count))
    stage.project.write(workflow(jobs))
    with stage.timing("check: rules and their jobs"):
        expect("2 files: 0 errors" in stage.paddock("check"), "no errors")


def check(stage: Stage, count: int) -> None:
    stage.project.write({"large.yml": sample_workflow(0, count)})
    with stage.timing("check: one workflow"):
        expect("1 file: 0 errors" in stage.paddock("check", "large.yml"), "no errors")


def evaluate(stage: Stage, count: int) -> None:
    results = {f"job-{n}": {"result": "success", "outputs": {"n": str(n)}} for n in range(count)}
    stage.project.write({"context.json": json.dumps({"needs": results})})
    with stage.timing("eval: a filter over an object"):
        answer = stage.paddock("eval", "--context", "context.json", "fromJSON(toJSON(needs)).*.outputs.n")
    expect(len(json.loads(answer)) == count, "every output")


def cases(stage: Stage, count: int) -> None:
    stage.project.write({"cases.txt": "".join(f'numpy.abs(Tensor([{n + 1}, 3],"int8"), )\n' for n in range(count))})
    with stage.timing("cases --derive"):
        derived = stage.paddock("cases", "--derive", "zero-size", "cases.txt")
    expect(derived.count("\n") >= count, "a variant of each case")


SCENARIOS = [
    Scenario(many_steps, 50, "steps"),
    Scenario(needs, 40, "jobs"),
    Scenario(secrets, 50, "secrets"),
    Scenario(files, 1000, "files"),
    Scenario(tags, 300, "tags"),
    Scenario(test_reports, 2000, "cases"),
    Scenario(explain, 100, "rules"),
    Scenario(check, 20, "jobs"),
    Scenario(evaluate, 1000, "members"),
    Scenario(cases, 10_000, "cases"),
]
