"""`paddock dashboard` and `paddock run --serve`."""

import json
import os
import signal
import socket

import pytest

from harness.api import Client
from harness.process import BINARY, Process
from harness.scenery import job, say, workflow
from harness.suites import PYTHON, run_suite, step
from harness.waiting import eventually

RUNS = "repos/local/project/runs"


@pytest.fixture
def start(project, processes):
    def start_with(*words):
        folder = project.folder / "output"  # A process starts in its folder's parent.
        folder.mkdir()
        process = Process(folder, [BINARY, *words, "--git-url", project.git_url], project.environment)
        processes.append(process)
        process.start()
        return process, Client(process.await_address())

    return start_with


def await_run(client, status):
    def probe():
        runs = client.get(RUNS)["runs"]
        return runs and runs[0]["status"] == status and client.get(f"runs/{runs[0]['id']}")

    return eventually(probe, f"the run to be {status}")


def test_runs_go_on_while_the_dashboard_is_open(project, start):
    _, client = start("dashboard")
    assert (client.get("me")["local"], client.get(RUNS)["runs"]) == (True, [])
    assert (client.status("/runs/1"), client.status("fleet"), client.status("/auth/login")) == (200, 404, 404)
    for word in ("first", "second"):
        assert project.run_steps(say(word)).conclusion == "success"
    assert [run["current"] for run in client.get(RUNS)["runs"]] == [True, False]
    assert "= second" in client.send("GET", f"jobs/{await_run(client, 'success')['jobs'][0]['id']}/log").text
    assert client.post("runs/1/rerun", targets="test").status == 409


def test_a_served_run_can_be_cancelled_and_rerun(project, start, gates):
    test = job("test", 'test "$KEY" = sesame', gates.step("test"), name="a, b", env={"KEY": "${{ secrets.KEY }}"})
    project.write(workflow(job("lint", "true") + test, on="push"))
    process, client = start("run", "--serve", "--secret", "KEY=sesame")
    gates.await_starts("test")
    run = await_run(client, "running")
    assert run["can"] == {"rerun": False, "cancel": True}
    assert client.post(f"runs/{run['id']}/cancel").status == 200
    stopped = await_run(client, "cancelled")["jobs"][1]
    process.await_output("still at")

    gates.open("test")
    assert client.post(f"runs/{run['id']}/rerun", targets="nothing").status == 409
    assert client.post(f"runs/{run['id']}/rerun", jobs=[stopped["id"]]).status == 200
    eventually(lambda: client.get(f"runs/{run['id']}")["jobs"][1]["status"] == "success", "the second attempt")
    assert client.post(f"runs/{run['id']}/rerun", targets="all").json["run"] > run["id"]
    await_run(client, "success")
    process.await_output("still at", 4)


def test_an_interrupt_ends_both_with_the_runs_exit_code(project, start, gates):
    project.write(workflow(job("test", gates.step("test")), on="push"))
    process, _ = start("run", "--json", "--serve", "0")
    gates.await_starts("test")
    process.send_signal(signal.SIGINT)
    assert (process.await_exit(), gates.waiting("test")) == (1, 0)
    (result,) = [line for line in process.output.splitlines() if line.startswith("{")]
    assert json.loads(result)["jobs"][0]["conclusion"] == "cancelled"


def test_it_is_for_this_machine_alone(project, start):
    for address in ["0.0.0.0:0", "ci.yml", "127.0.0.1:99999"]:
        assert project.paddock("dashboard", address).returncode == 2, address
    assert project.paddock("run", "missing.yml", "--serve").returncode == 2
    project.run_steps("false")
    _, client = start("dashboard")
    assert {client.send("GET", path, host="a.invalid:80").status for path in ["/", RUNS]} == {403}
    assert client.send("GET", RUNS, host="localhost:9000").status == 200
    assert client.send("POST", "runs/1/rerun", paddock_request="").status == 403
    assert client.send("POST", "runs/1/rerun", origin="http://localhost:1").status == 403


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
@pytest.mark.parametrize(("family", "host"), [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::ffff:127.0.0.1")])
def test_it_is_for_this_user_alone(start, family, host):
    _, client = start("dashboard")

    def answer_to(user):
        os.seteuid(user)  # A socket belongs to whoever made it.
        try:
            connection = socket.socket(family)
        finally:
            os.seteuid(0)
        with connection:
            connection.connect((host, int(client.url.rpartition(":")[2])))
            connection.sendall(f"GET /api/v1/{RUNS} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
            return connection.recv(4096).split()[1]

    assert (answer_to(65534), answer_to(0)) == (b"403", b"200")


def test_tensor_cases_are_grouped_by_operator(project, start):
    cases = [f'numpy.abs(Tensor([{size}], "float32"))' for size in (1, 2)] + ['numpy.no_such(Tensor([1], "float32"))']
    project.write({"cases.txt": "\n".join(cases)})
    run_suite(project, step("tensor", PYTHON, cases="cases.txt"))
    _, client = start("dashboard")
    grid = client.get("runs/1/tests?by=operator")
    counts = [(row["name"], row["cells"][0]["failed"], row["cells"][0]["passed"]) for row in grid["rows"]]
    assert (grid["has_operators"], counts) == (True, [("numpy.no_such", 1, 0), ("numpy.abs", 0, 2)])
    first = client.get("runs/1/tests?by=operator&limit=1")
    assert first["rows"] + client.get(f"runs/1/tests?by=operator&after={first['next']}")["rows"] == grid["rows"]
    assert [row["operator"] for row in client.get("runs/1/tests?operator=numpy.abs")["rows"]] == ["numpy.abs"] * 2


def test_the_counts_of_a_large_suite_follow_its_reruns(project, start, gates):
    """They are kept once it has ended, and must not outlive the results that they count."""
    cases = [f'numpy.abs(Tensor([{size}], "float32"))' for size in range(1, 2001)]
    project.write({"cases.txt": "\n".join([*cases, 'numpy.no_such(Tensor([1], "float32"))'])})
    gates.open("before")
    run_suite(project, gates.step("before"), step("tensor", PYTHON, cases="cases.txt"))
    process, client = start("dashboard")

    def counts():
        grid = client.get("runs/1/tests?by=operator")
        cells = [grid["devices"][0], *(row["cells"][0] for row in grid["rows"])]
        return [(cell["failed"], cell["passed"]) for cell in cells]

    assert counts() == [(1, 2000), (1, 0), (0, 2000)]
    gates.shut("before")
    assert client.post("runs/1/rerun", full=True).status == 200
    assert counts() == [(0, 0)]
    gates.open("before")
    await_run(client, "failure")
    assert counts() == [(1, 2000), (1, 0), (0, 2000)]
    process.await_output("still at")
    process.send_signal(signal.SIGINT)
    assert process.await_exit() == 1
