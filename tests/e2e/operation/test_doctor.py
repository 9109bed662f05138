"""`paddock doctor`: each thing that can be wrong is found, alone and with its fix."""

import json
import shutil

import pytest

from harness.cards import Cards
from harness.paddock import Runner
from harness.scenery import CONFIG, WRITER, job, workflow
from standin import AppKey
from standin.accounts import APP_ID
from standin.wire import Refusal

RERUN = ".github/workflows/re-run.yml"
RULES = """\
on: issue_comment
jobs:
  re-run:
    runs-on: ubuntu-latest
    steps:
      - if: contains(github.event.comment.body, 'lint')
        run: echo
        env: {JOB_NAME: lint}
"""
ACTIONS = 15368


def keep_private(folder):
    for file in folder.glob("*.*"):
        file.chmod(0o600)


@pytest.fixture
def examine(paddock):
    """Gives what did not pass, as {"check status": text}."""

    def run(*words, **environment):
        result = paddock("doctor", "--json", *words, **environment)
        report = json.loads(result.stdout)
        open_ones = [each for each in report["findings"] if each["status"] != "ok"]
        assert all(each["fix"] for each in open_ones)
        assert (result.returncode, report["ok"]) == ((1, False) if open_ones else (0, True))
        found = {}
        for each in open_ones:
            key = f"{each['check']} {each['status']}"
            found[key] = f"{found.get(key, '')}{each['message']} {each['fix']}\n"
        return found

    return run


@pytest.fixture
def doctor(server, pull, examine):
    keep_private(server.folder)
    return lambda *words: examine("--config", server.folder / "serve.yml", *words)


def only(found, key):
    assert list(found) == [key], found
    return found[key]


def test_a_sound_server_passes_every_check_and_nothing_is_changed(doctor, paddock, server, github):
    before = len(github.log)
    result = paddock("doctor", "--config", server.folder / "serve.yml")
    checks = "settings modes data database server clock app permissions events webhook deliveries installation"
    passed = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("ok ")]
    assert (result.returncode, passed) == (0, [*checks.split(), "re-run", "policy", "required"])
    writes = {call.operation for call in github.log[before:] if call.request.method != "GET"}
    assert writes == {"apps/create-installation-access-token"}


def test_missing_permissions_and_events(doctor, github):
    github.app.permissions["checks"] = "read"
    github.app.events.remove("merge_group")
    found = doctor()
    assert list(found) == ["permissions problem", "events problem"]
    assert "checks: write" in found["permissions problem"]
    assert "/organizations/acme/settings/apps/paddock-ci/permissions" in found["permissions problem"]
    assert "merge_group" in found["events problem"]


def test_permissions_that_the_installation_has_not_accepted(doctor, github):
    github.auth.granted["actions"] = "read"
    assert "acme has not accepted actions: write" in only(doctor(), "installation problem")


@pytest.mark.parametrize(("change", "text"), [({"installed_on": ["other"]}, "/new"), ({"suspended": True}, "suspend")])
def test_no_working_installation(doctor, github, change, text):
    vars(github.app).update(change)
    found = doctor()
    assert list(found) == ["installation problem", "repository unchecked"]
    assert text in found["installation problem"]


def test_with_a_wrong_key_the_rest_is_unchecked(doctor, server):
    AppKey(server.folder / "app.pem")
    rest = ["permissions", "events", "webhook", "deliveries", "installation", "repository"]
    assert list(doctor()) == ["app problem", *(f"{check} unchecked" for check in rest)]


def test_what_github_will_not_tell_is_never_passed(doctor, github):
    refusal = Refusal(403, "Resource not accessible by integration")
    github.faults.add("repos/get-branch-rules", "actions/list-repo-workflows", times=2, refusal=refusal)
    assert list(doctor()) == ["re-run unchecked", "required unchecked"]
    github.faults.add(times=float("inf"), drop=True)
    assert {"clock unchecked", "app unchecked"} <= doctor().keys()


@pytest.mark.parametrize(("drift", "text"), [(600, "behind"), (-600, "ahead of")])
def test_a_wrong_clock(doctor, github, drift, text):
    github.clock.drift = drift
    assert text in only(doctor(), "clock problem")


def test_deliveries(doctor, github, repo):
    right, github.hooks.secret = github.hooks.secret, "another"
    repo.open_pull(WRITER)
    github.hooks.flush()
    assert "webhook-secret-file" in only(doctor(), "deliveries problem")
    github.hooks.secret, github.hooks.reachable = right, False
    repo.open_pull(WRITER)
    github.hooks.flush()
    assert "firewall" in only(doctor(), "deliveries problem")
    github.hooks.deliveries.clear()
    only(doctor(), "deliveries unchecked")


def test_a_webhook_that_goes_elsewhere_and_a_stopped_server(doctor, github, server):
    github.hooks.url = server.url
    assert f"Set it to {server.url}/webhook" in only(doctor(), "webhook problem")
    server.stop()
    assert "server problem" in doctor()


def test_a_rerun_workflow_that_is_still_enabled(doctor, github, repo):
    repo.push({RERUN: RULES, ".github/workflows/other.yml": RULES})
    assert "gh workflow disable re-run.yml --repo acme/tensor" in only(doctor(), "re-run problem")
    github.app.disabled_workflows.add(RERUN)
    assert doctor() == {}


@pytest.mark.parametrize(("kind", "page"), [("protected_checks", "branches"), ("ruleset_checks", "rules")])
def test_only_our_own_checks_count_as_pinned_to_another_app(doctor, github, repo, kind, page):
    legs = job("test", "true", strategy={"matrix": {"os": ["a", "b"]}}) + job("open", "true") + job("ours", "true")
    repo.push(workflow(legs))
    required = getattr(github.app, kind)
    required |= {"still in Actions": ACTIONS, "open": None, "ours": APP_ID}
    assert doctor() == {}
    required |= {"test (b)": ACTIONS, "Paddock": 7}
    first, second = only(doctor("--repo", "acme/tensor"), "required problem").splitlines()
    assert "test (b)" in first
    assert f"acme/tensor/settings/{page}" in first
    assert "from App 7" in second


def test_a_broken_policy_and_one_that_needs_teams(doctor, github, repo):
    repo.push({CONFIG: "trust: nobody\n"})
    assert "config.yml:1:8" in only(doctor(), "policy problem")
    repo.push({CONFIG: "skip: {allowed: [acme/core]}\n"})
    del github.auth.granted["members"], github.app.permissions["members"]
    assert "Members: read" in only(doctor(), "policy problem")


def test_open_modes_a_lost_key_and_a_newer_database(doctor, server, repo, sql):
    server.store(repo, "TOKEN", "hush")
    (server.folder / "app.pem").chmod(0o644)
    assert f"chmod 600 {server.folder}/app.pem" in only(doctor(), "modes problem")
    (server.folder / "secrets.key").unlink()
    assert "does not open" in doctor()["database problem"]
    sql(server, "PRAGMA user_version = 999")
    assert "newer release" in doctor()["database problem"]


def test_bad_settings_and_usage(tmp_path, paddock):
    (tmp_path / "server.yml").write_text("lisen: 1\n")
    result = paddock("doctor", "--config", "server.yml", "--runner", "missing.yml", "--json")
    assert [each["status"] for each in json.loads(result.stdout)["findings"]] == ["problem", "problem"]
    assert (result.returncode, paddock("doctor").returncode) == (2, 2)


@pytest.fixture
def host(tmp_path, server):
    """Writes a runner's files, and gives the doctor's options."""

    def write(**changes):
        shutil.rmtree(tmp_path / "host", ignore_errors=True)
        keep_private(Runner(tmp_path / "host", server, **changes).folder)
        return "--runner", tmp_path / "host/runner.yml"

    return write


def test_a_sound_runner_is_neither_enrolled_nor_disturbed(tmp_path, examine, host, server, sandboxed_runner):
    assert examine(*host()) == {}
    assert not (tmp_path / "host/work").exists()
    (sandboxed_runner.folder / "runner.token").unlink()
    assert examine("--runner", sandboxed_runner.folder / "runner.yml") == {}
    assert (list(server.roster()), server.health()["runners"]) == (["runner-1"], 1)
    assert sandboxed_runner.output.count("connected to") == 1


def test_a_runner_with_a_wrong_token_no_bubblewrap_or_no_room(tmp_path, examine, host):
    assert "runners.token-file" in only(examine(*host(token="wrong")), "connection problem")
    assert "Install bubblewrap" in only(examine(*host(), PATH=str(tmp_path)), "sandbox problem")
    only(examine(*host(**{"min-free-gb": 1e6})), "work problem")


def test_cards(tmp_path, examine, host):
    cards = Cards(tmp_path / "tools", gpu=2)
    listed = host(devices=[{"kind": "gpu", "index": index} for index in (0, 1)])
    assert examine(*listed, **cards.environment) == {}
    cards.sicken("gpu", 1)
    assert "gpu 1 (NVIDIA A100) is sick" in only(examine(*listed, **cards.environment), "cards problem")
    cards.remove("gpu", 1)
    assert "gpu 1 is listed" in only(examine(*listed, **cards.environment), "cards problem")
    cards.break_tool("gpu")
    assert "driver is not loaded" in examine(*host(devices="auto"), **cards.environment)["cards problem"]
    only(examine(*host(devices=[{"kind": "npu", "index": 0}]), **cards.environment), "cards unchecked")
