"""What other runs may do to a cache, at each moment of a run that uses it."""

import os
import signal

import pytest
from moments import depths, sweep
from scenes import Cached, contents, is_whole

from support import captures

WRITES = "creat", "write", "rename"
cached = pytest.mark.parametrize("scene", [Cached], indirect=True)


def another_run(scene):
    """The same comparison, with a temporary folder and a report of its own."""
    folder = scene.folder / "workspace"
    options = "--device", "cpu", "--cache", "../cache"
    result = captures.run(folder, "diff", "base.zip", "head.jsonl", *options)
    assert {(f["kind"], f["name"]) for f in result.report["findings"]} == scene.findings
    assert (result.status, result.stderr) == (1, "")


@depths(4, 60)
@cached
def test_another_run_fills_it_meanwhile(scene, most, tally):
    for ending in sweep(scene, WRITES, most, lambda _: another_run(scene)):
        assert (ending.status, ending.stderr) == (1, ""), ending
        assert contents(scene.view("cache")).keys() == scene.entries.keys()
        tally["right verdict"] += 1


@depths(6, 200)
@cached
def test_another_run_empties_it_meanwhile(scene, most, tally):
    def empty(_):
        for entry in scene.view("cache").glob("*.kreplay"):
            entry.unlink()

    scene.prepare = lambda: captures.write(scene.view("cache"), scene.entries)
    for ending in sweep(scene, ("lstat", "newfstatat"), most, empty):
        assert (ending.status, ending.stderr) == (1, ""), ending
        tally["right verdict"] += 1


@depths(4, 60)
@cached
def test_a_killed_run_leaves_nothing_that_misleads_the_next(scene, most, tally):
    for ending in sweep(scene, WRITES, most, lambda pid: os.kill(pid, signal.SIGKILL)):
        assert ending.status == -signal.SIGKILL
        left = contents(scene.view("cache"))
        whole = left.keys() & scene.entries.keys()
        assert all(is_whole(name, left[name]) for name in whole)
        another_run(scene)
        tally["a draft was left" if left.keys() - whole else "no draft"] += 1
