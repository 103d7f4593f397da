import sys
from collections import Counter
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "github"))  # for its GitHub and its runner
pytest.register_assert_rewrite("machine", "moments", "scenes", "oracle")


@pytest.fixture
def scene(request, tmp_path):
    """One of the class that the test is parametrised with."""
    made = request.param(tmp_path)
    yield made
    made.close()


@pytest.fixture
def tally(request):
    """How a test's runs ended. Those of the full tests are printed."""
    counts = Counter()
    yield counts
    if request.node.get_closest_marker("full"):
        listed = ", ".join(f"{count} {ending}" for ending, count in counts.most_common())
        request.node.user_properties.append(("tally", f"{request.node.name}: {listed}"))


def pytest_terminal_summary(terminalreporter):
    """Reports, unlike prints, reach here from xdist's workers."""
    reports = [report for group in terminalreporter.stats.values() for report in group]
    ends = [report for report in reports if getattr(report, "when", "") == "teardown"]
    for report in sorted(ends, key=lambda report: report.nodeid):
        for key, value in report.user_properties:
            if key == "tally":
                terminalreporter.write_line(value)
