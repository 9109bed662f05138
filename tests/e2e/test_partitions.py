"""Links are cut and either side is killed while jobs run on cards: every job still ends with exactly one result."""

import itertools
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from harness import network
from harness.paddock import Runner
from harness.scenery import WRITER, job, workflow
from harness.waiting import eventually
from standin.calls import CREATE_CHECK, UPDATE_CHECK

LEASE = 4
HOSTS = 3
CARDS = [{"kind": "gpu", "index": index} for index in range(4)]
JOBS_IN_A_PULL = 8
CUTS = ["unplug", "drop_to_server", "drop_to_host", "drop_both_ways"]
BURST = 40  # Lines, every tenth of a second.
PADDING = "x" * 150

# A lock lasts as long as any process of its job, so a card that is still locked has two live jobs.
STEP = f"""\
execution=$(cat /proc/sys/kernel/random/uuid)
for card in ${{PADDOCK_CARDS//,/ }}; do
  exec {{lock}}> "$LEDGER/$RUNNER_NAME-card-$card"
  flock --nonblock $lock || echo "$NAME found card $card of $RUNNER_NAME taken" >> "$LEDGER/clashes"
done
echo "$execution $NAME $RUNNER_NAME $PADDOCK_CARDS $EPOCHREALTIME" >> "$LEDGER/starts"
for ((line = 0; line < BURSTS * {BURST}; line++)); do
  echo "$execution $line {PADDING}"
  ((line % {BURST})) || sleep 0.1
done
echo "Result of $execution" >> "$GITHUB_STEP_SUMMARY"
echo "$execution $EPOCHREALTIME" >> "$LEDGER/ends"
exit "$STATUS"
"""


@dataclass
class Job:
    name: str
    cards: int
    bursts: int
    status: int


@dataclass
class Execution:
    """One start of a job's step, as the step itself recorded it."""

    job: str
    host: str
    cards: list[str]
    began: float
    ended: float | None


@dataclass
class Fault:
    kind: str
    target: str
    mend: Callable[[], None]
    began: float
    until: float


class Ledger:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def lines(self, name):
        file = self.folder / name
        return file.read_text().splitlines() if file.exists() else []

    def executions(self):
        ends = {key: float(at) for key, at in map(str.split, self.lines("ends"))}
        return {
            key: Execution(name, host, cards.split(","), float(at), ends.get(key))
            for key, name, host, cards, at in map(str.split, self.lines("starts"))
        }


class Workload:
    def __init__(self, repo, ledger, chance):
        self._repo, self._ledger, self._chance = repo, ledger, chance
        self.pulls = {}

    def keep_hosts_busy(self):
        started = {execution.job for execution in self._ledger.executions().values()}
        if len(self.pulls) * JOBS_IN_A_PULL - len(started) >= JOBS_IN_A_PULL:
            return
        jobs = [self._invent(f"p{len(self.pulls)}j{number}") for number in range(JOBS_IN_A_PULL)]
        self.pulls[self._repo.open_pull(WRITER, workflow("".join(map(self._text, jobs))))] = jobs

    def has_ended(self):
        names = ((pull, name) for pull, jobs in self.pulls.items() for name in ["Paddock", *(j.name for j in jobs)])
        return all(name in pull.checks and pull.checks[name].completed for pull, name in names)

    def _invent(self, name):
        choice = self._chance.choice
        return Job(name, choice([1, 1, 1, 1, 1, 2, 2, 4]), choice([1, 10, 25, 50, 90]), choice([0, 0, 0, 3]))

    def _text(self, each):
        env = {"LEDGER": str(self._ledger.folder), "NAME": each.name, "BURSTS": each.bursts, "STATUS": each.status}
        return job(each.name, STEP, runs_on=f"gpu:{each.cards}", env=env)


def wreak_havoc(chance, server, hosts, workload):
    """Each kind of fault comes twice shorter than the lease and twice longer, overlapping those on other targets."""
    spans = [(0.05, 0.7), (1.5, 2.5)]
    deck = list(itertools.product([*CUTS, "kill runner", "kill server"], spans)) * 2
    chance.shuffle(deck)
    faults, open_faults = [], {}

    def pass_time(until):
        while time.time() < until:
            for target in [target for target, fault in open_faults.items() if fault.until <= time.time()]:
                open_faults.pop(target).mend()
            workload.keep_hosts_busy()
            time.sleep(0.05)

    for kind, span in deck:
        target = "server" if kind == "kill server" else chance.choice(list(hosts))
        pass_time(open_faults[target].until if target in open_faults else 0)
        pass_time(time.time() + chance.uniform(0.2, LEASE))
        if target in open_faults:
            open_faults.pop(target).mend()
        if kind in CUTS:
            link = hosts[target][0]
            strike, mend = getattr(link, kind), link.restore
        else:
            process = server if target == "server" else hosts[target][1]
            strike, mend = process.kill, process.start
        strike()
        now = time.time()
        faults.append(Fault(kind, target, mend, now, now + LEASE * chance.uniform(*span)))
        open_faults[target] = faults[-1]
        print(f"{time.strftime('%T')} {kind} on {target} for {faults[-1].until - now:.1f} s")
    pass_time(max(fault.until for fault in faults))
    for fault in open_faults.values():
        fault.mend()
    return faults


def only_result(github, pull, name):
    """The job's check, once it is seen to have had one conclusion. A killed server may send that one again."""
    (check,) = pull.repo.checks_on(pull.head, name)
    sent = (call.body for call in github.calls(CREATE_CHECK, UPDATE_CHECK) if call.body["name"] == name)
    results = {(body["conclusion"], body["output"]["summary"]) for body in sent if "conclusion" in body}
    assert len(results) == 1, results
    return check


def accepted_execution(server, check, each, executions):
    """None for a job that lost its runner too often."""
    if "failed 3 times" in check.summary:
        assert check.state == "failure"
        assert len(re.findall(r"^On host\d: Its runner stopped answering", check.summary, re.MULTILINE)) == 3, check
        return None
    assert check.state == ("failure" if each.status else "success"), check.summary
    (key,) = re.findall(r"Result of (\S+)", check.summary)
    execution = executions[key]
    assert (execution.job, len(execution.cards)) == (each.name, each.cards)
    assert f"`{execution.host}`" in check.summary

    status, log = server.get(check.log_url)
    assert status == 200
    printed = "".join(f"{key} {line} {PADDING}\n" for line in range(each.bursts * BURST))
    before, found, after = log.partition(printed)
    assert bool(found), f"the log of {each.name} lacks or repeats some of what {key} printed"
    assert before == f"==> Run {STEP.splitlines()[0]}\n"
    assert re.fullmatch(rf".*exit code {each.status}\n" if each.status else "", after)
    return execution


def start_hosts(request, folder, server, processes):
    hosts = {}
    for number in range(HOSTS):
        link = network.Link(number)
        request.addfinalizer(link.close)
        runner = Runner(folder / f"host{number}", server, sandbox="none", devices=CARDS, slots=len(CARDS) + 1)
        settings = runner.folder / "runner.yml"
        settings.write_text(settings.read_text().replace(server.url, server.url_for_hosts))
        runner.command = [*link.enter, *runner.command]
        processes.append(runner)
        runner.start()
        hosts[runner.folder.name] = link, runner
    eventually(lambda: server.health()["runners"] == HOSTS, "the runners to connect", 60)
    return hosts


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", [1, 2])
def test_every_job_ends_with_exactly_one_result(request, tmp_path, make_certificate, seed):
    if not network.is_isolated():
        if obstacle := network.obstacle_to_isolation():
            pytest.skip(obstacle)
        inner = network.run_isolated(request.node.nodeid, tmp_path / "isolated")
        print(inner.stdout)
        if inner.returncode or "1 passed" not in inner.stdout.splitlines()[-1]:
            pytest.fail("it failed in its namespaces; see its output", pytrace=False)
        return

    network.bring_up_loopback()  # Before the stand-in starts.
    github, repo, processes = map(request.getfixturevalue, ["github", "repo", "processes"])
    certificate = make_certificate(names=f"IP:127.0.0.1,IP:{network.SERVER_ADDRESS}")
    timers = {"poll-seconds": 1, "recover-seconds": 1}
    server = network.HubServer(
        tmp_path / "server", github, certificate, runners={"lease-seconds": LEASE}, timers=timers
    )
    processes.append(server)
    server.start()
    hosts = start_hosts(request, tmp_path, server, processes)
    ledger = Ledger(tmp_path / "ledger")
    workload = Workload(repo, ledger, random.Random(f"jobs {seed}"))
    workload.keep_hosts_busy()
    eventually(ledger.executions, "a job to start", 60)

    faults = wreak_havoc(random.Random(seed), server, hosts, workload)
    eventually(workload.has_ended, "every job to end", 240)
    eventually(lambda: server.health()["runners"] == HOSTS, "the runners to come back", 60)
    # A runner removes a job's folder once the server has heard its result, wanted or not.
    eventually(lambda: not list(tmp_path.glob("host*/work/jobs/*")), "the runners to be rid of their jobs", 60)
    server.settle(60)

    assert ledger.lines("clashes") == []
    assert server.health()["set_aside"] == 0
    executions, accepted = ledger.executions(), []
    starts = Counter(execution.job for execution in executions.values())
    for pull, jobs in workload.pulls.items():
        checks = [only_result(github, pull, each.name) for each in jobs]
        accepted += [accepted_execution(server, *pair, executions) for pair in zip(checks, jobs, strict=True)]
        assert pull.checks["Paddock"].state == ("failure" if any(c.state != "success" for c in checks) else "success")
        # Nothing starts twice without a loss that its check owns up to.
        for check in checks:
            assert starts[check.name] <= 1 + check.summary.count("\nOn host"), check.summary

    # The faults must have struck running jobs, or all of the above shows nothing.
    outlived = Counter(
        "cut" if fault.kind in CUTS else fault.kind
        for fault, each in itertools.product(faults, filter(None, accepted))
        if fault.target in ("server", each.host) and each.began < fault.began < each.ended
    )
    fenced = sum(each.ended is not None and each not in accepted for each in executions.values())
    print(f"{len(accepted)} jobs, {len(executions)} starts, {accepted.count(None)} given up, {fenced} results refused")
    print(f"Accepted results that outlived a fault: {dict(outlived)}")
    assert outlived["cut"] > 0
    assert outlived["kill server"] > 0
    assert fenced > 0
