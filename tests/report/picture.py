"""Remakes docs/report.png, the top of the demo's HTML report: `make picture`."""

import subprocess
import tempfile
from pathlib import Path

from browser import Browser

from support.captures import KREPLAY, ROOT

WIDTH, CAUSES = 980, 2


def main():
    sides = [ROOT / "examples" / "demo" / f"{side}.jsonl" for side in ("before", "after")]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = Path(folder) / "report.html"
        command = [KREPLAY, "diff", *sides, "--device", "cpu", "--html", page]
        done = subprocess.run(command, stdout=subprocess.DEVNULL)
        assert done.returncode == 1, "the demo's pull request should fail"
        browser = Browser(Path(folder) / "profile")
        browser.call("Emulation.setScrollbarsHidden", hidden=True)
        browser.open(page, width=WIDTH)
        first_unseen = f"document.querySelectorAll('.group')[{CAUSES}]"
        height = int(browser.value(f"{first_unseen}.getBoundingClientRect().top"))
        browser.open(page, width=WIDTH, height=height)
        browser.screenshot(ROOT / "docs" / "report.png")
        browser.close()


if __name__ == "__main__":
    main()
