"""The baseline's download, cut at any byte."""

import pytest
from fake_github import Reply
from scenes import Fetch, PullRequest

on_github = pytest.mark.parametrize("scene", [PullRequest, Fetch], indirect=True)
depths = pytest.mark.parametrize("step", [97, pytest.param(1, marks=pytest.mark.full)])


def whole(scene):
    return scene.github.contents[scene.artifact["id"]]


@depths
@pytest.mark.parametrize("scene", [PullRequest], indirect=True)
def test_a_connection_that_always_drops(scene, step, tally):
    for size in range(0, len(whole(scene)), step):
        scene.github.faults.clear()
        scene.github.fail("/storage/", Reply(200, whole(scene), {"Retry-After": 200}, size))
        scene.reset()
        ending = scene.run("--time-budget", "100")  # no time to wait for another try
        assert ending.status == 2 and "could not be fetched" in ending.stderr, ending
        tally["exit 2"] += 1
    assert len(scene.github.storage_requests) == tally["exit 2"]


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
