"""Stops a scene's command at one system call after another, to disturb it there."""

import pytest

# Between these, no file changes and no process comes or goes.
EFFECTS = ("creat", "mkdir", "write", "rename", "link", "symlink", "unlink", "rmdir", "chmod")
EFFECTS += ("fchmod", "clone", "fork", "kill", "wait", "connect", "exit")
EXCHANGES = ("clone", "fork", "sendto")


def sweep(scene, calls, most, act):
    """Yields the endings of runs in which `act(pid)` came just before or just after the Nth of
    those calls, for up to `most` of all such moments."""

    def run(moment):
        seen, after = 0, False

        def watch(pid, call):
            nonlocal seen, after
            counts, after = after or call.startswith(calls), call.startswith(calls)
            seen += counts
            if counts and seen == moment:
                act(pid)
                return True
            return False

        scene.reset()
        return scene.run(watch=watch), seen

    ending, moments = run(0)
    assert ending.status == scene.status, ending
    count = min(most, moments)
    for n in range(1, count + 1):
        moment = n * moments // count
        # Only the first thread is traced, and its share of the work differs from run to run.
        while (outcome := run(moment))[1] < moment:
            moment = outcome[1]
        yield outcome[0]


def depths(quick, full):
    return pytest.mark.parametrize("most", [quick, pytest.param(full, marks=pytest.mark.full)])
