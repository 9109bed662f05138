"""What `paddock run` shows on a terminal and elsewhere, and completion in each shell."""

import contextlib
import os
import pty
import re
import shlex
import shutil
import subprocess
import threading

import pytest

from harness.process import BINARY
from harness.scenery import job, run, workflow
from harness.waiting import eventually

COLOUR = re.compile(r"\x1b\[[\d;]*m")


class OnTerminal:
    def __init__(self, project, *words, **environment):
        self._bytes = b""
        self._master, slave = pty.openpty()
        variables = project.environment | {"TERM": "xterm", "NO_COLOR": ""} | environment
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], slave)
        self.process = subprocess.Popen(words, cwd=project.folder, env=variables, start_new_session=True, **streams)
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while block := os.read(self._master, 65536):
                self._bytes += block

    @property
    def raw(self):
        return self._bytes.decode(errors="replace")

    @property
    def screen(self):
        """The text that a terminal would hold, for the few controls that Paddock sends."""
        rows, row = [""], 0
        for up, erase, newline, text in re.findall(r"\x1b\[(\d+)A|(\x1b\[J)|\x1b\[[?\d;]*\w|\r|(\n)|(.)", self.raw):
            row += bool(newline) - int(up or 0)
            rows = [*rows[:row], ""] if erase or row == len(rows) else rows
            rows[row] += text
        return "\n".join(rows)

    def type(self, text):
        os.write(self._master, text.encode())

    def wait(self):
        status = self.process.wait(20)
        self._reader.join()
        os.close(self._master)
        return status


def run_on_terminal(project, jobs, **environment):
    project.write(workflow(jobs, on="push"))
    return OnTerminal(project, BINARY, "run", "--git-url", project.git_url, **environment)


def test_progress_shows_while_jobs_run_and_gives_way_to_the_failures(project, gates):
    slow = job("slow", run(f"echo the cause; {gates.step('a')}", name="Wait here"))
    terminal = run_on_terminal(project, slow + job("later", "true", needs="slow") + job("quick", "true"))
    status = r"0:\d\d slow  Wait here\n  0:\d\d \d of 3 jobs done, 1 running"
    eventually(lambda: re.search(status, terminal.screen), "the progress")
    gates.open("a", 3)
    assert terminal.wait() == 1
    assert "jobs done" not in terminal.screen
    assert "[slow] the cause\n" in terminal.screen
    ending = r"success +quick\n.*failure +slow.*\| the cause\n +Log: \S+\nJobs: .*paddock rerun .*paddock dashboard"
    assert re.search(ending, terminal.screen, re.DOTALL)
    assert "\x1b[31mfailure" in terminal.raw


NOISY = job("test", r"printf '\033[32mgreen\033[0m \033[2J\033]0;title\007end\n10%%\r100%%\r\n'; false")


def test_a_job_keeps_its_colours_but_cannot_move_the_cursor(project):
    terminal = run_on_terminal(project, NOISY)
    terminal.wait()
    assert "\x1b[32mgreen\x1b[0m end" in terminal.raw
    assert "[test] 100%\n" in terminal.screen
    assert not re.search(r"\x1b\[2J|\x1b\]", terminal.raw)


def test_no_color(project):
    terminal = run_on_terminal(project, NOISY, NO_COLOR="1")
    terminal.wait()
    assert "[test] green end\n" in terminal.screen
    assert not COLOUR.search(terminal.raw)


def test_a_dumb_terminal_gets_plain_lines(project):
    terminal = run_on_terminal(project, job("test", "false"), TERM="dumb")
    assert (terminal.wait(), "\x1b" in terminal.raw) == (1, False)


def test_a_pipe_gets_plain_lines_and_a_next_command_that_works(project):
    project.write(workflow(job("test", "test $GITHUB_RUN_ATTEMPT = 2"), on="push"))
    output = project.paddock("run", "--data", "../it's here", "--secret", "KEY=hush-hush").stdout
    assert not re.search("\x1b|\r|hush", output)
    command = shlex.split(output.partition("Next:\n")[2].splitlines()[0], comments=True)
    assert command == ["paddock", "rerun", "--data", "../it's here", "--secret", "KEY=..."]
    again = project.paddock(*command[1:])
    assert (again.returncode, "Next:" in again.stdout) == (0, False)


def complete_in_bash(project, script, line):
    words = shlex.join(line.split(" "))
    call = f'COMP_WORDS=({words}); COMP_CWORD={line.count(" ")}; _paddock; printf "%s\\n" "${{COMPREPLY[@]}}"'
    return subprocess.check_output(["bash", "-c", script + call], cwd=project.folder, text=True).split()


def complete_in_fish(project, script, line):
    command = ["fish", "--no-config", "-c", f"{script}complete -C '{line}'"]
    output = subprocess.check_output(command, cwd=project.folder, text=True)
    return [each.split("\t")[0] for each in output.splitlines()]


def complete_in_zsh(project, script, line):
    (project.folder.parent / "_paddock").write_text(script)
    terminal = OnTerminal(project, "zsh", "-f")
    terminal.type(f"fpath=({project.folder.parent} $fpath); autoload compinit; compinit -uD; ")
    terminal.type("paddock() { echo GOT $@[-1]; exit }; echo READY$?\n")
    eventually(lambda: "READY0" in terminal.raw, "zsh to start")
    terminal.type(f"{line}\t\n")
    terminal.wait()
    return re.findall(r"GOT ([^$\s]+)", terminal.raw)


@pytest.mark.parametrize(
    ("shell", "complete"), [("bash", complete_in_bash), ("zsh", complete_in_zsh), ("fish", complete_in_fish)]
)
def test_completion(project, shell, complete):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    project.write({"server.yml": "", "folder/file": "", "folio": ""})
    script = project.paddock("completion", shell).stdout
    for line, word in {
        "paddock doc": "doctor",
        "paddock secret li": "list",
        "paddock backup --with": "--with-key",
        "paddock doctor --config ser": "server.yml",
        "paddock run --data fol": "folder",
        "paddock check ser": "server.yml",
        "paddock runners --config revoke rev": "revoke",
    }.items():
        assert [each.rstrip("/") for each in complete(project, script, line)] == [word], line


@pytest.mark.parametrize("command", ["setup", "doctor", "backup", "restore"])
def test_the_examples_in_help_use_real_options(project, command):
    usage, examples = project.paddock(command, "--help").stdout.split("Example")
    options = set(re.findall(r"--[\w-]+", examples))
    assert options
    assert options <= set(re.findall(r"--[\w-]+", usage))
