"""Signals to kreplay and to its workers, at each moment that differs from the one before."""

import os
import signal
from pathlib import Path

import machine
import pytest
from moments import EFFECTS, EXCHANGES, depths, sweep
from scenes import SCENES, Cached, Capture, Diff, Regenerate


@depths(8, 1000)
@pytest.mark.parametrize("scene", [*SCENES, Cached], indirect=True)
def test_sigterm_at_any_moment(scene, most, tally):
    for ending in sweep(scene, EFFECTS, most, lambda pid: os.kill(pid, signal.SIGTERM)):
        assert ending.status in (-signal.SIGTERM, 128 + signal.SIGTERM, scene.status), ending
        tally["finished" if ending.status == scene.status else "ended by it"] += 1
    assert tally["ended by it"] > tally["finished"]


@depths(5, 30)
@pytest.mark.parametrize("scene", [Diff], indirect=True)
def test_workers_die_with_a_killed_kreplay(scene, most, tally):
    def kill(pid):
        tally["with workers" if len(machine.processes(pid)) > 1 else "without"] += 1
        os.kill(pid, signal.SIGKILL)

    for ending in sweep(scene, EXCHANGES, most, kill):
        assert ending.status == -signal.SIGKILL
    assert tally["with workers"]


@pytest.mark.parametrize("scene", [Capture], indirect=True)
def test_the_captured_command_dies_with_a_killed_kreplay(scene):
    script = "import os, signal\nos.kill(os.getppid(), signal.SIGKILL)\nsignal.pause()"
    (scene.folder / "workspace" / "main.py").write_text(script)
    assert scene.run().status == -signal.SIGKILL


@pytest.mark.parametrize("scene", [Regenerate], indirect=True)
def test_a_generator_dies_with_a_killed_kreplay(scene):
    scene.command[-1] = "kill -KILL $PPID; exec sleep 600"
    assert scene.run().status == -signal.SIGKILL


def role_of(pid):
    return "".join(Path(f"/proc/{pid}/cmdline").read_text().split("\0")[1:2])


@depths(12, 80)
@pytest.mark.parametrize("scene", [Diff], indirect=True)
@pytest.mark.parametrize("role", ["compiler", "executor"])
def test_a_worker_that_is_killed_once_changes_no_finding(scene, role, most, tally):
    killed = []

    def kill_workers(pid):
        workers = {worker for worker in machine.processes(pid) if role_of(worker) == role}
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        killed.append(bool(workers))
        assert machine.wait_until(lambda: not workers & set(machine.processes(pid)))

    for ending in sweep(scene, EXCHANGES, most, kill_workers):
        assert ending.status == 1 or "did not start" in ending.stderr, ending
        if killed and killed.pop():
            tally["right verdict" if ending.status == 1 else "exit 2"] += 1
    assert tally["right verdict"] > tally["exit 2"]
