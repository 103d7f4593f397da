"""tests/fixtures/report-additions holds what the JSON report and shards have gained since the first
release. Every later version must write those fields, and merge those shards.

base/ and head/ gave report.json and shards/. If a test here fails, mend the code.
"""

import json

from support import captures
from support.captures import only_on_cpu
from support.schema import check_schema, fields

FROZEN = captures.ROOT / "tests" / "fixtures" / "report-additions"
REPORT = json.loads((FROZEN / "report.json").read_text())
OF_A_FINDING = ["kind", "name", "fails", "reason", "inputs", "launches", "unexecuted", "narrowed"]
OF_A_FINDING += ["demangled", "signature", "template", "archs"]


def meaning(report):
    """All that no wording and no version of the compiler can change."""
    findings = report["findings"]

    def name(index):
        return findings[index]["kind"], findings[index]["name"]

    return {
        "findings": sorted(json.dumps([own.get(key) for key in OF_A_FINDING]) for own in findings),
        "entries": [entry["symbol"] for own in findings for entry in own.get("entries", [])],
        "tones": {key: answer["tone"] for key, answer in report["answers"].items()},
        "folded": [
            (name(group["example"]), name(report["groups"][group["follows"]]["example"]))
            for group in report["groups"]
            if "follows" in group
        ],
        "setbacks": [list(map(name, report["totals"][key])) for key in ("unexecuted", "narrowed")],
        "grew_most": list(map(name, report["device_code"]["grew_most"])),
        "largest_error": report["largest_error"]["schedule"],
    } | {key: report[key] for key in ("verdict", "results", "relaid", "hard_inputs")}


def check_same(report):
    check_schema(report)
    assert set(fields(REPORT)) <= set(fields(report))
    assert meaning(report) == meaning(REPORT)


def test_the_fixture_fits_the_schema():
    check_schema(REPORT)


@only_on_cpu
def test_the_report_keeps_its_newer_fields(diff):
    check_same(diff(FROZEN / "base", FROZEN / "head", "--skip-inputs", "denormals").report)


def test_shards_with_the_newer_fields_are_merged(tmp_path):
    check_same(captures.run(tmp_path, "merge", FROZEN / "shards").report)
