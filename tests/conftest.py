import itertools
import os

import pytest

from support import captures

pytest_plugins = ["instrumented.plugin"] if "KREPLAY_TEST_VARIANT" in os.environ else []


@pytest.fixture
def diff(tmp_path):
    """`kreplay diff` on two captures in any form that captures.write takes."""
    numbers = itertools.count()

    def compare(base, head, *options, env=None):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        sides = captures.write(folder / "base", base), captures.write(folder / "head", head)
        device = () if "--device" in options else ("--device", captures.DEVICE)
        return captures.run(folder, "diff", *sides, *device, *options, env=env)

    return compare
