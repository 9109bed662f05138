"""Paddock as it is installed. Nothing here changes this machine's own system."""

import os
import re
import shutil
import subprocess

import pytest

from harness.process import BINARY, ROOT, direct_environment
from harness.project import Project
from harness.scenery import job, say, uses, workflow

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


def run(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout + result.stderr


def confined(writable, *hidden):
    """The start of a command that can change only that folder."""
    hiding = [word for folder in hidden for word in ("--tmpfs", folder)]
    return ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", *hiding, "--bind", writable, writable]


def assert_runs_a_workflow(tmp_path, github, *paddock):
    project = Project(tmp_path, github.git_url)
    suite = uses("paddock/test@v1", framework="pytest", run="/usr/bin/python3 -m pytest")
    project.write(workflow(job("test", uses("checkout"), say("installed"), suite), on="push"))
    project.write({"test_it.py": "def test_it():\n    assert 1 + 1 == 2\n"})
    words = ["run", "--git-url", github.git_url]
    output = run(*paddock, *words, cwd=project.folder, env=project.environment | {"TMPDIR": str(tmp_path)})
    assert "[test] = installed" in output
    assert "1 passed" in output


@pytest.fixture(scope="module")
def package(tmp_path_factory, paddock_binary):
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    [made] = folder.glob("*.deb")
    return made


@pytest.fixture
def unpacked(tmp_path, package):
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    return tmp_path / "root"


def test_the_package_runs_a_workflow_with_the_checkout_out_of_sight(tmp_path, github, package, unpacked):
    assert_runs_a_workflow(tmp_path, github, *confined(tmp_path, ROOT), unpacked / "usr/bin/paddock")
    depends = set(re.findall(r"[\w.+-]+", run("dpkg-deb", "--field", package, "Depends")))
    assert {"bubblewrap", "ca-certificates", "libc6", "libssl3"} <= depends
    for script in ["bash-completion/completions/paddock", "zsh/vendor-completions/_paddock", "fish/*/paddock.fish"]:
        assert "doctor" in next(unpacked.glob(f"usr/share/{script}")).read_text()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can install a package")
def test_installing_makes_users_and_private_folders_and_removing_keeps_them(tmp_path, package):
    root = tmp_path / "root"
    for folder in ["etc", "var/lib/dpkg"]:
        (root / folder).mkdir(parents=True)
    dpkg = [*confined(tmp_path), "--proc", "/proc", "dpkg", f"--root={root}", f"--log={tmp_path}/dpkg.log"]
    dpkg += ["--force-script-chrootless", "--force-depends"]
    run(*dpkg, "--install", package)
    users = {line.split(":")[0]: int(line.split(":")[2]) for line in (root / "etc/passwd").read_text().splitlines()}
    for folder, user in [("etc/paddock", "paddock"), *((f"var/lib/{u}", u) for u in ("paddock", "paddock-runner"))]:
        assert ((root / folder).stat().st_uid, (root / folder).stat().st_mode & 0o777) == (users[user], 0o700)
    (root / "etc/paddock/app.pem").write_text("key")
    run(*dpkg, "--install", package)
    run(*dpkg, "--purge", "paddock")
    assert ((root / "etc/paddock/app.pem").read_text(), (root / "usr/bin/paddock").exists()) == ("key", False)


@pytest.mark.parametrize(("unit", "most_exposure"), [("paddock-server", 20), ("paddock-runner", 50)])
def test_the_units_are_valid_and_hardened(tmp_path, unpacked, unit, most_exposure):
    file = unpacked / f"usr/lib/systemd/system/{unit}.service"
    analyse = [*confined(tmp_path, "/run", "/tmp"), "--ro-bind", unpacked / "usr/bin", "/usr/local/bin"]
    analyse += ["systemd-analyze"]
    assert run(*analyse, "verify", "--man=no", file) == ""
    run(*analyse, "security", "--offline=yes", f"--threshold={most_exposure}", file)


def test_a_clone_builds_installs_and_runs_a_workflow(tmp_path, github):
    clone = tmp_path / "clone"
    run("git", "clone", "--quiet", f"file://{ROOT}", clone)
    run(clone / "scripts/build", env=direct_environment())
    run("cmake", "--install", clone / "build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(clone)
    assert_runs_a_workflow(tmp_path, github, tmp_path / "prefix/bin/paddock")
