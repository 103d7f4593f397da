"""What the reports cost with 10,000 changed kernels, and how quick the HTML page then is.

The kernels are in a language that is compared as text, so that no compiler hides the cost.
"""

import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from browser import Browser  # type: ignore[import-not-found, unused-ignore]
from samples import texts  # type: ignore[import-not-found, unused-ignore]

from support import captures  # type: ignore[import-not-found, unused-ignore]

KERNELS, LINES, RUNS = 10_000, 30, 3
SEARCH = """(() => {
  const start = performance.now(), box = document.getElementById("search");
  box.value = "k77_";
  box.dispatchEvent(new Event("input"));
  document.body.offsetHeight;
  return performance.now() - start;
})()"""
LOADED = "performance.getEntriesByType('navigation')[0].domComplete"


def write_side(folder: Path, count: int, shift: int) -> Path:
    def body(n: int) -> str:
        return "\n".join(
            f"float val{line + shift} = x[(lidx{shift} * {n}) + {line}];" for line in range(LINES)
        )

    records = texts({f"k{n}_": body(n) for n in range(count)})
    return Path(captures.write(folder / f"{count}-{shift}", records))


def cpu_seconds(*args: object) -> float:
    def once() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [captures.KREPLAY, "diff", "--launch=none", "--fail-on=none", *map(str, args)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return statistics.median(once() for _ in range(RUNS))


def page_milliseconds(browser: Browser, page: Path) -> tuple[float, float]:
    loads, searches = [], []
    for _ in range(RUNS):
        browser.open(page)
        loads.append(browser.value(LOADED))
        searches.append(browser.value(SEARCH))
    return statistics.median(loads), statistics.median(searches)


def main(folder: Path) -> None:
    small, large = folder / "small.html", folder / "large.html"
    base, head = write_side(folder, KERNELS, 0), write_side(folder, KERNELS, 1)
    unchanged = cpu_seconds(base, base)
    for label, options in ("terminal", ()), ("with --html", ("--html", large)):
        seconds = cpu_seconds(base, head, *options)
        print(f"{label}: {seconds:.2f} CPU s, {seconds / unchanged:.1f}x a run with no change")
    cpu_seconds(write_side(folder, 100, 0), write_side(folder, 100, 1), "--html", small)
    browser = Browser(folder / "profile")
    try:
        few, many = page_milliseconds(browser, small), page_milliseconds(browser, large)
    finally:
        browser.close()
    print(f"page: {large.stat().st_size / 2**20:.0f} MiB")
    for label, reference, measured in zip(("load", "first search"), few, many, strict=True):
        print(f"{label}: {measured:.0f} ms, {measured / reference:.1f}x a page of 100 kernels")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
