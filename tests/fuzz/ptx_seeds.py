"""Writes the tests' PTX to a folder, and its words beside it, for the fuzzer to start from."""

import re
import sys
from pathlib import Path

from test_cpu_checks import CORRECT, FAULTS, source_of
from test_cpu_cuda import CALLS
from test_cpu_instructions import CASES

from support.cuda import compile_ptx

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
sources = [CALLS, *(source_of(body) for body, _ in [*FAULTS.values(), *CORRECT.values()])]
seeds = [case.ptx for case in CASES] + [compile_ptx(source, "-lineinfo") for source in sources]
for number, ptx in enumerate(seeds):
    (folder / f"seed-{number}").write_text(ptx)
words = set(re.findall(r"[.%]?[A-Za-z_][\w:]+", re.sub(r"//.*|[$_]\w+", "", "".join(seeds))))
folder.with_suffix(".dict").write_text("".join(f'"{w}"\n' for w in sorted(words) if len(w) < 32))
