"""Shells, command files, workflow commands, variables and logs."""

import json
import subprocess
from pathlib import PurePath

import pytest

from harness.process import BINARY
from harness.scenery import job, run, say, workflow


def test_each_shell_has_githubs_flags(project):
    cases = {
        "default-stops": ("false\ntrue", None, "failure"),
        "default-pipe": ("false | true", None, "success"),
        "bash-pipe": ("false | true", "bash", "failure"),
        "sh-stops": ("false\ntrue", "sh", "failure"),
        "custom-goes-on": ("false\ntrue", "bash {0}", "success"),
        "custom-arguments": ('test "$1" = after', "sh {0} after", "success"),
        "python-passes": ("assert __file__.endswith('.py')", "python", "success"),
        "python-fails": ("raise SystemExit(3)", "python", "failure"),
        "missing": ("true", "no-such-shell {0}", "failure"),
    }
    jobs = (job(name, run(script, shell=shell) if shell else script) for name, (script, shell, _) in cases.items())
    assert project.run_jobs("".join(jobs)).each("conclusion") == {name: case[2] for name, case in cases.items()}


def test_command_files_take_effect_from_the_next_step(project):
    write = """
mkdir first second
for folder in first second; do
  printf '#!/bin/sh\\necho %s\\n' $folder > $folder/tool; chmod +x $folder/tool
  echo "$PWD/$folder" >> "$GITHUB_PATH"
done
printf 'PLAIN=a=b\\nLINES<<END\\none\\ntwo\\nEND\\n' >> "$GITHUB_ENV"
printf 'n=1\\nn=2\\n' >> "${{ github.output }}"
echo VIA_CONTEXT=yes >> "${{ github.env }}"
echo "= [$PLAIN]"
"""
    read = say("$(tool) $PLAIN $(echo $LINES) ${{ env.VIA_CONTEXT }} ${{ steps.write.outputs.n }}")
    empty = 'test ! -s "$GITHUB_ENV" -a ! -s "$GITHUB_OUTPUT" -a ! -s "$GITHUB_PATH"'
    result = project.run_steps(run(write, id="write"), read, empty)
    assert (result.conclusion, result.said()) == ("success", ["[]", "second a=b one two yes 2"])


@pytest.mark.parametrize("text", ["no-equals-sign", "A<<END\\nnever closed"])
def test_a_malformed_command_file_fails_its_step(project, text):
    result = project.run_steps(f"printf '{text}\\n' >> $GITHUB_OUTPUT", say("next"))
    assert (result.conclusion, result.said()) == ("failure", [])


def test_github_env_cannot_set_node_options(project):
    project.environment.pop("NODE_OPTIONS", None)
    result = project.run_steps(
        "echo NODE_OPTIONS=--trace-exit >> $GITHUB_ENV", run(say("[$NODE_OPTIONS]"), if_="always()")
    )
    assert result.said() == ["[]"]


def test_variables_and_folders_are_githubs(project):
    project.git("init", "--initial-branch=trunk")
    project.git("commit", "--allow-empty", "--message=first")
    dump = "import json, os; print('=', json.dumps({**os.environ, 'cwd': os.getcwd()}))"
    project.environment = {name: project.environment[name] for name in ("PATH", "XDG_STATE_HOME")}
    result = project.run_steps(run(dump, shell="python"), 'test -d "$RUNNER_TEMP" && cat "$GITHUB_EVENT_PATH"')
    seen = json.loads(result.said()[0])
    fixed = {
        "CI": "true",
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": "push",
        "GITHUB_JOB": "test",
        "GITHUB_REF": "refs/heads/trunk",
        "GITHUB_REF_NAME": "trunk",
        "GITHUB_REF_TYPE": "branch",
        "GITHUB_RUN_ATTEMPT": "1",
        "GITHUB_WORKFLOW": "ci",
        "RUNNER_OS": "Linux",
    }
    assert (result.conclusion, {name: seen.get(name) for name in fixed}) == ("success", fixed)
    others = ["ACTION", "ACTOR", "API_URL", "REPOSITORY_OWNER", "RUN_ID", "RUN_NUMBER", "SERVER_URL", "SHA"]
    names = [f"GITHUB_{name}" for name in others] + ["RUNNER_ARCH", "RUNNER_NAME", "RUNNER_TOOL_CACHE"]
    assert [name for name in names if not seen.get(name)] == []
    workspace, name = PurePath(seen["GITHUB_WORKSPACE"]), seen["GITHUB_REPOSITORY"].split("/")[1]
    assert (workspace.parts[-3:], seen["cwd"]) == (("_work", name, name), str(workspace))
    assert PurePath(seen["RUNNER_TEMP"]) == workspace.parents[1] / "_temp"
    for file in ("ENV", "OUTPUT", "PATH", "STATE", "STEP_SUMMARY"):
        assert PurePath(seen[f"GITHUB_{file}"]).is_relative_to(seen["RUNNER_TEMP"])


def test_groups_and_messages_are_logged_in_githubs_form(project):
    commands = [
        "::group::Sums",
        "inside",
        "::endgroup::",
        "::error file=a.py::100%25 bad",
        "::warning::odd",
        "::notice::so",
    ]
    result = project.run_steps("\n".join(f"echo '{each}'" for each in commands))
    expected = "##[group]Sums\ninside\n##[endgroup]\n##[error]100% bad\n##[warning]odd\n##[notice]so\n"
    assert (result.conclusion, expected in result.log_of("test")) == ("success", True)


@pytest.mark.parametrize(("options", "shown"), [([], False), (["--secret", "ACTIONS_STEP_DEBUG=true"], True)])
def test_debug_messages_show_only_when_asked_for(project, options, shown):
    result = project.run_jobs(job("test", "echo ::debug::detail-$((6 * 7))"), *options)
    assert (result.conclusion, "detail-42" in result.log) == ("success", shown)


def test_stop_commands_holds_until_its_token(project):
    lines = ["::stop-commands::pause-9", "::set-output name=a::1", "::pause-9::", "::set-output name=b::x%0Ay"]
    outputs = {name: f"${{{{ steps.s.outputs.{name} }}}}" for name in "ab"}
    result = project.run_steps(run("\n".join(f"echo '{line}'" for line in lines), id="s"), outputs=outputs)
    assert {name: value for name, value in result.jobs["test"]["outputs"].items() if value} == {"b": "x\ny"}
    assert "\n::set-output name=a::1\n" in result.log_of("test")


def test_an_added_mask_hides_the_value_from_then_on(project):
    word = "tiger$((6 * 7))lily"
    result = project.run_steps(f"echo ::add-mask::{word}\n{say(word)}", f"{say(f'a {word} b')} >&2")
    assert (result.said(), "tiger42lily" in result.log) == (["***", "a *** b"], False)


def test_a_secret_split_between_two_writes_is_masked_at_any_offset(project):
    script = """
import os, time
secret = os.environ["PIN"].encode()
for offset in range(1, len(secret)):
    os.write(1, b"= " + secret[:offset])
    time.sleep(0.06)
    os.write(1, secret[offset:] + b"\\n")
"""
    jobs = job("test", run(script, shell="python", env={"PIN": "${{ secrets.PIN }}"}))
    assert project.run_jobs(jobs, "--secret", "PIN=hünter2").said() == ["***"] * 7


def test_a_secret_is_masked_as_programs_encode_it(project):
    script = """
import base64, json, os
from urllib.parse import quote, quote_plus
secret = os.environ["KEY"]
for form in (json.dumps(secret), json.dumps(secret, ensure_ascii=False)):
    print("=", form[1:-1])
for form in (quote(secret), quote(secret, safe=""), quote_plus(secret), base64.b64encode(secret.encode()).decode()):
    print("=", form)
"""
    jobs = job("test", run(script, shell="python", env={"KEY": "${{ secrets.KEY }}"}))
    assert project.run_jobs(jobs, "--secret", 'KEY=p"a ss/é&w').said() == ["***"] * 6


def test_each_line_of_a_secret_is_masked(project):
    jobs = job("test", run("echo \"$KEY\" | sed 's/^/= /'", env={"KEY": "${{ secrets.KEY }}"}))
    assert project.run_jobs(jobs, "--secret", "KEY=first-half\nsecond-half").said() == ["***", "***"]


def test_any_bytes_arrive_and_in_order(project):
    odd = bytes(byte for byte in range(256) if byte != ord("\n"))
    script = f"""
import os
for number in range(2000):
    os.write(1 + number % 2, b"%d\\n" % number)
os.write(1, bytes.fromhex("{odd.hex()}") + b"\\n::not-a-command::\\n")
for _ in range(300):
    os.write(1, b"x" * 4000)
os.write(1, b"no line break")
"""
    project.write(workflow(job("test", run(script, shell="python")), on="push"))
    command = [BINARY, "run", "--git-url", project.git_url]
    output = subprocess.run(
        command, cwd=project.folder, env=project.environment, capture_output=True, check=True
    ).stdout
    expected = b"".join(b"%d\n" % number for number in range(2000)) + odd + b"\n::not-a-command::\n"
    arrived = expected + b"x" * 1_200_000 + b"no line break" in output.replace(b"[test] ", b"")
    assert arrived, output[:20000]
