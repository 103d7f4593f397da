"""Runs the real action.yml under act, in a network namespace that has only loopback."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from fake_github import REPOSITORY, TOKEN
from runner import KREPLAY, ROOT
from tiny_captures import write_capture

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
inputs:
  { name: {}, path: {}, if-no-files-found: {}, overwrite: {}, retention-days: {},
    compression-level: {} }
runs:
  using: composite
  steps:
    - shell: bash
      env: { NAME: "${{ inputs.name }}", FROM: "${{ inputs.path }}" }
      run: mkdir "$UPLOADS/$NAME" && find "$FROM" -type f -exec cp -t "$UPLOADS/$NAME" {} +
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
      run: |
        %s
"""
RESTORE = '[[ ! -d $STORED || $KEY != kreplay/* ]] || cp -rT "$STORED" "$FOLDER"'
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


def local_repositories(job):
    """A stand-in for each action, at whatever ref the workflow and action.yml name it."""
    folders = {"actions/upload-artifact": "stub", "actions/cache": "cache"}
    folders["org/kreplay-action"] = "action"
    files = ROOT / "action.yml", job.workspace / ".github" / "workflows" / "ci.yml"
    used = re.findall(r"uses: ([\w-]+/[\w-]+)\S*@(\S+)", "".join(map(Path.read_text, files)))
    return [
        f"--local-repository={name}@{ref}={job.folder / folders[name]}"
        for name, ref in set(used)
        if name in folders
    ]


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
        *local_repositories(job),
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
