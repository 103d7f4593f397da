"""The real action.yml under act, which reaches outside when it starts and so gets no network."""

import json
import re

import pytest
from act_runner import (
    ACT,
    WORKFLOW,
    act,
    prepare,
    run_act,
    write,
)
from fake_github import FakeGitHub
from namespaces import run_without_network
from runner import PULL_NUMBER, ROOT, Job
from tiny_captures import write_capture

from support.recorder import one_launch_command


def compiled(uploads):
    return json.loads((uploads / "kreplay-report" / "report.json").read_text())["compiled"]


def play_a_repositorys_life(folder):
    github = FakeGitHub()
    job = Job(github, folder)
    prepare(job)

    def expect(value, status, verdict):
        *result, uploads = act(job, value)
        assert result == [status, verdict]
        report = json.loads((uploads / "kreplay-report" / "report.json").read_text())
        assert report["verdict"] == verdict
        assert (uploads / "kreplay").exists() == (verdict == "baseline")
        return uploads

    expect(1, 0, "skipped")
    job.push("refs/heads/master")
    github.add_run(expect(1, 0, "baseline") / "kreplay")
    job.pull_request()
    expect(1, 0, "pass")
    assert not (folder / "stored").exists()
    assert compiled(expect(2, 1, "fail")) == 2
    job.pull_request("Double it [run_process_replay]")
    assert compiled(expect(2, 0, "accepted")) == 0
    github.close()


@pytest.mark.full
@pytest.mark.skipif(not ACT, reason="needs act, or micromamba to install it")
def test_no_baseline_then_upload_then_a_clean_a_changed_and_an_accepted_pull_request(tmp_path):
    run_without_network(play_a_repositorys_life, tmp_path)


RUN_WORKFLOW = WORKFLOW.replace(
    """      - id: replay
""",
    """      - id: install
        uses: org/kreplay-action@v1
        with: { mode: install }
      - env: { BINARY: "${{ steps.install.outputs.path }}" }
        run: '"$BINARY" --version >"$UPLOADS/version"'
      - id: replay
""",
).replace("capture: out,", "run: bash tests.sh,")


def play_the_run_input(folder):
    github = FakeGitHub()
    job = Job(github, folder)
    prepare(job)
    write(job.workspace / ".github" / "workflows" / "ci.yml", RUN_WORKFLOW)

    def play(value, then="true"):
        write(job.workspace / "tests.sh", f"{one_launch_command(value)} && {then}")
        return act(job, value)

    job.push("refs/heads/master")
    status, verdict, uploads = play(1, then="false")
    assert status == 1 and verdict != "baseline" and not (uploads / "kreplay").exists()
    assert (uploads / "kreplay-report").exists()
    status, verdict, uploads = play(1)
    assert (status, verdict) == (0, "baseline")
    assert (uploads / "version").read_text().startswith("kreplay ")
    github.add_run(uploads / "kreplay")
    job.pull_request()
    assert play(1)[:2] == (0, "pass")
    assert play(2)[:2] == (1, "fail")
    github.close()


@pytest.mark.full
@pytest.mark.skipif(not ACT, reason="needs act, or micromamba to install it")
def test_install_then_run_with_a_failing_a_clean_and_a_changed_command(tmp_path):
    run_without_network(play_the_run_input, tmp_path)


def play_the_example_for_comments(folder):
    """As it stands, but for the runner's labels, the device, the command and its Python."""
    github = FakeGitHub()
    job = Job(github, folder)
    prepare(job)
    text = (ROOT / "examples" / "workflows" / "ok-to-test.yml").read_text()
    for was, now in [
        ("[self-hosted, linux]", "ubuntu-latest"),
        ("device: gpu", "device: cpu"),
        ("run: pytest tests/", "capture: out"),
        ("kernels.yml", "ci.yml"),
        ("ref: ${{ needs.gate.outputs.sha }}", ""),  # act copies the checkout only without a ref
    ]:
        assert was in text
        text = text.replace(was, now)
    python = r" +- uses: actions/setup-python.*?- run: pip install.*?\n"
    text, count = re.subn(python, "", text, flags=re.DOTALL)
    assert count == 1
    write(job.workspace / ".github" / "workflows" / "ci.yml", text)
    head = job.git("rev-parse", "HEAD")
    github.add_pull(PULL_NUMBER, "Tune", ["Tune"], fork=True, head=head)
    github.add_run(write_capture(folder / "base.jsonl", {"scale": 1}, language="cuda"))
    github.permissions["maintainer"] = "write"

    def play(body, value):
        job.comment(body)
        github.statuses.clear()
        return run_act(job, value)[0], [status["state"] for status in github.statuses]

    assert play(f"/ok to test {head[:7]}", 1) == (0, [])
    assert play(f"/ok to test {head}", 1) == (0, ["pending", "success"])
    assert play(f"/ok to test {head}", 2) == (1, ["pending", "failure"])
    github.close()


@pytest.mark.full
@pytest.mark.skipif(not ACT, reason="needs act, or micromamba to install it")
def test_the_example_for_comments_refuses_passes_and_fails(tmp_path):
    run_without_network(play_the_example_for_comments, tmp_path)
