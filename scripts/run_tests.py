"""Usage: run_tests.py UNIT-PROGRAM... -- PYTEST-ARGUMENT...

Runs the cmocka programs and pytest, and ends with one total for both.
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

UNIT_TIMEOUT_SECONDS = 300
PYTEST_FOUND_NO_TESTS = 5


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def run_unit(program: str, tally: Tally) -> None:
    name = Path(program).name
    try:
        result = subprocess.run(
            [program],
            env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=UNIT_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        tally.failed.append(f"{name}: still running after {UNIT_TIMEOUT_SECONDS} s")
        return

    cases = re.findall(r"^(ok|not ok) \d+ (-|# SKIP) (.*)$", result.stdout, re.MULTILINE)
    failures = []
    for status, mark, case in cases:
        if mark == "# SKIP":
            tally.skipped.append(f"{name}: {case}")
        elif status == "ok":
            tally.passed += 1
        else:
            failures.append(f"{name}: {case}")
    if not failures and (result.returncode != 0 or not cases):
        failures.append(f"{name}: exit status {result.returncode} after {len(cases)} tests")
    print(result.stdout if failures else f"{name}: {len(cases)} ok", flush=True)
    tally.failed += failures


def run_pytest(arguments: list[str], tally: Tally) -> None:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "junit.xml")
        command = [sys.executable, "-m", "pytest", "-n", "auto", f"--junitxml={report}"]
        status = subprocess.run(command + arguments, check=False).returncode
        cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []

    failures = []
    for case in cases:
        name = f"{case.get('classname')}::{case.get('name')}"
        skip = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            failures.append(name)
        elif skip is not None:
            tally.skipped.append(f"{name}: {skip.get('message')}")
        else:
            tally.passed += 1
    if status == PYTEST_FOUND_NO_TESTS:
        failures.append("pytest: no tests were selected")
    elif status != 0 and not failures:
        failures.append(f"pytest: exit status {status}")
    tally.failed += failures


def main(arguments: list[str]) -> int:
    split = arguments.index("--")
    tally = Tally()
    for program in arguments[:split]:
        run_unit(program, tally)
    run_pytest(arguments[split + 1 :], tally)

    for name in tally.skipped:
        print(f"skipped: {name}")
    for name in tally.failed:
        print(f"FAILED: {name}")
    skipped = f", {len(tally.skipped)} skipped" if tally.skipped else ""
    print(f"{tally.passed} passed, {len(tally.failed)} failed{skipped}")
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
