"""The real action.yml under act, which reaches outside when it starts and so gets no network."""

import json
import os
import shutil
import subprocess

import pytest
from fake_github import REPOSITORY, TOKEN, FakeGitHub
from namespaces import run_without_network
from runner import KREPLAY, PULL_NUMBER, ROOT, Job
from tiny_captures import write_capture

from support.recorder import one_launch_command

ACT = os.environ.get("KREPLAY_ACT") or shutil.which("act")

WORKFLOW = """
name: ci
on: [push, pull_request]
permissions: { contents: read, actions: read }
jobs:
  kernels:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: replay
        uses: org/kreplay-action@v1
        with: { capture: out, device: cpu }
      - if: always()
        env: { VERDICT: "${{ steps.replay.outputs.verdict }}" }
        run: echo "$VERDICT" >"$UPLOADS/verdict"
"""

UPLOAD_STUB = """
name: upload
inputs: { name: {}, path: {}, if-no-files-found: {}, include-hidden-files: {}, overwrite: {} }
runs:
  using: composite
  steps:
    - shell: bash
      env: { NAME: "${{ inputs.name }}", PATHS: "${{ inputs.path }}" }
      run: cp -r "$(head -n 1 <<<"$PATHS")" "$UPLOADS/$NAME"
"""

CACHE_STUB = """
name: cache
inputs: { path: {}, key: {}, restore-keys: {} }
outputs: { cache-primary-key: { value: "${{ inputs.key }}" } }
runs:
  using: composite
  steps:
    - shell: bash
      env: { FOLDER: "${{ inputs.path }}", KEY: "${{ inputs.key }}" }
      run: %s
"""
RESTORE = 'test ! -d "$STORED" || cp -rT "$STORED" "$FOLDER"'
SAVE = 'test -n "$KEY" && cp -rT "$FOLDER" "$STORED" && rm -r "$FOLDER"'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def prepare(job):
    write(job.workspace / ".github" / "workflows" / "ci.yml", WORKFLOW)
    write(job.folder / "stub" / "action.yml", UPLOAD_STUB)
    write(job.folder / "cache" / "restore" / "action.yml", CACHE_STUB % RESTORE)
    write(job.folder / "cache" / "save" / "action.yml", CACHE_STUB % SAVE)
    (job.workspace / "out").mkdir()
    shutil.copytree(ROOT / "scripts", job.folder / "action" / "scripts")
    for name in ("action.yml", "entrypoint.sh"):
        shutil.copy(ROOT / name, job.folder / "action")
    git = ["git", "-C", job.workspace, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q", "-b", "master"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)


def act(job, value):
    """Returns act's exit status, the action's verdict and the folder of uploaded artifacts."""
    status, uploads = run_act(job, value)
    return status, (uploads / "verdict").read_text().strip(), uploads


def run_act(job, value):
    write_capture(job.workspace / "out" / "kernels.jsonl", {"scale": value}, language="cuda")
    uploads = job.folder / "uploads"
    shutil.rmtree(uploads, ignore_errors=True)
    uploads.mkdir()
    passed = {
        "GITHUB_API_URL": job.github.api.url,
        "GITHUB_REPOSITORY": REPOSITORY,
        "KREPLAY_BINARY": KREPLAY,
        "KREPLAY_NVRTC": os.environ.get("KREPLAY_NVRTC", ""),
        "UPLOADS": uploads,
        "STORED": job.folder / "stored",
    }
    command = [
        *(ACT, job.env["GITHUB_EVENT_NAME"], "-e", job.env["GITHUB_EVENT_PATH"]),
        *("-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server"),
        *("-s", f"GITHUB_TOKEN={TOKEN}"),
        f"--local-repository=actions/upload-artifact@v7={job.folder}/stub",
        f"--local-repository=actions/cache@v5={job.folder}/cache",
        f"--local-repository=org/kreplay-action@v1={job.folder}/action",
        *(f"--env={name}={setting}" for name, setting in passed.items()),
    ]
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(job.folder / "temp"),
        "ACT_DISABLE_VERSION_CHECK": "1",
        "DOCKER_HOST": "unix:///nonexistent.sock",
    }
    status = subprocess.run(command, cwd=job.workspace, env=env, timeout=300).returncode
    return status, uploads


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
    """As it stands, but for the runner's labels, the device and the command."""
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
