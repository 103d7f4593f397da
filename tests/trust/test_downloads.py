"""The baseline's download, cut at any byte."""

import pytest
from fake_github import Reply
from scenes import Fetch, PullRequest

on_github = pytest.mark.parametrize("scene", [PullRequest, Fetch], indirect=True)
depths = pytest.mark.parametrize("step", [97, pytest.param(1, marks=pytest.mark.full)])


def whole(scene):
    return scene.github.contents[scene.artifact["id"]]


def download_once(scene):
    """The budget leaves no time to wait for another try, and on a busy machine none for a first."""
    scene.github.storage_requests.clear()
    for _ in range(30):
        scene.reset()
        ending = scene.run("--time-budget", "1")
        assert ending.status == 2, ending
        if scene.github.storage_requests:
            return ending
    pytest.fail(f"the download never started: {ending}")


@depths
@pytest.mark.parametrize("scene", [PullRequest], indirect=True)
def test_a_connection_that_always_drops(scene, step, tally):
    for size in range(0, len(whole(scene)), step):
        scene.github.faults.clear()
        scene.github.fail("/storage/", Reply(200, whole(scene), cut_after=size))
        ending = download_once(scene)
        assert ending.status == 2 and "could not be fetched" in ending.stderr, ending
        tally["exit 2"] += 1


@on_github
def test_a_connection_that_drops_once(scene):
    longer = whole(scene) * 3  # so that the second try must not keep the end of the first
    scene.github.fail("/storage/", Reply(200, longer, cut_after=len(longer) - 1), times=1)
    scene.reset()
    assert scene.run().status == scene.status and len(scene.github.storage_requests) == 2


@depths
@pytest.mark.parametrize("scene", [PullRequest], indirect=True)
def test_a_cut_that_neither_http_nor_a_digest_shows(scene, step, tally):
    """Older servers state no digest, and a proxy may pass on a part as if it were the whole."""
    scene.artifact["digest"] = None
    for size in range(0, len(whole(scene)), step):
        scene.github.faults.clear()
        scene.github.fail("/storage/", Reply(200, whole(scene)[:size]))
        scene.reset()
        ending = scene.run()
        assert ending.status == 1 or "artifact 'kreplay'" in ending.stderr, ending
        tally[f"exit {ending.status}"] += 1


@on_github
def test_a_cut_that_only_the_digest_shows(scene):
    scene.github.fail("/storage/", Reply(200, scene.files["a.jsonl"].encode()))
    scene.reset()
    ending = scene.run()
    assert ending.status == 2 and "digest" in ending.stderr
