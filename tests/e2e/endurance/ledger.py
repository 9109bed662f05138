"""A folder in which jobs are told how to end, and sign each time that they run. Paddock never reads it."""

from collections import defaultdict

from harness.scenery import job, uses, workflow

NEEDS = {"build": None, "test": "build", "lint": None}


class Ledger:
    def __init__(self, folder):
        self.folder = folder
        for part in (folder, folder / "orders", folder / "signatures"):
            part.mkdir()
            part.chmod(0o777)

    def workflow(self):
        sign_and_obey = f"""\
attempt=${{{{ github.event.pull_request.head.sha || github.sha }}}}_${{GITHUB_JOB}}_$GITHUB_RUN_ATTEMPT
seq 5000
cd {self.folder}
: > signatures/${{attempt}}_${{RUNNER_NAME}}_$(date +%s.%N)
until [ -s orders/$attempt ]; do sleep 0.2; done
exit $(cat orders/$attempt)"""
        upload = uses("upload-artifact", name="wheel", path="README.md")
        jobs = job("build", uses("checkout"), upload, sign_and_obey)
        jobs += job("test", uses("download-artifact", name="wheel"), "test -s README.md", sign_and_obey, needs="build")
        jobs += job("lint", uses("checkout"), sign_and_obey)
        return workflow(jobs, on={"pull_request": None, "push": {"branches": ["main"]}})

    def order(self, sha, name, attempt, conclusion):
        """Without an order, a job runs until it is stopped."""
        (self.folder / f"orders/{sha}_{name}_{attempt}").write_text(str(int(conclusion != "success")))

    def signatures(self, sha):
        """For each job and attempt: when it ran, and where."""
        found = defaultdict(list)
        for file in (self.folder / "signatures").glob(f"{sha}_*"):
            _, name, attempt, runner, time = file.name.split("_")
            found[name, int(attempt)].append((float(time), runner))
        return {attempt: sorted(runs) for attempt, runs in found.items()}
