"""The fuzz targets take their seeds, and survive all that once made them fail."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import seeds

from support.cuda import BUILD, ROOT

HERE = Path(__file__).parent
TARGETS = sorted(path.stem for path in HERE.glob("targets/*.c"))
FINDINGS = sorted(f"{path.parent.name}/{path.name}" for path in HERE.glob("findings/*/*"))


def replay(target, *paths):
    """The paths of the inputs that it refused."""
    program = BUILD / "tests" / "fuzz" / target
    done = subprocess.run([program, *paths], capture_output=True, errors="replace", timeout=300)
    assert done.returncode == 0, done.stderr[-3000:]
    assert len(done.stdout.splitlines()) == len(paths) > 0
    return re.findall(r"^refused (.*)", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_are_valid_and_nothing_is_not(target, tmp_path):
    """A search from seeds that are refused at the door would find nothing, and prove nothing."""
    empty = tmp_path / "nothing"
    empty.write_text("==> a.jsonl\n{")
    assert replay(target, empty, *seeds.write(tmp_path, target)) == [str(empty)]


@pytest.mark.parametrize("finding", FINDINGS)
def test_a_finding_stays_mended(finding):
    replay(finding.split("/")[0], HERE / "findings" / finding)


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("clang"), reason="there is no clang")
def test_a_short_search_finds_nothing():
    command = ["make", "fuzz", "FUZZ_SECONDS=5", "FUZZ_OPTIONS=-seed=1"]
    done = subprocess.run(command, cwd=ROOT, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr[-5000:]
    assert re.findall(r"^(\w+): [1-9]\d* runs", done.stdout, re.MULTILINE) == TARGETS
