"""What the action's own steps add to an unchanged pull request, against the loopback GitHub.

A first run, of a changed kernel, builds the binary from source, installs NVRTC and fills the cache.
Each measured run starts with an empty tool cache, as on a hosted runner. It includes unpacking both
cache entries, but not their way over GitHub's network. The baseline is `kreplay ci` alone.
"""

import os
import shutil
import statistics
import time
from collections.abc import Callable, Iterator

from action_cache import Cache
from action_player import Run
from fake_github import FakeGitHub
from runner import Job
from tiny_captures import write_capture

from .measure import Failed
from .rows import Bench, Figure, Row, Target

ALLOWED_SECONDS = 10


def timed(work: Callable[[], str], verdict: str) -> float:
    start = time.monotonic()
    if (given := work()) != verdict:
        raise Failed(f"the verdict was '{given}', not '{verdict}'")
    return time.monotonic() - start


def startup(bench: Bench) -> Iterator[Figure]:
    github, tools = FakeGitHub(), bench.folder / "tool cache"
    job, cache = Job(github, bench.folder), Cache(bench.folder / "cache")
    job.env = dict(os.environ) | job.env | {"RUNNER_TOOL_CACHE": str(tools)}
    old, new = (
        write_capture(bench.folder / f"{value}.jsonl", {"scale": value}, language="cuda")
        for value in (1, 2)
    )
    github.add_run(old)

    def action(capture: object) -> str:
        run = Run(job, cache=cache, env={"KREPLAY_BINARY": ""})
        run.action({"capture": capture, "cuda-version": "13.0"})
        return str(run.outputs["verdict"])

    try:
        cold, warm, alone = timed(lambda: action(new), "fail"), [], []
        for _ in range(bench.rounds):
            shutil.rmtree(tools)
            warm.append(timed(lambda: action(old), "pass"))
            alone.append(timed(lambda: str(job.ci(old).result[1]), "pass"))
    finally:
        github.close()
    whole, bare = statistics.median(warm), statistics.median(alone)
    yield Figure(
        f"the action, warm, {whole:.2f} s",
        f"kreplay ci, {bare:.2f} s",
        whole / bare,
        Target(f"< {ALLOWED_SECONDS} s more", lambda ratio: (ratio - 1) * bare < ALLOWED_SECONDS),
    )
    yield Figure(f"the action, cold, {cold:.0f} s", f"warm, {whole:.2f} s", cold / whole, None)


ROWS: dict[str, Row] = {"startup": startup}
