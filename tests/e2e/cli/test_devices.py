import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.cards import MEMORY_MIB, TOOLS
from harness.process import run_paddock
from harness.waiting import eventually

MODELS = {"gpu": "NVIDIA A100", "xpu": "P800 OAM", "npu": "910B3"}


def devices(cards, *options):
    return run_paddock(["devices", *options], cards.folder, {"PATH": str(cards.folder)})


def report(cards):
    result = devices(cards, "--json")
    return result.returncode, json.loads(result.stdout)


def well(kind, index):
    return {"kind": kind, "index": index, "model": MODELS[kind], "memory_mib": MEMORY_MIB, "healthy": True}


@pytest.mark.parametrize("counts", [{}, {"gpu": 0, "xpu": 0, "npu": 0}])
def test_a_host_with_no_cards_is_no_finding(make_cards, counts):
    cards = make_cards(**counts)
    assert report(cards) == (0, {"devices": [], "problems": []})
    assert devices(cards).stdout == "This host has no cards.\n"


def test_eight_cards_of_each_vendor_take_five_calls(make_cards):
    cards = make_cards(gpu=8, xpu=8, npu=8)
    assert report(cards) == (0, {"devices": [well(kind, i) for kind in TOOLS for i in range(8)], "problems": []})
    assert [cards.calls(kind) for kind in TOOLS] == [1, 2, 2]


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("gpu", "2 uncorrected ECC errors"),
        ("xpu", "2 uncorrected ECC errors"),
        ("npu", 'npu-smi gives its health as "Alarm"'),
    ],
)
def test_a_sick_card_is_a_finding_until_it_heals(make_cards, kind, fault):
    cards = make_cards(**{kind: 2})
    cards.sicken(kind, 1)
    sick = well(kind, 1) | {"healthy": False, "fault": fault}
    assert report(cards) == (1, {"devices": [well(kind, 0), sick], "problems": []})
    cards.remove(kind, 0)
    cards.heal(kind, 1)
    assert report(cards) == (0, {"devices": [well(kind, 1)], "problems": []})


@pytest.mark.parametrize("kind", TOOLS)
def test_a_broken_tool_is_a_problem_of_its_kind(make_cards, kind):
    cards = make_cards(gpu=1, xpu=1, npu=1)
    cards.break_tool(kind, "no\x1b[2Jdriver\ntry again", 18)
    problem = f"{kind}: {TOOLS[kind]} failed with exit code 18: no [2Jdriver; try again"
    assert report(cards) == (1, {"devices": [well(k, 0) for k in TOOLS if k != kind], "problems": [problem]})
    cards.mend_tool(kind)
    assert report(cards)[0] == 0


def test_a_slow_tool_is_waited_for(make_cards):
    cards = make_cards(gpu=1)
    cards.hang_tool("gpu")
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(report, cards)
        eventually(lambda: cards.calls("gpu"), "the tool to start")
        assert not pending.done()
        cards.mend_tool("gpu")
        assert pending.result() == (0, {"devices": [well("gpu", 0)], "problems": []})


@pytest.mark.slow
def test_a_hung_tool_is_a_problem(make_cards):
    cards = make_cards(gpu=1)
    cards.hang_tool("gpu")
    assert report(cards) == (1, {"devices": [], "problems": ["gpu: nvidia-smi did not answer within 30 seconds"]})


def test_the_table(make_cards):
    cards = make_cards(gpu=3, xpu=1, npu=1)
    cards.split(0, 2)
    cards.fill("gpu", 1, 40000)
    cards.sicken("gpu", 2)
    cards.fill("xpu", 0)
    cards.break_tool("npu")
    result = devices(cards)
    assert result.returncode == 1
    assert result.stdout.splitlines() == [
        "CARD     MODEL                         MEMORY IN USE  HEALTH",
        "gpu 1    NVIDIA A100               40000 / 65536 MiB  well",
        "gpu 2    NVIDIA A100                   0 / 65536 MiB  sick: 2 uncorrected ECC errors",
        "gpu 100  NVIDIA A100 MIG 1g.8gb         0 / 8192 MiB  well",
        "gpu 101  NVIDIA A100 MIG 1g.8gb         0 / 8192 MiB  well",
        "xpu 0    P800 OAM                  65536 / 65536 MiB  well",
        "problem: npu: npu-smi failed with exit code 9: the driver is not loaded",
    ]


def test_a_gpu_with_mig_on_and_no_slice_is_well_but_not_leasable(make_cards):
    cards = make_cards(gpu=1)
    cards.split(0, 0)
    reason = "MIG is on, but it has no slice"
    assert report(cards) == (0, {"devices": [well("gpu", 0) | {"unleasable": reason}], "problems": []})
    assert f"well, but not leasable: {reason}" in devices(cards).stdout
