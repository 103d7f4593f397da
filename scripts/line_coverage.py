"""Usage: line_coverage.py BUILD

Prints the line coverage of src/ by folder, from the counts of an instrumented build, and writes
each file's lines that never ran to BUILD/missed.txt.
"""

import os
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src"
PROGRAMS = ["kreplay", "parts/*", "tests/unit/test_*"]


def lines_run(build: Path) -> dict[Path, dict[int, bool]]:
    """Code that is built more than once counts if any build of it ran."""
    profile = build / "merged.profdata"
    subprocess.run(["llvm-profdata", "merge", "-o", profile, build / "counts"], check=True)
    files: dict[Path, dict[int, bool]] = defaultdict(dict)
    for program in (path for pattern in PROGRAMS for path in build.glob(pattern)):
        command = ["llvm-cov", "export", "--format=lcov", f"--instr-profile={profile}"]
        report = subprocess.check_output([*command, program], text=True)
        for row in report.splitlines():
            kind, _, value = row.partition(":")
            if kind == "SF":
                lines = files[Path(value).resolve()]
            elif kind == "DA":
                number, count = map(int, value.split(","))
                lines[number] = lines.get(number, False) or count > 0
    return {
        path.relative_to(SOURCES): run for path, run in files.items() if SOURCES in path.parents
    }


def missed_ranges(lines: dict[int, bool]) -> list[str]:
    runs = [list(run) for ran, run in groupby(sorted(lines), lines.get) if not ran]
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def main(build: Path) -> None:
    files = sorted(lines_run(build).items())
    total: Counter[str] = Counter()
    ran: Counter[str] = Counter()
    for path, lines in files:
        for folder in (path.parts[0], "all"):
            total[folder] += len(lines)
            ran[folder] += sum(lines.values())
    for folder in sorted(total, key=lambda name: (name == "all", name)):
        print(
            f"{folder:10} {ran[folder]:6} of {total[folder]:6} {ran[folder] / total[folder]:7.1%}"
        )
    missed = [(path, missed_ranges(lines)) for path, lines in files]
    listing = build / "missed.txt"
    listing.write_text("".join(f"src/{path}: {' '.join(at)}\n" for path, at in missed if at))
    print(f"The lines that never ran are listed in {os.path.relpath(listing)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
