"""Baselines on the fake GitHub, and which of them a run chose."""

import io
import subprocess
import tarfile


def staged_files(archive):
    """{path: contents} of the bytes of what a baseline run stages, as other tools read them."""
    data = subprocess.check_output(["zstd", "--decompress"], input=archive)
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        return {item.name.split("/", 1)[1]: tar.extractfile(item).read() for item in tar}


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
