"""Each reply of GitHub's, and each field that kreplay reads in it, is spoiled in turn."""

import copy
import re

import pytest
from fake_github import Reply, sha
from runner import KREPLAY, PULL_NUMBER, ROOT
from test_ci_benchmarks import Project
from test_ci_lineage import land

SOURCES = [*(ROOT / "src/github").glob("*.c"), ROOT / "src/cli/gate.c"]
KEYS = {key for path in SOURCES for key in re.findall(r'"([a-z_]+)"', path.read_text())}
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


def spoiled(reply, path):
    body = parent = copy.deepcopy(reply.body)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = None
    return Reply(reply.status, body, reply.headers)


def sweep(github, run):
    """Yields the path of each call, what was spoiled (None: all of it), and the step."""
    answer, answers, seen, wrong = github.api.answer, {}, [], {}

    def answer_wrongly(request):
        key = request.method, request.path, str(request.query)
        if key not in answers:  # Checking each against GitHub's description is slow.
            answers[key] = answer(request)
        seen.append((request.path, answers[key]))
        if len(seen) - 1 not in wrong:
            return seen[-1][1]
        path = wrong[len(seen) - 1]
        return spoiled(seen[-1][1], path) if path else REFUSAL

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
