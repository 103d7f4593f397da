"""Baselines on the fake GitHub, and which of them a run chose."""


def assert_chosen(step, run):
    assert step.result == (0, "pass"), step
    assert step.outputs["baseline-run"] == str(run["id"])
    assert step.outputs["baseline-sha"] == run["head_sha"]


def land(github, capture=None, message="Change a kernel", **fields):
    """A commit on master and its run, later than all before them."""
    commit = github.add_commit(message)
    run = github.add_run(capture, head_sha=commit, age=9 - len(github.history) / 100, **fields)
    github.runs.insert(0, github.runs.pop())
    return run
