"""`paddock setup`, with the test as the browser."""

import base64
import contextlib
import html
import json
import os
import re
import subprocess
from urllib.parse import urlencode, urlsplit

import pytest

from harness.process import BINARY, Process, direct_environment
from harness.scenery import WRITER, job, workflow
from harness.waiting import await_check, eventually
from standin import calls
from standin.webhooks import connect

SECRETS = ["app.pem", "client.secret", "metrics.token", "runner.token", "secrets.key", "webhook.secret"]
PUBLIC = "https://localhost:1"


def visit(url, form=None):
    parts = urlsplit(url)
    with contextlib.closing(connect(url)) as connection:
        target = f"{parts.path}?{parts.query}".removesuffix("?")
        connection.request("POST" if form else "GET", target, form and urlencode(form))
        response = connection.getresponse()
        return response.status, response.getheader("location"), response.read().decode()


def submit(page):
    """Gives the address that GitHub sends the browser back to."""
    action, manifest = (html.unescape(re.search(f"{name}='([^']*)'", page)[1]) for name in ("action", "value"))
    status, location, _ = visit(action, {"manifest": manifest})
    assert status == 302
    return location


class Setup:
    def __init__(self, folder, words):
        self.log = folder / "setup.log"
        with self.log.open("w") as log:
            options = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log, "text": True}
            self.process = subprocess.Popen([BINARY, *words], cwd=folder, env=direct_environment(), **options)
        self.await_output("Paste its address")
        self.link = re.search(r"http://127\S+", self.log.read_text())[0]
        self.portable_page = base64.b64decode(re.search(r"base64,(\S+)", self.log.read_text())[1]).decode()

    def await_output(self, text):
        eventually(lambda: text in self.log.read_text(), f"setup to print {text!r}")

    def paste(self, text):
        print(text, file=self.process.stdin, flush=True)

    def finish(self):
        self.paste(submit(self.portable_page))
        return self.process.wait(20)


@pytest.fixture
def words(github):
    urls = ["--git-url", github.git_url, "--api-url", github.api_url]
    return ["setup", "--owner", "acme", "--config", "etc/server.yml", *urls]


@pytest.fixture
def start(tmp_path, paddock_binary, words):
    started = []

    def run(*more):
        started.append(Setup(tmp_path, [*words, "--public-url", PUBLIC + "/", *more]))
        return started[-1]

    yield run
    for setup in started:
        setup.process.kill()
        setup.process.communicate()


def test_from_nothing_to_a_first_check(tmp_path, start, github, repo, processes):
    setup = start("--listen", "127.0.0.1:0")
    status, location, _ = visit(submit(visit(setup.link)[2]))
    assert (status, location) == (303, f"{github.git_url}/apps/paddock-ci/installations/new")
    assert setup.process.wait(20) == 0
    folder = tmp_path / "etc"
    modes = {file.name: file.stat().st_mode & 0o777 for file in folder.iterdir()}
    assert modes.pop("server.yml") & 0o022 == 0
    assert modes == dict.fromkeys(SECRETS, 0o600)
    assert not any((folder / name).read_text().strip() in setup.log.read_text() for name in SECRETS)

    github.auth.granted = github.app.permissions
    server = Process(folder, [BINARY, "serve", "--config", folder / "server.yml"])
    processes.append(server)
    server.start()
    url = server.await_address()
    github.hooks.url = f"{url}/webhook"
    (tmp_path / "host").mkdir()
    settings = {"server": url, "token-file": "../etc/runner.token", "sandbox": "none", "devices": []}
    (tmp_path / "host/runner.yml").write_text(json.dumps(settings))
    processes.append(Process(tmp_path / "host", [BINARY, "runner", "--config", tmp_path / "host/runner.yml"]))
    processes[-1].start()
    await_check(repo.open_pull(WRITER, workflow(job("test", "true"))), "Paddock", "success")
    assert visit(f"{url}/metrics")[0] == 401
    assert "client_id=Iv23liStandIn" in visit(f"{url}/auth/login")[1]


def test_it_asks_for_the_least(start, github):
    assert start().finish() == 0
    manifest = github.app.manifest
    assert manifest["default_permissions"] == {
        **dict.fromkeys(["actions", "checks", "issues", "pull_requests"], "write"),
        **dict.fromkeys(["contents", "merge_queues", "metadata"], "read"),
    }
    assert manifest["hook_attributes"]["url"] == f"{PUBLIC}/webhook"
    assert manifest["callback_urls"] == [f"{PUBLIC}/auth/callback"]
    assert (manifest["public"], github.app.organisation) == (False, "acme")


def test_backports_and_teams_are_opt_in(start, github):
    assert start("--backports", "--teams").finish() == 0
    assert {"contents": "write", "workflows": "write", "members": "read"}.items() <= github.app.permissions.items()


def test_a_person_can_own_the_app_and_its_name_stays_text(start, github):
    name = "Ann's <b>CI</b> &amp; é"
    assert start("--personal", "--name", name).finish() == 0
    assert (github.app.organisation, github.app.manifest["name"]) == (None, name)


def test_wrong_answers_are_refused_and_the_right_one_still_works(tmp_path, start, github):
    setup = start()
    answer = submit(setup.portable_page)
    assert visit(setup.link[:-4])[0] == 404
    assert visit(answer[:-4])[0] == 400
    setup.paste("hello")
    assert github.calls(calls.CONVERT_MANIFEST) == []
    setup.paste(answer.replace("code=", "code=0"))
    setup.await_output("A code works once")
    assert list((tmp_path / "etc").iterdir()) == []
    setup.paste(f"  {answer}\r")
    assert setup.process.wait(20) == 0


@pytest.mark.parametrize("name", ["server.yml", *SECRETS])
def test_it_refuses_to_begin_where_a_file_exists(tmp_path, paddock, words, name):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc" / name).write_text("mine")
    result = paddock(*words, "--public-url", PUBLIC)
    assert (result.returncode, (tmp_path / "etc" / name).read_text()) == (2, "mine")
    assert f"{name} exists" in result.stderr


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_new_key(tmp_path, start, app_key):
    setup = start()
    (tmp_path / "etc/app.pem").write_text("mine")
    assert (setup.finish(), (tmp_path / "etc/app.pem").read_text()) == (1, "mine")
    [kept] = (tmp_path / "etc").glob("*/app.pem")
    assert kept.read_text() == app_key.file.read_text()
    assert str(kept.parent) in setup.log.read_text()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_gives_the_files_to_the_folders_owner(tmp_path, start):
    (tmp_path / "etc").mkdir()
    os.chown(tmp_path / "etc", 1234, 1234)
    assert start().finish() == 0
    assert {file.stat().st_uid for file in (tmp_path / "etc").iterdir()} == {1234}


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        (["--public-url", "ci.example.org"], "plain address"),
        (["--public-url", "http://ci.example.org"], "must be https"),
        (["--public-url", PUBLIC, "--listen", "8080"], "a host and a port"),
        (["--public-url", PUBLIC, "--name", "x" * 35], "34 characters"),
    ],
)
def test_bad_options_are_refused_before_anything_is_made(tmp_path, paddock, words, more, complaint):
    result = paddock(*words, *more)
    assert (result.returncode, (tmp_path / "etc").exists()) == (2, False)
    assert complaint in result.stderr
