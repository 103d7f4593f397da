import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "github"))  # for its GitHub and its runner
pytest.register_assert_rewrite("sample_project", "action_player")


@pytest.fixture
def empty_project(tmp_path):
    from sample_project import SampleProject  # only once the path is set

    made = SampleProject(tmp_path)
    yield made
    made.github.close()


@pytest.fixture
def project(empty_project):
    empty_project.add_branches()
    return empty_project
