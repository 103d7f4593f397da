#!/usr/bin/env python3
"""Stands in for tinygrad's test/external/process_replay/process_replay.py.

It replays what CAPTURE_PROCESS_REPLAY=1 stored through the checked-out tinygrad. Arguments go to
`kreplay diff`. $KREPLAY names the binary, unless it is on the PATH.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TROUBLE = 2


def read_message() -> str:
    """As in tinygrad, a variable that is not set counts as [PR], so a local run asserts."""
    return "\n".join(os.getenv(name, "[PR]") for name in ("COMMIT_MESSAGE", "PR_TITLE"))


def replay(kreplay: str, work: Path, message: str) -> int:
    may_assert = os.getenv("ASSERT_PROCESS_REPLAY", "1") != "0"
    asserts = may_assert and re.search(r"\[(pr|run_process_replay)\]", message, re.IGNORECASE)
    # Stopping early is never a pass, so by default it is only for a run that changes would fail.
    max_changed = os.getenv("PROCESS_REPLAY_MAX_DIFF_PCT", "20" if asserts else "100")
    base, head = str(work / "captured"), str(work / "replayed")

    if subprocess.call([sys.executable, HERE / "export.py", base]) != 0:
        return TROUBLE
    command = shlex.join([sys.executable, str(HERE / "generator.py")])
    subprocess.call(
        [kreplay, "replay", base, "--generator", command, "-o", head, "--max-changed", max_changed]
    )
    # What went wrong with an input is in the new capture, and `diff` gives the verdict on it.
    options = ["--policy=assert-when-flagged", f"--message={message}"]
    if not may_assert:
        options.append("--fail-on=none")
    return subprocess.call([kreplay, "diff", base, head, *options, *sys.argv[1:]])


def main() -> int:
    message = read_message()
    if "[skip_process_replay]" in message or os.getenv("GITHUB_REF_NAME") == "master":
        print("Skipping process replay.")
        return 0
    kreplay = shutil.which(os.getenv("KREPLAY", "kreplay"))
    if not kreplay:
        print("process_replay.py: put kreplay on the PATH, or set KREPLAY", file=sys.stderr)
        return TROUBLE
    with tempfile.TemporaryDirectory() as work:
        return replay(kreplay, Path(work), message)


if __name__ == "__main__":
    sys.exit(main())
