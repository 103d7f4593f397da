"""The mutation campaign: no single edit to a real capture passes, and no neutral one fails.

Every edit is a run of kreplay of its own. The quick slice edits tests/fixtures/recorded, and the
full campaign the corpus as well.
"""

import copy
import functools
import random
import shutil

import pytest
from oracle import right_kinds
from schedule_edits import NEUTRAL_EDITS, SCHEDULE_EDITS, edited, of_type, with_kernels

from support import captures
from support.mutations import KERNEL_MUTATORS, RECORDED, edit_spelling, read_records

SCHEDULES_IN_A_SAMPLE = 8
LAUNCHED_ONE_IN = 8
FROM_LAUNCHING = {"output", "edge", "broken", "unclear"}


def sizes(quick, full):
    absent = pytest.mark.skipif(not captures.CORPUS.is_dir(), reason="../shared/corpus is absent")
    whole = pytest.param(full, marks=[pytest.mark.full, absent])
    return pytest.mark.parametrize("count", [quick, whole])


@functools.cache
def real_captures(full):
    paths = sorted(captures.CORPUS.glob("*/base.jsonl")) if full else []
    return [read_records(path) for path in [RECORDED, *paths]]


class Campaign:
    def __init__(self, folder, what, full, counts):
        self.folder, self.full, self.counts = folder, full, counts
        self.rng = random.Random(f"{what} {full}")

    def sample(self):
        """Some schedules of a real capture, with their kernels."""
        records = self.rng.choice(real_captures(self.full))
        schedules = self.rng.sample(of_type(records, "schedule"), SCHEDULES_IN_A_SAMPLE)
        return with_kernels(schedules, records)

    def distinct(self, count, attempt):
        """Yields (a sample, an edit to it). `attempt` gives None where it finds no place."""
        seen = set()
        for _ in range(count * 5000):
            records = self.sample()
            if (edit := attempt(records)) and (key := hash(repr(edit))) not in seen:
                seen.add(key)
                yield records, edit
            if len(seen) == count:
                return
        pytest.fail(f"only {len(seen)} distinct edits were found")

    def diff(self, base, head, *further):
        shutil.rmtree(self.folder / "head", ignore_errors=True)
        sides = [captures.write(self.folder / n, c) for n, c in [("base", base), ("head", head)]]
        self.launches = self.counts.total() % LAUNCHED_ONE_IN == 1
        options = ["--launch", "changed" if self.launches else "none", "--launch-timeout", "5"]
        options += ["--device", captures.DEVICE, *further]
        return captures.run(self.folder, "diff", *sides, *options)

    def check_found(self, result, kinds, **fields):
        """Exactly one finding is about the edit, and only launching or its resources add others."""
        assert (result.status, result.report["verdict"]) == (1, "fail"), result.stderr
        findings = result.report["findings"]
        found = [finding for finding in findings if finding["kind"] in kinds]
        crossed = result.all("resources")
        others = {finding["kind"] for finding in findings if finding not in found + crossed}
        assert len(found) == 1 and found[0]["fails"], result.stdout
        assert fields.items() <= found[0].items(), result.stdout
        assert others <= (FROM_LAUNCHING if self.launches else set()), result.stdout
        if crossed:
            blamed = [("code", finding["head"]) for finding in crossed]
            assert blamed == [(found[0]["kind"], found[0]["head"])], result.stdout
        self.counts[found[0]["kind"]] += 1


@pytest.fixture
def campaign(request, tmp_path, what, tally):
    return Campaign(tmp_path, what, bool(request.node.get_closest_marker("full")), tally)


def replaced(records, old, *new):
    return [item for record in records for item in (new if record is old else [record])]


@sizes(3, 72)
@pytest.mark.parametrize("what", KERNEL_MUTATORS)
def test_an_edit_to_a_kernel_is_what_nvrtc_says_it_is(campaign, what, count):
    def attempt(records):
        return KERNEL_MUTATORS[what](campaign.rng.choice(of_type(records, "kernel")), campaign.rng)

    for records, (base, head) in campaign.distinct(count, attempt):
        (kernel,) = [record for record in records if record.get("id") == base["id"]]
        result = campaign.diff(replaced(records, kernel, base), replaced(records, kernel, head))
        campaign.check_found(result, right_kinds(base, head), base=base["id"], head=head["id"])
    assert "code" in campaign.counts or not campaign.full or what == "spelling"


@sizes(2, 72)
@pytest.mark.parametrize("what", ["among harmless edits"])
def test_neither_a_broad_harmless_change_nor_a_warm_cache_hides_an_edit(campaign, what, count):
    """Every kernel is respelled, which is what shortcuts are for. All runs share one cache."""
    rng, mutators = campaign.rng, [*KERNEL_MUTATORS.values()]

    def attempt(records):
        return rng.choice(mutators)(rng.choice(of_type(records, "kernel")), rng)

    def respelled(kernel):
        return kernel | {"source": edit_spelling(kernel["source"], rng) or kernel["source"]}

    for records, (base, head) in campaign.distinct(count, attempt):
        pairs = {kernel["id"]: (kernel, respelled(kernel)) for kernel in of_type(records, "kernel")}
        pairs[base["id"]] = base, respelled(head)
        sides = [
            [*side, *of_type(records, "schedule")] for side in zip(*pairs.values(), strict=True)
        ]
        result = campaign.diff(*sides, "--cache", "cache")
        rejected = [found for found in result.all("broken") if found["reason"] == "compile-error"]
        kinds = {f["head"]: f["kind"] for f in result.all("source") + result.all("code") + rejected}
        assert result.status == 1, result.stderr
        assert kinds.keys() == {key for key, (old, new) in pairs.items() if old != new}
        for key, kind in kinds.items():
            if kind != "source" or key == base["id"]:
                assert kind in right_kinds(*pairs[key]), result.stdout
        campaign.counts[kinds[base["id"]]] += 1


@sizes(4, 60)
@pytest.mark.parametrize("what", SCHEDULE_EDITS)
def test_an_edit_to_a_schedule_is_a_finding_there(campaign, what, count):
    def attempt(records):
        kernels = {kernel["id"]: kernel for kernel in of_type(records, "kernel")}
        return edited(
            campaign.rng.choice(of_type(records, "schedule")), what, kernels, campaign.rng
        )

    for records, head in campaign.distinct(count, attempt):
        (base,) = [item for item in of_type(records, "schedule") if item["name"] == head["name"]]
        others = replaced(of_type(records, "schedule"), base, head)
        result = campaign.diff(records, with_kernels(others, records))
        campaign.check_found(result, {"schedule"}, name=head["name"])


@sizes(4, 60)
@pytest.mark.parametrize("what", ["dropped schedule"])
def test_a_dropped_schedule_is_removed(campaign, what, count):
    def attempt(records):
        return campaign.rng.choice(of_type(records, "schedule"))

    for records, dropped in campaign.distinct(count, attempt):
        head = replaced(records, dropped)
        if campaign.rng.random() < 0.5:
            head = with_kernels(of_type(head, "schedule"), head)
        campaign.check_found(campaign.diff(records, head), {"removed"}, name=dropped["name"])


@sizes(5, 130)
@pytest.mark.parametrize("what", NEUTRAL_EDITS)
def test_a_neutral_edit_raises_nothing(campaign, what, count):
    def attempt(records):
        return NEUTRAL_EDITS[what](copy.deepcopy(records), campaign.rng)

    for records, head in campaign.distinct(count, attempt):
        result = campaign.diff(records, head)
        assert (result.status, result.kinds) == (0, []), result.stdout + result.stderr
        assert result.report["schedules"]["compared"] == SCHEDULES_IN_A_SAMPLE
        campaign.counts["passed"] += 1
