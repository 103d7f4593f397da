"""Loaded when the tests run against an instrumented build."""

import os
import re

import pytest

import support.cuda  # noqa: F401  (it notes the runtime's variables before they are removed)

VARIANT = os.environ["KREPLAY_TEST_VARIANT"]
DYNAMIC = "the sanitizers' runtime is a shared library"

# For each variant, patterns of the tests that cannot hold there, and why.
SKIPPED = {
    "sanitized": {
        r"test_static_binary\.py": DYNAMIC,
        r"test_the_hook_needs_only_the_c_library": DYNAMIC,
        r"test_a_program_built_with_a_sanitizer": "a process cannot have two runtimes",
        r"test_other_lookups_behave_as_without_the_hook": "the runtime takes over atoi",
        r"test_limits\.py": "the runtime needs terabytes of address space",
    },
    "coverage": {},
}


def pytest_collection_modifyitems(items):
    for item in items:
        for pattern, reason in SKIPPED[VARIANT].items():
            if re.search(pattern, item.nodeid):
                item.add_marker(pytest.mark.skip(reason=reason))


def pytest_collection_finish():
    """pytest has the runtime for the CPU device's sake. The tools that tests start need none."""
    for name in support.cuda.DEVICE_ENVIRONMENT:
        del os.environ[name]
