"""Each reply of GitHub's, and each field that kreplay reads in it, is spoiled in turn."""

import copy
import re

import pytest
from baselines import land
from benchmark_project import Project
from changes import Queue, stack
from fake_github import Reply, sha
from runner import KREPLAY, PULL_NUMBER, ROOT

SOURCES = [*(ROOT / "src/github").glob("*.c"), ROOT / "src/cli/gate.c"]
KEYS = {key for path in SOURCES for key in re.findall(r'"([a-z_]+)"', path.read_text())}
AT_ONCE = {"Retry-After": 0}
REFUSAL = Reply(400, {"message": "No"})


def places(value, path=()):
    """Of a list, only the first item."""
    if isinstance(value, dict):
        children = [(key, child) for key, child in value.items() if key in KEYS]
    else:
        children = list(enumerate(value[:1])) if isinstance(value, list) else []
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def spoiled(reply, path, how):
    body = parent = copy.deepcopy(reply.body)
    for key in path[:-1]:
        parent = parent[key]
    if how == "absent":
        del parent[path[-1]]
    else:
        parent[path[-1]] = None
    return Reply(reply.status, body, reply.headers | AT_ONCE)


def sweep(github, run, how="null"):
    """Yields the path of each call, what was spoiled (None: all of it), and the step."""
    answer, answers, seen, wrong = github.api.answer, {}, [], {}

    def answer_wrongly(request):
        key = request.method, request.path, str(request.query)
        if key not in answers:  # Checking each against GitHub's description is slow.
            answers[key] = answer(request)
        if len(seen) in wrong:  # It stays wrong when it is asked for again.
            wrong[key] = wrong[len(seen)]
        seen.append((request.path, answers[key]))
        if key not in wrong:
            return answers[key]
        return spoiled(answers[key], wrong[key], how) if wrong[key] else REFUSAL

    github.api.answer = answer_wrongly
    run()
    for number, (call, reply) in enumerate(list(seen)):
        for path in (None, *places(reply.body)):
            seen.clear()
            wrong = {number: path}
            yield call, path, run()


@pytest.mark.parametrize("crowded", [False, pytest.param(True, marks=pytest.mark.full)])
def test_a_changed_kernel_never_passes(github, job, old, new, crowded):
    """A run that is spoiled may be passed over, so there are two, on either side of the base."""
    land(github, old)
    for _ in range(6 * crowded):
        land(github)
    github.add_commit("No run")
    job.pull_request("One", "Two")
    land(github, old)
    steps = list(sweep(github, lambda: job.ci(new)))
    assert {step.result for _, _, step in steps} == {(1, "fail"), (2, "error")}
    assert len(steps) > 60


@pytest.mark.parametrize("how", ["absent", pytest.param("null", marks=pytest.mark.full)])
def test_the_only_baseline_is_never_lost(github, job, old, new, how):
    land(github, old)
    job.pull_request()
    steps = list(sweep(github, lambda: job.ci(new), how))
    assert not [step for step in steps if step[2].result not in ((1, "fail"), (2, "error"))]
    stopped = {path[-1] for _, path, step in steps if path and step.status == 2}
    assert stopped >= {"total_count", "head_sha", "head_branch", "conclusion", "event", "name"}


@pytest.mark.full
@pytest.mark.parametrize("huge_diffs", [None, 500])
@pytest.mark.parametrize("where", ["queue", "stack"])
def test_a_change_among_others_never_passes(github, job, old, new, where, huge_diffs):
    land(github, old)
    github.huge_diffs = huge_diffs
    if where == "queue":
        queue = Queue(github, job)
        for number in 3, 4, 5:
            queue.enter(number)
        queue.merge_first()
    else:
        stack(github, job, "Bottom")
    results = {step.result for _, _, step in sweep(github, lambda: job.ci(new))}
    assert results == {(1, "fail"), (2, "error")}


@pytest.mark.parametrize("call, key", [("/runs$", "workflow_runs"), ("/artifacts$", "artifacts")])
def test_an_empty_list_that_counts_an_item_is_asked_for_again(github, job, old, new, call, key):
    github.add_run(old)
    empty = Reply(200, {"total_count": 1, key: []}, AT_ONCE)
    github.fail(call, empty, times=3)
    assert job.ci(new).result == (1, "fail")
    github.fail(call, empty)
    step = job.ci(new)
    assert step.result == (2, "error")
    assert f"total_count of 1, but lists 0 {key}; gave up after 4 tries" in step.text("error")


def test_runs_that_github_really_lists_with_nulls_are_passed_over(github, job, old, new):
    github.add_run(old)
    github.add_run(event="pull_request", head_branch=None, conclusion=None, status="queued")
    orphan = github.runs[-1] | {"head_repository": None}  # Its fork was deleted.
    page = {"total_count": 2, "workflow_runs": [orphan, github.runs[0]]}
    github.fail(
        "/runs$", Reply(200, page | {"total_count": 1, "workflow_runs": github.runs[:1]}), 1
    )
    github.fail("/runs$", Reply(200, page))
    assert job.ci(new).result == (1, "fail")


def test_the_gate_opens_only_on_what_it_could_read(github, job):
    head = github.add_pull(PULL_NUMBER, "Tune", ["Tune"], fork=True)
    github.permissions = {"maintainer": "write"}
    job.comment(f"/ok to test {head}")
    shut = {
        (call.rsplit("/", 1)[1], path)
        for call, path, step in sweep(github, lambda: job.run([KREPLAY, "gate"]))
        if (step.status, step.outputs["allowed"]) in ((0, "false"), (2, "false"))
    }
    permission = {("permission", path) for path in (None, ("permission",))}
    pull = {(str(PULL_NUMBER), path) for path in (None, ("state",), ("head",), ("head", "sha"))}
    assert shut == permission | pull


def test_a_bare_command_never_opens_the_gate_to_a_fork(github, job):
    github.add_pull(PULL_NUMBER, "Tune", ["Tune"], fork=True, head=sha("unreviewed"))
    github.permissions = {"maintainer": "write"}
    job.comment("/ok to test")
    steps = [step for _, _, step in sweep(github, lambda: job.run([KREPLAY, "gate"]))]
    assert {(step.status, step.outputs["allowed"]) for step in steps} == {
        (0, "false"),
        (2, "false"),
    }


def test_a_slowdown_that_nobody_accepted_never_moves_the_anchor(github, job):
    project = Project(github, job)
    project.pushes(10, 10)
    project.push(20, title="Tune")
    github.runs.pop(0)
    outcomes = set()
    for _, _, step in sweep(github, lambda: project.ci(20)):
        rows = step.report["benchmarks"]["results"]
        outcomes.add((*step.result, *(row.get("anchor", {}).get("value") for row in rows)))
    assert outcomes == {(0, "baseline", 10), (2, "error")}
