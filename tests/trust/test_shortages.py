"""Disks that are full, read-only or noexec, missing descriptors and system calls, closed output."""

import functools
import json
import os
import resource

import machine
import pytest
from scenes import SCENES, Cached, Capture, Diff, PullRequest, Push, Regenerate, contents

from support.captures import KREPLAY, write

NEED_NO_TEMPDIR = Push, Regenerate
every_scene = pytest.mark.parametrize("scene", SCENES, indirect=True)
depths = pytest.mark.parametrize("below", [0, pytest.param(24, marks=pytest.mark.full)])


def approach(works, below, least=0, ample=4096):
    """Finds the least amount that works, and then tries so many more below it."""
    tried = {}

    def attempt(amount):
        if amount not in tried:
            tried[amount] = works(amount)
        return tried[amount]

    low, high = least - 1, least
    while not attempt(high):
        assert high < ample, "no amount was enough"
        low, high = high, high * 4 + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if attempt(middle) else (middle, high)
    for amount in [*range(least, high)[:below], *range(least, high)[::-1][:below]]:
        attempt(amount)


def judge(scene, ending, cause, tally):
    if ending.status != scene.status:
        assert ending.status == 2 and cause in ending.stderr, ending
    tally["right verdict" if ending.status == scene.status else "exit 2"] += 1
    return ending.status == scene.status


@depths
@pytest.mark.parametrize("what", ["pages", "files"])
@pytest.mark.parametrize("place", ["tmp", "out"])
@every_scene
def test_a_disk_that_fills_at_any_point(scene, place, what, below, tally):
    disk = scene.mount(place)

    def works(room):
        scene.reset()
        disk.leave(room, what)
        return judge(scene, scene.run(), "No space left on device", tally)

    approach(works, below)
    assert tally["exit 2"] or (place == "tmp" and isinstance(scene, NEED_NO_TEMPDIR))


@pytest.mark.parametrize("place", ["tmp", "out"])
@every_scene
def test_a_read_only_disk(scene, place, tally):
    disk = scene.mount(place)
    scene.reset()
    disk.remount("ro")
    worked = judge(scene, scene.run(), "Read-only file system", tally)
    assert worked == (place == "tmp" and isinstance(scene, NEED_NO_TEMPDIR))


@depths
@pytest.mark.parametrize("what", ["pages", "files"])
@pytest.mark.parametrize("scene", [Cached], indirect=True)
def test_a_cache_whose_disk_fills_is_a_warning(scene, what, below, tally):
    disk = scene.mount("cache")

    def holds_all(room):
        scene.reset()
        disk.leave(room, what)
        ending = scene.run()
        whole = contents(disk.view).keys() == scene.entries.keys()
        assert ending.status == 1, ending
        assert ending.stderr.count("No space left on device") == (not whole), ending
        tally["right verdict"] += 1
        return whole

    assert not holds_all(0)
    approach(holds_all, below, least=1)


@pytest.mark.parametrize("scene", [Cached], indirect=True)
def test_a_read_only_cache_is_still_read(scene):
    disk = scene.mount("cache")
    compiled = []
    for entries in {}, scene.entries:
        scene.reset()
        write(disk.view, entries)
        disk.remount("ro")
        ending = scene.run()
        assert ending.status == 1, ending
        assert ending.stderr.count("Read-only file system") == (not entries), ending
        compiled.append(json.loads((scene.view("out") / "report.json").read_text())["compiled"])
    assert compiled[1] == 1 < compiled[0], "only the kernel that fails is compiled again"


@pytest.mark.parametrize(
    "scene, noexec, memfd, works",
    [
        (Diff, True, True, True),
        (Diff, False, False, True),
        (Diff, True, False, False),
        (Capture, False, False, True),
        (Capture, True, True, False),
        (PullRequest, True, False, True),
    ],
    indirect=["scene"],
)
def test_a_noexec_tempdir_and_no_memfd(scene, noexec, memfd, works, tally):
    disk = noexec and scene.mount("tmp")
    scene.reset()
    if disk:
        disk.remount("noexec")
    ending = scene.run(prepare=None if memfd else machine.without("memfd_create"))
    assert judge(scene, ending, "TMPDIR", tally) == works


@depths
@pytest.mark.parametrize("scene", [*SCENES, Cached], indirect=True)
def test_few_file_descriptors(scene, below, tally):
    def works(limit):
        scene.reset()
        ending = scene.run(prepare=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, [limit] * 2))
        # The user's own command may be the one that finds too few.
        if ending.status in (1, 127) and isinstance(scene, Capture | Regenerate):
            return False
        return judge(scene, ending, "Too many open files", tally)

    approach(works, below, least=4)
    assert tally["exit 2"]


@pytest.mark.parametrize("how", ["closed", "closed pipe", "full"])
@every_scene
def test_standard_output_that_takes_nothing(scene, how):
    reader, writer = os.pipe()
    os.close(reader)
    scene.reset()
    with open("/dev/full", "w") as full, open(writer, "w") as pipe:
        faults = {"closed": {"prepare": lambda: os.close(1)}, "closed pipe": {"stdout": pipe}}
        ending = scene.run(**faults.get(how, {"stdout": full}))
    if isinstance(scene, Capture):  # which prints nothing there
        assert ending.status == 0
    else:
        assert ending.status == (scene.status or 2) and "standard output" in ending.stderr, ending


@pytest.mark.parametrize("scene", [Diff, PullRequest], indirect=True)
def test_no_standard_streams_at_all(scene):
    scene.reset()
    assert scene.run(prepare=lambda: os.closerange(0, 3)).status == 1


@pytest.mark.parametrize("scene", [Diff], indirect=True)
@pytest.mark.parametrize("linked", [False, True])
def test_a_report_that_cannot_be_written_leaves_neither_a_part_nor_an_earlier_one(scene, linked):
    earlier, report = scene.folder / "earlier.json", scene.folder / "out" / "report.json"
    earlier.write_text('{"verdict": "pass"}')
    report.symlink_to(earlier) if linked else earlier.rename(report)
    command = [KREPLAY, "diff", "head.jsonl", "head.jsonl", "--json", report]
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (200, 200))
    ending = machine.run(command, scene.env, scene.folder / "workspace", limit)
    assert ending.status == 2 and "report.json: cannot write" in ending.stderr
    assert contents(scene.folder / "out") == ({"report.json": b""} if linked else {})
