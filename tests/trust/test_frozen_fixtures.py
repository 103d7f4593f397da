"""What an earlier kreplay stored stays as it was written, so that its readers are really tested."""

import hashlib

import pytest
from scenes import contents

from support.captures import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
DIGESTS = {
    "released-baseline": "ddf2fea0c7eed9c8c3a1625b2c2f99eae790858aa5ac11a2a57252b0c386ec6c",
    "released-benchmarks": "1102b6b8abcd4940c638f938cd612aa4c9862c72f68a699256ecdd8ea82bc141",
    "released-library": "eaf932259c191643f3551f8585984461398a6d9bc089c3176d797875d00d8ea6",
    "released-pointers": "4f4dc9cd6da0a5e61005450afec13279800f53b2303085ee439090dd2587b976",
    "released-tinygrad": "355c47273158a924e028aedec2a2a2f0f68bead0e9498e850dfc6d4d117360dd",
    "report-additions": "d3abbf517c0cd3fcb8e04350ee6295558bf56f59ccae7143e21fad24aa78dd94",
    "v1": "fa611ed40664e26cc3a04828c37e504088b05440d928af5ae87a9036867209e2",
    "v1-additions": "d684d4584a6ee82d9ec2570a7cbd91684166d7ac9ab13f393c8544bd9357392d",
}


def digest(folder):
    """Python may leave bytecode beside a fixture's program."""
    files = sorted(item for item in contents(folder).items() if "__pycache__" not in item[0])
    return hashlib.sha256(repr(files).encode()).hexdigest()


@pytest.mark.parametrize("name", DIGESTS)
def test_a_frozen_fixture_is_unchanged(name):
    assert digest(FIXTURES / name) == DIGESTS[name]


def test_every_fixture_is_frozen_but_the_one_that_is_recorded_again():
    assert {path.name for path in FIXTURES.iterdir()} == {*DIGESTS, "recorded"}
