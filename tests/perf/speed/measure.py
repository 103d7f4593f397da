"""What one command costs: wall time, the CPU time of all its processes, and peak memory.

The command is started by a shell that then exits, and is adopted by this process. Started
directly, it would inherit this process's peak memory as its own.
"""

import contextlib
import ctypes
import os
import shlex
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
# Waits for its input to close, so that the shell is gone before the clock starts.
LAUNCHER = 'exec 3<&0; (read -r _ <&3; exec "$@" 3<&- >&2) & echo $!'


class Failed(Exception):
    """A command failed, or did not do the work that its row is about."""


@dataclass(frozen=True)
class Usage:
    wall: float  # seconds
    cpu: float  # seconds, user and system, of the command and all that it started
    peak: int  # resident bytes, of the largest of those processes
    output: str  # stdout and stderr


def reap(leader: int, group: int) -> tuple[int, float, int]:
    """The leader's exit status, and the CPU time and peak of the whole process group."""
    status, cpu, peak = 0, 0.0, 0
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, raw, usage = os.wait4(-group, 0)
            cpu += usage.ru_utime + usage.ru_stime
            peak = max(peak, usage.ru_maxrss * 1024)
            if pid == leader:
                status = os.waitstatus_to_exitcode(raw)
    return status, cpu, peak


def measure(
    command: Sequence[object],
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    statuses: Collection[int] = (0,),
) -> Usage:
    """Runs the command, with `env` added to the environment. Another exit status is `Failed`."""
    words = [str(word) for word in command]
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise Failed("cannot adopt the command's processes")
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            ["sh", "-c", LAUNCHER, "sh", *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**os.environ, **(env or {})},
            cwd=cwd,
            start_new_session=True,
        ) as shell,
    ):
        assert shell.stdin and shell.stdout
        leader = int(shell.stdout.readline())
        shell.wait()
        start = time.monotonic()
        shell.stdin.close()
        try:
            status, cpu, peak = reap(leader, shell.pid)
        except KeyboardInterrupt:
            os.killpg(shell.pid, signal.SIGTERM)
            raise
        wall = time.monotonic() - start
        log.seek(0)
        output = log.read()
    if status not in statuses:
        raise Failed(f"exit status {status} from {shlex.join(words)}\n{output[-2000:]}")
    return Usage(wall, cpu, peak, output)


def side_by_side(rounds: int, *sides: Callable[[], Usage]) -> list[Usage]:
    """Runs the sides in turn, `rounds` times. Gives each one's median times and highest peak."""
    runs = [[side() for side in sides] for _ in range(rounds)]
    return [
        Usage(
            statistics.median(usage.wall for usage in usages),
            statistics.median(usage.cpu for usage in usages),
            max(usage.peak for usage in usages),
            usages[-1].output,
        )
        for usages in zip(*runs, strict=True)
    ]
