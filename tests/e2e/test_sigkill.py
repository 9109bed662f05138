"""The server is killed at random points in a stream of commands: none is lost, and none is carried out twice."""

import random
import time
from dataclasses import dataclass

import pytest

from harness.scenery import WRITER, job, workflow
from harness.waiting import await_check, await_reaction, eventually
from standin import Comment, Run

pytestmark = pytest.mark.server(timers={"poll-seconds": 0.5, "recover-seconds": 0.5})


@dataclass
class Kind:
    body: str
    sibling: str  # The state of the run's last job when the comment is made.
    reruns: dict[str, int]
    reactions: set[str]


KINDS = [
    Kind("/re-run", "success", {"cpu": 1, "gpu": 1, "npu": 1}, {"rocket"}),
    Kind("/re-run gpu", "success", {"gpu": 1}, {"rocket"}),
    Kind("/re-run cpu, npu", "success", {"cpu": 1, "npu": 1}, {"rocket"}),
    Kind("/re-run cpu", "in_progress", {"cpu": 1}, {"rocket"}),
    Kind("/re-run nonsense", "success", {}, {"confused"}),
    Kind("/re-run npu, nonsense", "success", {"npu": 1}, {"rocket", "confused"}),
]


@dataclass
class Command:
    kind: Kind
    run: Run
    comment: Comment


def give_command(repo, number):
    kind = KINDS[number % len(KINDS)]
    # An author each, to stay clear of the cap on refusals.
    pull = repo.open_pull(f"author-{number}")
    run = pull.add_run("CI", {"cpu": "failure", "gpu": "failure", "npu": "failure", "docs": kind.sibling})
    # Failing again at once, the run would accept a repeated rerun and so expose it.
    run.reruns_end_as = "failure"
    repo.world.hooks.flush()
    return Command(kind, run, pull.comment(kind.body))


def finish_siblings(commands):
    for command in commands:
        if command.run.unfinished:
            command.run.finish_all()


@pytest.mark.parametrize(
    ("seed", "count"),
    [(1, 24), *(pytest.param(seed, 150, marks=[pytest.mark.slow, pytest.mark.timeout(600)]) for seed in (2, 3))],
)
def test_no_command_is_lost_or_repeated(github, server, repo, seed, count):
    chance = random.Random(seed)
    github.latency = 0.01  # Widens the gap between an effect at GitHub and our knowing of it.
    github.limits.hourly = 50_000  # A day of pull requests comes in minutes, and each kill repeats some reads.
    commands = []
    for number in range(count):
        finish_siblings(commands[:-2])
        commands.append(give_command(repo, number))
        while chance.random() < 0.55:
            time.sleep(chance.uniform(0, 0.08))  # Picks the point of the kill; nothing is being waited for.
            server.crash_and_restart()
    finish_siblings(commands)

    for command in commands:
        for reaction in command.kind.reactions:
            await_reaction(command.comment, reaction, seconds=60)
    # The second job of a pair may still be waiting out the pause before a resend.
    eventually(lambda: all(each.run.reruns.keys() >= each.kind.reruns.keys() for each in commands), "every rerun", 60)
    server.settle(60)

    for command in commands:
        comment, kind = command.comment, command.kind
        assert command.run.reruns == kind.reruns, comment
        assert comment.reactions - {"eyes"} == kind.reactions, comment
        reasons_to_reply = len(comment.reactions & {"eyes", "confused"})
        assert min(reasons_to_reply, 1) <= len(comment.replies) <= reasons_to_reply, comment.replies
        assert len({reply.body for reply in comment.replies}) == len(comment.replies), comment.replies
    assert server.health()["set_aside"] == 0


def test_what_a_kill_left_in_the_mirror_is_cleared(server, repo, runner):
    repo.push(workflow(job("test", "true")))
    server.settle()
    server.kill()
    names = ["refs/heads/main.lock", "objects/tmp_object_git2_a1", "objects/pack/pack_git2_b2"]
    remains = [server.folder / f"data/mirrors/{repo.id}.git" / name for name in names]
    for file in remains:
        file.touch()
    server.start()
    repo.push({"next.txt": "1\n"})
    await_check(repo.open_pull(WRITER), "Paddock", "success")
    assert [file for file in remains if file.exists()] == []
