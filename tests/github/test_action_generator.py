"""The action's `generator` input: fetch with the token, regenerate without it, then compare."""

import json
import shlex
import sys

import pytest
from act_runner import ACT, WORKFLOW, act, prepare, write
from action_player import STEPS, run_action, run_step
from fake_github import TOKEN, FakeGitHub
from namespaces import run_without_network
from runner import Job

from support import captures

GENERATOR = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    source = request["input"].replace("+ 1", sys.argv[1])
    print(json.dumps(request | {"source": source}), flush=True)
"""


def generator(addition="+ 1"):
    return shlex.join([sys.executable, "-c", GENERATOR, addition])


def recorded(path):
    records = captures.single()
    records[0]["input"] = records[0]["source"]
    return captures.write(path, {"kernels.jsonl": records})


def play(job, command, **inputs):
    """The main step, after the two before it."""
    inputs |= {"generator": command, "device": "cpu"}
    fetch = run_step(job, STEPS["fetch"], inputs)
    assert fetch.status == 0, fetch
    if fetch.outputs.get("found") == "true":
        regenerate = run_step(job, STEPS["regenerate"], inputs, fetched=fetch.outputs)
        assert regenerate.status == 0, regenerate
    return run_action(job, inputs, fetched=fetch.outputs)


@pytest.fixture
def baseline(github, tmp_path):
    return github.add_run(recorded(tmp_path / "base"))


def test_a_pull_request_needs_only_the_generator_which_has_no_token(baseline, job):
    step = play(job, f"env >seen; cat /proc/$PPID/environ >>seen; {generator()}")
    assert step.result == (0, "pass") and step.outputs["baseline-sha"] == baseline["head_sha"]
    assert TOKEN not in (job.workspace / "seen").read_text()
    assert "token" not in json.dumps(STEPS["regenerate"]).lower()
    changed = play(job, generator("* 2"), capture="only/on/baseline/runs")
    assert changed.result == (1, "fail") and "1 output" in changed.summary


@pytest.mark.parametrize(
    "command, inputs, result, words",
    [
        ("read line; exit 3", {}, (1, "fail"), "exited with status 3"),
        ("sleep 600", {"generator-timeout": "0.2"}, (1, "fail"), "had not answered"),
        ("no-such-generator", {}, (2, "error"), "empty"),
        ("true", {"max-changed": "many"}, (2, "error"), "not regenerated"),
    ],
)
def test_no_flag_accepts_a_generator_that_fails(baseline, job, command, inputs, result, words):
    job.pull_request("[run_process_replay]")
    step = play(job, command, **inputs)
    assert step.result == result and words in step.text("error"), step


def test_without_a_baseline_or_with_the_skip_flag_nothing_runs(github, job, tmp_path):
    assert play(job, "touch ran").result == (0, "skipped")
    github.add_run(recorded(tmp_path / "base"))
    job.pull_request("[skip_process_replay]")
    assert play(job, "touch ran").result == (0, "skipped")
    assert not (job.workspace / "ran").exists()


def test_a_baseline_run_needs_a_real_capture_with_inputs(baseline, job, tmp_path):
    job.push("refs/heads/master")
    step = play(job, generator())
    assert step.result == (2, "error") and "real capture" in step.log
    step = play(job, generator(), capture=captures.write(tmp_path / "bare", captures.single()))
    assert step.result == (2, "error") and "input" in step.log
    step = play(job, "touch ran", capture=recorded(tmp_path / "new"))
    assert step.result == (0, "baseline") and not (job.workspace / "ran").exists()


def test_a_regenerated_capture_cannot_become_a_baseline(baseline, job):
    play(job, generator())
    [regenerated] = (job.folder / "temp").glob("kreplay-baseline.*/regenerated")
    job.push("refs/heads/master")
    assert job.ci(regenerated).result == (2, "error")


def play_under_act(folder):
    github = FakeGitHub()
    job = Job(github, folder)
    prepare(job)
    inputs = "run: bash tests.sh, generator: bash generate.sh, capture: real, append: true,"
    workflow = WORKFLOW.replace("capture: out,", inputs)
    write(job.workspace / ".github" / "workflows" / "ci.yml", workflow)
    write(job.workspace / "tests.sh", 'touch "$UPLOADS/tested"')
    recorded(job.workspace / "real")

    def run(addition):
        write(job.workspace / "generate.sh", f'env >"$UPLOADS/env"; {generator(addition)}')
        return act(job, 1)

    job.push("refs/heads/master")
    status, verdict, uploads = run("+ 1")
    assert (status, verdict) == (0, "baseline") and (uploads / "tested").exists()
    github.add_run(uploads / "kreplay")
    job.pull_request()
    assert run("+ 1")[:2] == (0, "pass") and not (uploads / "tested").exists()
    assert TOKEN not in (uploads / "env").read_text()
    assert run("* 2")[:2] == (1, "fail")
    github.close()


@pytest.mark.full
@pytest.mark.skipif(not ACT, reason="needs act, or micromamba to install it")
def test_under_act_the_tests_run_only_for_the_baseline(tmp_path):
    run_without_network(play_under_act, tmp_path)
