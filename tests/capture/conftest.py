import itertools

import pytest

from support.recorder import Project


@pytest.fixture
def project(tmp_path):
    """A repository of its own, in which commands are captured."""
    return Project(tmp_path / "repository")


@pytest.fixture
def projects(tmp_path):
    """Makes further ones, each at another path."""
    numbers = itertools.count()
    return lambda: Project(tmp_path / f"checkout-{next(numbers)}")
