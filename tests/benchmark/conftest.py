import pytest
from bench_gate import Gate


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)
