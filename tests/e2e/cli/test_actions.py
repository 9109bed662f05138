"""Composite and JavaScript actions, local and remote."""

import shutil

import pytest

from harness.scenery import composite, javascript, job, run, say, uses

CHECKOUT = uses("checkout")


def log(expression):
    return f"console.log('= ' + {expression});\n"


def append(file, line):
    return f"require('fs').appendFileSync(process.env.{file}, '{line}\\n');\n"


def test_composites_nest_with_inputs_outputs_and_their_own_folder(project):
    inputs = {"word": {"description": "-"}, "mark": {"description": "-", "default": "!"}}
    outputs = {"text": {"description": "-", "value": "${{ steps.s.outputs.text }}"}}
    where = say("$(basename $GITHUB_ACTION_PATH) $(basename ${{ github.action_path }}) $(ls -d inner)")
    join = run("echo 'text=${{ inputs.word }}${{ inputs.mark }}' >> $GITHUB_OUTPUT", id="s", shell="sh")
    project.write(composite("inner", where, join, "echo LEFT=behind >> $GITHUB_ENV", inputs=inputs, outputs=outputs))
    nested = uses("./inner", id="s", word="<${{ inputs.word }}>")
    project.write(composite("outer", nested, where, inputs=inputs, outputs=outputs))
    after = say("${{ steps.a.outputs.text }} $LEFT [${{ steps.s.outputs.text }}] [$GITHUB_ACTION_PATH]")
    result = project.run_steps(CHECKOUT, uses("./outer", id="a", word="hi", mark="?"), after)
    assert result.said() == ["inner inner inner", "outer outer inner", "<hi>! behind [] []"]


def test_a_failure_in_a_composite_skips_its_rest_and_fails_the_step(project):
    tidy = run(say("tidy $GIVEN"), shell="sh", if_="failure()")
    project.write(
        composite("a", run("false", shell="sh", continue_on_error=True), say("on"), "false", say("never"), tidy)
    )
    step = uses("./a", id="a") | {"continue-on-error": True, "env": {"GIVEN": "env"}}
    result = project.run_steps(CHECKOUT, step, say("${{ steps.a.outcome }}"))
    assert (result.conclusion, result.said()) == ("success", ["on", "tidy env", "failure"])


def test_a_local_action_is_read_when_its_step_starts(project):
    project.write(composite("packed", say("unpacked")))
    pack = job("pack", CHECKOUT, "tar -cf a.tar -C packed .", uses("upload-artifact", path="a.tar"))
    unpack = [uses("download-artifact", name="artifact"), "mkdir late && tar -xf a.tar -C late", uses("./late")]
    assert project.run_jobs(pack + job("test", *unpack, needs="pack")).said() == ["unpacked"]


@pytest.mark.parametrize(
    ("action", "culprit"),
    [("./absent", "absent"), ("./broken", "action.yml"), ("./loop", "loop")],
)
def test_an_action_that_cannot_run_fails_its_step_and_says_why(project, action, culprit):
    project.write(composite("loop", uses("./loop")) | {"broken/action.yml": "runs: [unclosed"})
    result = project.run_steps(CHECKOUT, say("before"), uses(action), say("after"))
    assert (result.conclusion, result.said()) == ("failure", ["before"])
    assert culprit in result.log.partition("[test] = before")[2].lower()


def test_javascript_gets_inputs_and_gives_outputs_and_state(project):
    main = log("process.env.INPUT_WHO + ' ' + process.env['INPUT_TIME-OF-DAY']")
    main += append("GITHUB_OUTPUT", "answer=42") + append("GITHUB_STATE", "file=one")
    main += "console.log('::save-state name=command::two');"
    inputs = {"who": {"description": "-"}, "time-of-day": {"description": "-", "default": "${{ github.job }}"}}
    post = log("[process.env.STATE_file, process.env.STATE_command, process.env.INPUT_WHO].join(' ')")
    project.write(javascript("js", {"main": main, "post": post}, inputs=inputs))
    result = project.run_steps(
        CHECKOUT, uses("./js", id="js", who="you"), say("${{ steps.js.outputs.answer }} [$STATE_file]")
    )
    assert result.said() == ["you test", "42 []", "one two you"]


def test_pre_steps_come_first_and_post_steps_last_in_reverse_even_after_a_failure(project, github):
    library = github.create_repository("tools/actions", public=True)
    for name, runs in {"a": {}, "b": {}, "c": {"post-if": "success()", "pre-if": "runner.os == 'Windows'"}}.items():
        library.push(javascript(name, {stage: log(f"'{stage} {name}'") for stage in ("pre", "main", "post")}, runs))
    library.push(composite("wrapper", uses("tools/actions/b@main")))
    actions = [uses(f"tools/actions/{name}@main") for name in ("a", "wrapper", "c")]
    result = project.run_steps(say("first"), *actions, "false")
    assert result.said() == ["pre a", "pre b", "first", "main a", "main b", "main c", "post b", "post a"]


def test_a_skipped_action_has_no_post_step_and_a_failed_post_step_fails_the_job(project):
    project.write(javascript("js", {"main": "", "post": log("'post'") + "process.exitCode = 1;"}))
    result = project.run_steps(CHECKOUT, uses("./js") | {"if": "false"}, uses("./js"))
    assert (result.conclusion, result.said()) == ("failure", ["post"])


def test_without_node_the_step_fails_and_says_so(project, tmp_path):
    project.write(javascript("js", {"main": log("'ran'")}))
    (tmp_path / "bin").mkdir()
    for tool in ("bash", "sh"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    project.environment["PATH"] = str(tmp_path / "bin")
    result = project.run_steps(CHECKOUT, say("before"), uses("./js"))
    assert (result.conclusion, result.said()) == ("failure", ["before"])
    assert "node" in result.log.partition("[test] = before")[2].replace(str(tmp_path), "").lower()


def test_a_remote_action_is_fetched_by_tag_branch_or_commit(project, github):
    library = github.create_repository("tools/greet", public=True)
    first = library.push(composite(".", say("$(cat $GITHUB_ACTION_PATH/version)")) | {"version": "commit"})
    library.push({"version": "tag"})
    library.tag("v1")
    library.push({"version": "branch"}, branch="release/next")
    steps = [uses(f"tools/greet@{ref}") for ref in (first, "v1", "release/next")]
    assert project.run_steps(*steps).said() == ["commit", "tag", "branch"]


def test_an_action_pinned_to_a_commit_is_fetched_once(project, github):
    library = github.create_repository("tools/greet", public=True)
    step = uses(f"tools/greet@{library.push(composite('.', say('hello')))}")
    assert project.run_steps(step).said() == ["hello"]
    library.git_requests.clear()
    assert (project.run_steps(step).said(), library.git_requests) == (["hello"], [])


@pytest.mark.parametrize("action", ["tools/greet@v9", "tools/nothing@v1"])
def test_a_remote_action_that_is_not_there_fails_by_name(project, github, action):
    github.create_repository("tools/greet", public=True).push(composite(".", "true"))
    result = project.run_steps(uses(action))
    assert (result.status, action.partition("@")[0] in result.log) == (1, True)
