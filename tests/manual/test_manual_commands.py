"""Every command in a shell block or a code span is run as it is written."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from pages import PIECES, Piece, distinct, pieces
from sample_project import OLD

from support import captures
from support.captures import KREPLAY, ROOT

OF_THIS_REPOSITORY = r"(make( |$)|\.ci/run|(python3? )?tests/perf/\S+\.py)"
OF_A_PROJECT = r"(\w+=\S+ )*(kreplay |examples/\S+ )"
COMPARISON = r"(kreplay (diff|merge|ci)|\S+/compare\.sh) (?!--help)"

BLOCKS = [block for block in pieces("sh") if not re.match(OF_THIS_REPOSITORY, block.text)]
NAMES = distinct(pieces("span", r"kreplay (?!doctor)\w+$"))
SPANS = [span for span in pieces("span", OF_A_PROJECT) if span.text not in {n.text for n in NAMES}]


def lines_of(block):
    lines = [re.sub(r"(^|\s+)#.*", "", line) for line in block.text.replace("\\\n", "").split("\n")]
    return list(filter(None, lines))


def test_no_block_is_of_a_kind_that_nothing_checks():
    checked = {"sh", "yaml", "json", "span", "link", "heading"}
    assert {piece.kind for piece in PIECES} <= checked | {"text", "python", "c", "csv"}


@pytest.mark.parametrize("example", distinct(BLOCKS + SPANS), ids=str)
def test_an_example_in_the_sample_project(project, example):
    """Each line succeeds, or is a comparison that gives findings. The last comparison must."""
    lines = lines_of(example)
    if "tinygrad" in example.text and sys.version_info < (3, 11):
        pytest.skip("tinygrad needs Python 3.11")
    project.switch("main" if "my-branch" in example.text else "my-branch")
    project.add_captures(but=re.findall(r"-o ([\w/]*\w)", example.text))
    project.github.add_run(captures.write(project.job.folder / "uploaded", OLD))
    project.github.add_pull(123, "Tune", ["Tune a kernel"])

    script = "".join(f'{line}\necho $? >>"$0"\n' for line in lines)
    env = project.job.env if "kreplay ci " in example.text else project.env
    if example.kind == "span":  # as in a shell that is logged in to GitHub
        env = env | {"GITHUB_TOKEN": project.job.env["GITHUB_TOKEN"]}
    record = project.job.folder / "statuses"
    command = ["bash", "-u", "-o", "pipefail", "-c", script, record]
    done = subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True)

    said = done.stdout + done.stderr
    statuses = list(zip(lines, map(int, record.read_text().split()), strict=True))
    compared = [status for line, status in statuses if re.match(COMPARISON, line)]
    assert not [line for line, status in statuses if status and not re.match(COMPARISON, line)], (
        said
    )
    assert set(compared) <= {0, 1} and compared[-1:] in ([], [1]), said
    assert said and "kreplay error" not in said, said


@pytest.mark.parametrize("name", NAMES, ids=str)
def test_a_command_that_is_only_named_exists(name):
    usage = subprocess.check_output([KREPLAY, name.text.split()[1], "--help"], text=True)
    assert usage.startswith(f"usage: {name.text} ")


def own_commands():
    found = pieces("span", OF_THIS_REPOSITORY)
    for block in pieces("sh", OF_THIS_REPOSITORY):
        found += [Piece("sh", line, block.page, block.line) for line in lines_of(block)]
    return distinct(found)


def in_the_repository(command, folder, **env):
    """On the binary that is being tested. A nested make must not join the one that runs this."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    kept["PATH"] = f"{os.path.dirname(sys.executable)}:{kept['PATH']}"
    env |= {"DESTDIR": str(folder), "KREPLAY": KREPLAY}
    make = shlex.join(["make", f"KREPLAY_BIN={KREPLAY}", f"--assume-old={KREPLAY}"])
    command = ["bash", "-c", re.sub(r"^make\b", make, command)]
    return subprocess.run(command, cwd=ROOT, env=kept | env, capture_output=True, text=True)


@pytest.mark.parametrize("command", own_commands(), ids=lambda piece: piece.text)
def test_a_command_of_this_repository(command, tmp_path):
    """Those that run this suite, the linters or a benchmark are only asked whether they exist.
    So is `make dist`, which is slow, and which tests/github/test_release.py runs."""
    if re.fullmatch("make( demo| install)?", command.text):
        done = in_the_repository(command.text, tmp_path)
        assert done.returncode == 0, done.stderr
    elif command.text.startswith("make"):
        done = in_the_repository(command.text.split(" && ")[0] + " --question", tmp_path)
        assert done.returncode in (0, 1) and not done.stderr, done.stderr
    elif "tests/perf/" in command.text:
        done = in_the_repository(command.text + " --help", tmp_path)
        assert done.returncode == 0 and "usage:" in done.stdout, done.stderr
    else:
        assert os.access(ROOT / command.text, os.X_OK)
