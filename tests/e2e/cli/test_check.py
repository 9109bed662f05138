import json

import pytest

CI = ".paddock/workflows/ci.yml"
CONFIG = ".paddock/config.yml"
GOOD = "on: push\njobs:\n  build:\n    runs-on: cpu\n    steps:\n      - run: make\n"
CALLER = "on: push\njobs:\n  call:\n    uses: ./.github/workflows/inner.yml\n    with: {size: 1}\n"
RERUN = """on: issue_comment
jobs:
  rerun:
    runs-on: ubuntu-latest
    steps:
      - if: contains(github.event.comment.body, 'build')
        uses: ./.github/actions/rerun
        with:
          JOB_NAME: biuld
"""


def findings(project, *paths):
    found = json.loads(project.paddock("check", "--json", *paths).stdout)["findings"]
    return [f"{f['file']}:{f['line']}:{f['column']}: {f['severity']}: {f['message']}" for f in found]


def test_every_shared_workflow_gets_githubs_verdict(project, shared_cases):
    folder = shared_cases / "workflows"
    verdicts = json.loads((folder / "errors.json").read_text())
    assert {name: project.paddock("check", folder / name).returncode for name in verdicts} == {
        name: 1 if errors else 0 for name, errors in verdicts.items()
    }


def test_a_mistake_has_position_caret_and_hint(project):
    project.write({CI: GOOD + "    needs: [biuld]\n"})
    result = project.paddock("check")
    assert result.returncode == 1
    assert result.stdout == (
        f'{CI}:7:13: error: there is no job with the id "biuld"\n'
        "    7 |     needs: [biuld]\n"
        "      |             ^\n"
        '  hint: did you mean "build"?\n'
    )


def test_warnings_alone_pass(project):
    project.write({CI: GOOD.replace("push", "release") + "    environment: live\n", CONFIG: "welcome: Hello\n"})
    assert project.paddock("check").returncode == 0
    assert findings(project) == [
        f'{CI}:1:5: warning: the event "release" starts nothing on Paddock',
        f'{CI}:7:18: warning: Paddock does not support "environment"',
    ]


@pytest.mark.parametrize("paths", [[], ["gone.yml"], ["."]])
def test_nothing_to_check_is_bad_usage(project, paths):
    result = project.paddock("check", *paths)
    assert (result.returncode, result.stdout) == (2, "")


def test_githubs_folder_is_the_fallback(project):
    project.write({".github/workflows/old.yml": "on: push\n", ".github/dependabot.yml": "version: 2\n"})
    missing = ['.github/workflows/old.yml:1:1: error: the key "jobs" is missing']
    assert findings(project) == missing
    project.write({CI: GOOD})
    assert findings(project) == []
    assert findings(project, ".github") == missing


def test_a_callee_must_exist_only_for_a_file_in_a_repository(project):
    project.write({CI: CALLER, "loose.yml": CALLER})
    assert findings(project, "loose.yml") == []
    assert findings(project, CI) == [f'{CI}:4:11: error: there is no workflow "./.github/workflows/inner.yml"']
    project.write({".paddock/workflows/inner.yml": GOOD.replace("push", "workflow_call")})
    assert findings(project, CI) == [f'{CI}:5:12: error: the called workflow has no input "size"']


def test_a_mistake_two_calls_away_is_shown(project):
    called = CALLER.replace("push", "{workflow_call: {inputs: {size: {type: number}}}}").replace("inner", "last")
    last = GOOD.replace("push", "{workflow_call: {inputs: {size: {type: number}}}}") + "    needs: [biuld]\n"
    project.write({CI: CALLER, ".github/workflows/inner.yml": called, ".paddock/workflows/last.yml": last})
    project.write({".paddock/workflows/unrelated.yml": "on: push\n"})
    result = project.paddock("check", CI)
    assert "7 |     needs: [biuld]" in result.stdout
    assert result.stderr == "Checked 3 files: 1 error, 0 warnings.\n"


def test_many_files_each_get_their_own_findings_in_order(project):
    paths = [f".paddock/workflows/{number:03}.yml" for number in range(100)]
    project.write({path: GOOD + f"    needs: [j{number}]\n" for number, path in enumerate(paths)})
    assert findings(project) == [
        f'{path}:7:13: error: there is no job with the id "j{number}"' for number, path in enumerate(paths)
    ]


def test_rules_need_a_job_in_either_folder(project):
    project.write(
        {
            CI: GOOD,
            ".github/workflows/lint.yml": GOOD.replace("build", "lint"),
            ".github/workflows/re-run.yml": RERUN,
            CONFIG: "rerun:\n  rules:\n    style: lint\n    docs: Docs\n",
        }
    )
    assert findings(project) == [
        '.github/workflows/re-run.yml:9:21: error: no workflow has a job named "biuld"',
        f'{CONFIG}:4:11: error: no workflow has a job named "Docs"',
    ]


def test_rules_from_elsewhere_are_not_held_to_this_checkout(project):
    project.write({CI: GOOD, "re-run.yml": RERUN, "../other/re-run.yml": RERUN})
    assert len(findings(project, "re-run.yml")) == 1
    assert findings(project, "../other/re-run.yml") == []


def test_actions_are_checked_as_actions(project):
    project.write({"tools/setup/action.yml": "runs:\n  using: composite\n  steps:\n    - run: make\n"})
    assert findings(project, "tools") == ['tools/setup/action.yml:4:7: error: the key "shell" is missing']


def test_line_ends_and_a_bom_change_nothing(project):
    files = {
        ".paddock/workflows/构建.yml": GOOD.replace("push", "[push, psuh]") + "    name: 构建 é\n",
        CONFIG: "trust: nobody\nrerun:\n  rules:\n    构建: 构建 é\n    测试: 测试\n",
    }
    project.write(files)
    assert findings(project) == [
        f'{CONFIG}:1:8: error: unknown value "nobody"',
        f'{CONFIG}:5:9: error: no workflow has a job named "测试"',
        '.paddock/workflows/构建.yml:1:12: error: unknown event "psuh"',
    ]
    plain = project.paddock("check").stdout
    project.write({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()})
    assert project.paddock("check").stdout == plain
