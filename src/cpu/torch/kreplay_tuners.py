"""Makes the autotuners of Triton, Inductor and cuTile quick and repeatable on the CPU device.

The device's events tell a time that is worked out from its counts, so one launch of a candidate
says all that repeating it would. That launch is recorded as a candidate of a search.

A tuner is patched when its module has been imported, since importing one takes seconds. One that
lacks a name used here is left alone: it is then slow, but its winner still follows the counts.
"""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch

SEARCH = "KREPLAY_SEARCH"


def milliseconds_of(launch: Callable[[], Any]) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    launch()
    end.record()
    return float(start.elapsed_time(end))


def describe(arguments: Iterable[Any]) -> str:
    """What sets one problem apart from another. Integers may be a candidate's own choice."""
    words = []
    for value in arguments:
        if isinstance(value, torch.Tensor):
            dtype = str(value.dtype).removeprefix("torch.")
            words.append(f"{dtype}[{'x'.join(map(str, value.shape))}]")
        elif isinstance(value, bool | str):
            words.append(str(value))
    return ",".join(words)


@contextmanager
def as_candidate(kernel: str, problem: str, configuration: Any) -> Iterator[None]:
    """A search that the project marked itself keeps its name."""
    if os.environ.get(SEARCH):
        yield
        return
    os.environ[SEARCH] = f"autotune:{kernel}({problem})::{configuration}"
    try:
        yield
    finally:
        del os.environ[SEARCH]


def settings_of(config: Any) -> str:
    """Of a triton.Config, without the many that are seldom set."""
    usual = {"num_ctas": 1}
    chosen = config.all_kwargs().items()
    return ",".join(f"{key}={value}" for key, value in chosen if usual.get(key) != value)


def patch_triton(module: Any) -> None:
    tuner = module.Autotuner
    run, bench = tuner.run, tuner._bench

    def problem_of(self: Any, args: Any, kwargs: dict[str, Any]) -> str:
        given = dict(zip(self.arg_names, args, strict=False)) | kwargs
        values = [given.get(name) for name in self.arg_names]
        keys = [f"{key}={given[key]}" for key in self.keys if type(given.get(key)) in (int, float)]
        return ",".join([describe(values), *keys])

    @functools.wraps(run)
    def run_with_own_winner(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Otherwise the first test with a key would choose for the others, whatever their sizes."""
        if len(self.configs) > 1:
            self.cache_results = False  # a stored winner would hide the search
            caches = vars(self).setdefault("kreplay_caches", {None: self.cache})
            self.cache = caches.setdefault(problem_of(self, args, kwargs), dict(caches[None]))
        return run(self, *args, **kwargs)

    @functools.wraps(bench)
    def bench_once(self: Any, /, *args: Any, config: Any, **meta: Any) -> Any:
        self.do_bench = lambda launch, **_: [milliseconds_of(launch)] * 3  # its quantiles
        with as_candidate(self.base_fn.__name__, problem_of(self, args, meta), settings_of(config)):
            return bench(self, *args, config=config, **meta)

    tuner.run, tuner._bench = run_with_own_winner, bench_once


def patch_triton_driver(module: Any) -> None:
    """The CPU device has no cache for `do_bench` to flush by clearing 256 MB before each launch."""
    module.CudaDriver.get_empty_cache_for_benchmark = lambda self: torch.empty(0, device="cuda")


def patch_inductor(module: Any) -> None:
    bench = module.CachingAutotuner.bench

    @functools.wraps(bench)
    def bench_as_candidate(self: Any, launcher: Any, /, *args: Any, **kwargs: Any) -> Any:
        kernel = self.inductor_meta.get("kernel_name", "inductor")
        with as_candidate(kernel, describe(args), settings_of(launcher.config)):
            return bench(self, launcher, *args, **kwargs)

    module.CachingAutotuner.bench = bench_as_candidate


def patch_inductor_benchmarks(module: Any) -> None:
    module.benchmarker.benchmark_gpu = lambda launch, *_, **__: milliseconds_of(launch)


def patch_inductor_config(module: Any) -> None:
    module.autotune_local_cache = False  # a stored winner would hide the search


def patch_cutile(module: Any) -> None:
    candidate, samples = module._TimingCandidate, module._MIN_REPEATS

    def run_benchmark(self: Any, stream: Any, *_: Any) -> None:
        args = self.get_args()
        launch = functools.partial(
            sys.modules["cuda.tile"].launch, stream, self.grid, self.kernel, args
        )
        with as_candidate(self.kernel._pyfunc.__name__, describe(args), self.config):
            microseconds = 1000 * milliseconds_of(launch)
        for _sample in range(samples):
            self._add_sample(microseconds)

    candidate.warmup = lambda *_: None
    candidate.run_benchmark = run_benchmark


PATCHES: dict[str, Callable[[Any], None]] = {
    "triton.runtime.autotuner": patch_triton,
    "triton.backends.nvidia.driver": patch_triton_driver,
    "torch._inductor.config": patch_inductor_config,
    "torch._inductor.runtime.benchmarking": patch_inductor_benchmarks,
    "torch._inductor.runtime.triton_heuristics": patch_inductor,
    "cuda.tile.tune._tune": patch_cutile,
}


def patch(name: str) -> None:
    with suppress(AttributeError):
        PATCHES[name](sys.modules[name])


class PatchingFinder:
    """Lets the usual finders find a tuner's module, and patches it once it has run."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in PATCHES:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        # Other loaders, such as pytest's, serve many modules.
        if spec and getattr(spec.loader, "name", None) == name:
            execute = spec.loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                patch(name)

            spec.loader.exec_module = execute_and_patch
        return spec


def install() -> None:
    for name in PATCHES.keys() & sys.modules.keys():
        patch(name)
    sys.meta_path.insert(0, PatchingFinder())
