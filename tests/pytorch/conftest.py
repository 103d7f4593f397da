import os
from pathlib import Path

import pytest


def python_of(variable):
    if not (Path(os.environ.get(variable, "absent")) / "bin" / "python").exists():
        pytest.skip(f"{variable} names no environment with PyTorch: make test-full")
    return Path(os.environ[variable]) / "bin" / "python"


@pytest.fixture(scope="session")
def torch_python():
    """An interpreter with the packages of requirements-torch.txt."""
    return python_of("KREPLAY_TORCH_VENV")


@pytest.fixture(scope="session")
def torch12_python():
    return python_of("KREPLAY_TORCH12_VENV")
