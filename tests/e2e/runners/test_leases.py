"""Jobs lease cards, not hosts, and see only what they have leased."""

from pathlib import Path

import pytest

from harness.cards import Card, uuid
from harness.hosts import with_nodes
from harness.scenery import WRITER, job, say, workflow
from harness.waiting import await_check, await_said, eventually

VARIABLES = {"gpu": "CUDA_VISIBLE_DEVICES", "xpu": "XPU_VISIBLE_DEVICES", "npu": "ASCEND_RT_VISIBLE_DEVICES"}
NODES = {"gpu": "nvidia", "xpu": "xpu", "npu": "davinci"}
SHARED_NODES = {"gpu": "nvidiactl", "xpu": "xpuctrl", "npu": "davinci_manager"}


def said_by(pull, name):
    return await_said(pull.repo, pull.head, name)


def holding(gates, name, runs_on):
    return job(name, say("$PADDOCK_CARDS"), gates.step(name), runs_on=runs_on)


def test_four_jobs_share_eight_cards_in_aligned_blocks(server, repo, make_cards, start_host, gates):
    start_host(make_cards(gpu=8))
    wants = {"one": "gpu", "two": "gpu:2", "other": "gpu", "four": "gpu:4"}
    pull = repo.open_pull(WRITER, workflow("".join(holding(gates, *want) for want in wants.items())))
    for name in wants:
        gates.await_starts(name)
    late = repo.open_pull(WRITER, workflow(job("late", say("$PADDOCK_CARDS"), runs_on="gpu") + job("plain", "true")))
    await_check(late, "plain", "success")
    assert late.checks["late"].state == "queued"
    gates.open("other")
    assert said_by(late, "late") == said_by(pull, "other")
    for name in wants:
        gates.open(name)
    held = {name: [int(index) for index in said_by(pull, name)[0].split(",")] for name in wants}
    assert sorted(index for indices in held.values() for index in indices) == list(range(8))
    assert held["four"] in ([0, 1, 2, 3], [4, 5, 6, 7])
    assert held["two"] in ([0, 1], [2, 3], [4, 5], [6, 7])


def test_a_lease_holds_across_a_restart_of_the_server(server, repo, make_cards, start_host, gates):
    start_host(make_cards(gpu=2))
    first = repo.open_pull(WRITER, workflow(holding(gates, "first", "gpu")))
    gates.await_starts("first")
    server.crash_and_restart()
    later = repo.open_pull(WRITER, workflow("".join(job(n, say("$PADDOCK_CARDS"), runs_on="gpu") for n in "abc")))
    cards = {said_by(later, name)[0] for name in "abc"}
    gates.open("first")
    assert (said_by(first, "first"), cards, gates.starts("first")) == (["0"], {"1"}, 1)


@pytest.mark.parametrize("sandbox", ["none", "bubblewrap"])
def test_a_restarted_runner_leases_a_card_only_once_its_old_job_is_gone(repo, make_cards, start_host, gates, sandbox):
    (folder,) = folders = gates.shared()
    runner = start_host(make_cards(gpu=1), sandbox=sandbox, folders=folders)
    exclusive = f"flock --nonblock {folder['path']}/card {gates.step('test')}"
    pull = repo.open_pull(WRITER, workflow(job("test", exclusive, runs_on="gpu")))
    gates.await_starts("test")
    runner.kill()
    runner.start()
    gates.await_starts("test", 2)
    gates.open("test")
    assert "started again" in await_check(pull, "test", "success").summary


@pytest.mark.parametrize("kind", VARIABLES)
def test_with_no_sandbox_the_variables_name_the_hosts_cards(repo, make_cards, start_host, kind):
    cards = make_cards(**{kind: 4})
    cards.sicken(kind, 0)
    start_host(cards, environment=dict.fromkeys([*VARIABLES.values(), "FLAGS_selected_gpus"], "0,1,2,3"))
    show = say(" ".join(f"[${{{name}-unset}}]" for name in [*VARIABLES.values(), "FLAGS_selected_gpus"]))
    pull = repo.open_pull(WRITER, workflow(job("two", show, runs_on=f"{kind}:2") + job("none", show)))
    expected = {"gpu": f"[{uuid(2)},{uuid(3)}] [] []", "xpu": "[unset] [2,3] []", "npu": "[] [] [2,3]"}
    assert said_by(pull, "two") == [f"{expected[kind]} [unset]"]
    assert said_by(pull, "none") == ["[] [] [] [unset]"]


def nvidia_minors(count):
    """The driver's files, which number the nodes in the opposite order to the indices."""
    if not Path("/proc/driver").is_dir():
        pytest.skip("this kernel has no /proc/driver to mount over")
    yield "mount -t tmpfs driver /proc/driver"
    for index in range(count):
        folder = f"/proc/driver/nvidia/gpus/{Card(index).address.lower()}"
        yield f"mkdir -p {folder}; echo 'Device Minor: {count - 1 - index}' > {folder}/information"


@pytest.mark.parametrize("kind", VARIABLES)
def test_a_sandbox_holds_only_the_leased_nodes_and_numbers_them_from_zero(repo, make_cards, start_host, kind):
    cards = make_cards(**{kind: 4})
    cards.sicken(kind, 0)
    nodes = [f"{NODES[kind]}{number}" for number in range(4)] + list(SHARED_NODES.values())
    start_host(cards, sandbox="bubblewrap", wrapper=with_nodes(nodes, *(nvidia_minors(4) if kind == "gpu" else ())))
    steps = (
        say(f"$PADDOCK_CARDS [${VARIABLES[kind]}]"),
        say("$(ls /dev | grep -E 'nvidia|xpu|davinci' | LC_ALL=C sort | xargs)"),
    )
    pull = repo.open_pull(WRITER, workflow(job("two", *steps, runs_on=f"{kind}:2") + job("none", *steps)))
    expected = {
        "gpu": [f"2,3 [{uuid(2)},{uuid(3)}]", "nvidia0 nvidia1 nvidiactl"],
        "xpu": ["2,3 [0,1]", "xpu2 xpu3 xpuctrl"],
        "npu": ["2,3 [0,1]", "davinci2 davinci3 davinci_manager"],
    }
    assert said_by(pull, "two") == expected[kind]
    assert said_by(pull, "none") == [" []", ""]


def test_a_root_runners_job_can_open_nodes_that_belong_to_a_group(repo, make_cards, start_host):
    modes = [
        "chgrp 4321 /dev/davinci0 /dev/davinci_manager",
        "chmod 660 /dev/davinci0 /dev/davinci_manager /dev/hisi_hdc",
    ]
    wrapper = with_nodes(["davinci0", "davinci_manager", "hisi_hdc"], *modes)
    start_host(make_cards(npu=1), sandbox="bubblewrap", wrapper=wrapper)
    opens = "echo > /dev/davinci0; echo > /dev/davinci_manager"
    pull = repo.open_pull(
        WRITER, workflow(job("npu", opens, say("$(id -G)"), runs_on="npu") + job("cpu", say("$(id -G)")))
    )
    assert (said_by(pull, "npu"), said_by(pull, "cpu")) == (["65534 4321"], ["65534"])


def test_mig_slices_serve_single_jobs_and_all_means_the_whole_gpus(server, repo, make_cards, start_host, gates):
    cards = make_cards(gpu=4)
    cards.split(0, 2)
    cards.split(1, 0)
    runner = start_host(cards)
    every = repo.open_pull(WRITER, workflow(holding(gates, "every", "gpu:all")))
    gates.await_starts("every")
    steps = say("$CUDA_VISIBLE_DEVICES"), gates.step("slice")
    singles = repo.open_pull(WRITER, workflow(job("a", *steps, runs_on="gpu") + job("b", *steps, runs_on="gpu")))
    gates.await_starts("slice", 2)
    gates.open("slice")
    gates.open("every")
    assert sorted(said_by(singles, "a") + said_by(singles, "b")) == [uuid(100), uuid(101)]
    assert said_by(every, "every") == ["2,3"]
    assert "gpu 1 is withdrawn: MIG is on, but it has no slice" in server.runners_command().stdout
    assert "MIG is on, but it has no slice" in runner.output


def test_a_job_that_names_only_a_group_gets_its_default_cards(repo, make_cards, start_host):
    start_host(make_cards(xpu=4), group="Kunlun", **{"default-cards": {"xpu": 2}})
    show = say("$PADDOCK_DEVICE $PADDOCK_CARDS")
    pull = repo.open_pull(WRITER, workflow(job("test", show, runs_on="{group: Kunlun}")))
    assert said_by(pull, "test") == ["xpu 0,1"]


def test_cpu_jobs_leave_a_slot_for_each_free_card(server, repo, make_cards, start_host, gates):
    start_host(make_cards(gpu=2), slots=3)
    repo.open_pull(WRITER, workflow("".join(job(name, gates.step("cpu")) for name in "abc")))
    gates.await_starts("cpu")
    repo.open_pull(WRITER, workflow("".join(job(name, gates.step("gpu"), runs_on="gpu") for name in "ab")))
    eventually(lambda: gates.waiting("gpu") == 2, "both cards to be in use")
    assert gates.starts("cpu") == 1
