import socket

import pytest
from fake_github import FakeGitHub
from runner import Job
from tiny_captures import write_capture


@pytest.fixture
def github():
    server = FakeGitHub()
    yield server
    server.close()


@pytest.fixture
def shut():
    """The URL of a port that refuses connections. It is held, so no other test's server gets it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def job(github, tmp_path):
    """A job of a pull request into master, until the test gives it another event."""
    return Job(github, tmp_path)


@pytest.fixture
def old(tmp_path):
    return write_capture(tmp_path / "old.jsonl", {"scale": 1})


@pytest.fixture
def new(tmp_path):
    return write_capture(tmp_path / "new.jsonl", {"scale": 2})
