def pytest_terminal_summary(terminalreporter):
    """Prints what the sweeps counted; reports carry it here from xdist's workers."""
    reports = [report for group in terminalreporter.stats.values() for report in group]
    ends = [report for report in reports if getattr(report, "when", "") == "teardown"]
    for report in sorted(ends, key=lambda report: report.nodeid):
        for key, value in report.user_properties:
            if key == "counts":
                terminalreporter.write_line(f"trust: {value}")
