"""Measures the rows that are named, or all, and prints one table.

Exits with 1 if a row failed or missed its target.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from . import (
    builds,
    capturing,
    compiling,
    interpreter,
    launching,
    plug_in,
    recording,
    scaling,
    startup,
    unchanged,
)
from .measure import Failed
from .rows import ROOT, Bench, Figure, Row, Skipped

ROWS: dict[str, Row] = {
    **unchanged.ROWS,
    **compiling.ROWS,
    **launching.ROWS,
    **capturing.ROWS,
    **plug_in.ROWS,
    **interpreter.ROWS,
    **recording.ROWS,
    **scaling.ROWS,
    **builds.ROWS,
    **startup.ROWS,
}
HEADINGS = ["Row", "Work", "Baseline", "Ratio", "Target", "Reached", "Peak memory"]


def cells(name: str, figure: Figure) -> list[str]:
    target = figure.target
    return [
        name,
        figure.work,
        figure.baseline,
        f"{figure.ratio:.2f}x",
        target.words if target else "",
        ("NO" if figure.missed else "yes") if target else "",
        f"{figure.peak / 1e6:.0f} MB" if figure.peak else "",
    ]


def print_table(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(HEADINGS, *lines, strict=True)]
    for line in HEADINGS, ["-" * width for width in widths], *lines:
        padded = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        print(f"| {' | '.join(padded)} |")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH_ARGS=", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"the start of: {', '.join(ROWS)}")
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of (3)")
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared" / "corpus")
    options = parser.parse_args()
    for start in options.rows:
        if not any(name.startswith(start) for name in ROWS):
            parser.error(f"no row starts with '{start}'")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    lines, remarks, failed = [], [], False
    for name, row in ROWS.items():
        if options.rows and not name.startswith(tuple(options.rows)):
            continue
        print(f"measuring {name}", file=sys.stderr)
        try:
            with tempfile.TemporaryDirectory(prefix="kreplay-bench-") as folder:
                for figure in row(Bench(Path(folder), options.rounds, options.corpus)):
                    lines.append(cells(name, figure))
                    failed |= figure.missed
        except Skipped as why:
            remarks.append(f"{name}: skipped: {why}")
        except Failed as why:
            remarks.append(f"{name}: FAILED: {why}")
            failed = True
    print_table(lines)
    for remark in remarks:
        print(remark)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
