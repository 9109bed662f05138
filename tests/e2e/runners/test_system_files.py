"""The host's own files, as a sandbox shows them."""

import hashlib
import shlex
from pathlib import Path

import pytest

from harness.hosts import AS_A_USER, with_mounts
from harness.scenery import WRITER, job, say, workflow
from harness.waiting import await_said


@pytest.mark.parametrize("wrapper", [(), AS_A_USER], ids=["as we are", "as a user"])
def test_a_job_reads_the_hosts_settings_and_holds_none_of_them_open(server, repo, start_runner, wrapper):
    files = [Path("/etc", name) for name in ("passwd", "group", "hosts", "ld.so.cache", "os-release")]
    start_runner(server, wrapper=wrapper)
    steps = [say(f"$(md5sum < {file} | cut -c -32)") for file in files]
    steps.append(say("$(ls -l /proc/[0-9]*/fd 2> /dev/null | grep -c /etc/)"))
    pull = repo.open_pull(WRITER, workflow(job("read", *steps)))
    assert await_said(repo, pull.head, "read") == [*(hashlib.md5(file.read_bytes()).hexdigest() for file in files), "0"]


def test_a_setting_that_only_root_may_read_stays_so(tmp_path, server, repo, start_runner):
    (secret := tmp_path / "group").write_text(Path("/etc/group").read_text())
    secret.chmod(0o600)
    start_runner(server, wrapper=with_mounts(f"mount --bind {shlex.quote(str(secret))} /etc/group"))
    pull = repo.open_pull(WRITER, workflow(job("read", say("$(cat /etc/group > /dev/null 2>&1 || echo refused)"))))
    assert await_said(repo, pull.head, "read") == ["refused"]


@pytest.mark.skipif(not Path("/sbin").is_symlink(), reason="/sbin is not a link into /usr")
def test_a_work_folder_under_usr_is_hidden_by_its_other_name_too(server, repo, start_runner):
    mounts = "mount -t tmpfs -o mode=755 sbin /usr/sbin", "mkdir -m 755 /usr/sbin/work /usr/sbin/shared"
    files = "touch /usr/sbin/work/private /usr/sbin/shared/public"
    start_runner(server, wrapper=with_mounts(*mounts, files), work="/usr/sbin/work", folders=["/sbin/shared"])
    pull = repo.open_pull(WRITER, workflow(job("peek", say("$(echo /sbin/*/p*)"))))
    assert await_said(repo, pull.head, "peek") == ["/sbin/shared/public"]
