"""The dashboard of a checkout's own runs."""

import pytest
from playwright.sync_api import expect

from harness.process import BINARY, Process
from harness.project import Project
from harness.scenery import job


@pytest.mark.slow
def test_a_local_run_is_read_and_rerun_without_signing_in(tmp_path, github, processes, visit_at):
    project = Project(tmp_path, github.git_url)
    script = 'echo "try $GITHUB_RUN_ATTEMPT"; [ $GITHUB_RUN_ATTEMPT = 2 ]'
    assert project.run_jobs(job("test", script)).conclusion == "failure"
    command = ["env", "--chdir", project.folder, BINARY, "dashboard", "--git-url", github.git_url]
    dashboard = Process(tmp_path, command, project.environment)
    processes.append(dashboard)
    dashboard.start()
    user = visit_at(dashboard.await_address(), None)
    page = user.open("/")
    expect(page).to_have_url(f"{dashboard.await_address()}/r/local/project")
    expect(page.locator(".top a")).to_have_text(["Paddock"])
    page.locator("tbody a").click()
    user.node("test").click()
    expect(user.log_line("try 1")).to_be_visible()
    user.button("Rerun").click()
    expect(user.log_line("try 2")).to_be_visible()
    user.await_status("Passed")
