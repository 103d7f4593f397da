"""`make install`, `make dist`, and the action as a release delivers it, away from this checkout."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from action_player import MAIN_STEP, run_action, script
from fake_github import Reply, Server
from runner import KREPLAY, ROOT, Job

TARGET = f"linux-{platform.machine()}"
VERSION = subprocess.check_output([KREPLAY, "--version"], text=True).split()[1]
NOBODY = 65534


def sh(folder, *command):
    """A nested make must not join the one that runs the tests."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return subprocess.check_output(command, cwd=folder, env=env, text=True)


def make(*arguments):
    sh(ROOT, "make", f"KREPLAY_BIN={KREPLAY}", f"--assume-old={KREPLAY}", *arguments)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    make("dist", f"DIST={folder}")
    return folder


class Release:
    """The source tarball, committed, released, and cloned at its major tag."""

    def __init__(self, dist, folder):
        self.binary, self.downloads = (dist / f"kreplay-{TARGET}").read_bytes(), []
        self.server = Server(self.answer, None)
        sh(folder, "tar", "-xf", dist / f"kreplay-{VERSION}.tar.gz")
        self.origin, self.action = folder / f"kreplay-{VERSION}", folder / "the action"
        sh(self.origin, "git", "init", "-q")
        sh(self.origin, "git", "config", "user.name", "test")
        sh(self.origin, "git", "config", "user.email", "test@example.com")
        sh(self.origin, "git", "add", ".")
        sh(self.origin, "git", "commit", "-q", "-m", "Source")
        major = f"v{VERSION.split('.')[0]}"
        sh(self.origin, "git", "tag", major)
        sh(self.origin, "scripts/release.sh", dist, VERSION, f"{self.server.url}/v{VERSION}")
        sh(folder, "git", "clone", "-q", "-b", major, f"file://{self.origin}", self.action)
        script(folder / "bin" / "make", "exit 1")
        self.env = {"KREPLAY_BINARY": "", "RUNNER_TOOL_CACHE": str(folder / "tool cache")}
        self.env["PATH"] = f"{folder}/bin:{os.environ['PATH']}"

    def answer(self, request):
        self.downloads.append(request)
        found = self.binary and request.path == f"/v{VERSION}/kreplay-{TARGET}"
        return Reply(200, self.binary) if found else Reply(404)

    def run(self, job, capture):
        return run_action(job, {"capture": capture}, self.action, **self.env)


@pytest.fixture
def release(dist, tmp_path, github, old):
    github.add_run(old)
    made = Release(dist, tmp_path)
    yield made
    made.server.shutdown()
    made.server.server_close()


def test_the_installed_binary_runs_the_main_job(github, job, old, new, tmp_path):
    github.add_run(old)
    make("install", f"DESTDIR={tmp_path}/a b", "PREFIX=/opt", "FETCHED_NVRTC=")
    assert job.run([tmp_path / "a b/opt/bin/kreplay", "ci", "--capture", new]).result == (1, "fail")


def test_the_installed_manual_has_what_its_links_lead_to(tmp_path):
    make("install", f"PREFIX={tmp_path}", "FETCHED_NVRTC=")
    readme = tmp_path / "share/doc/kreplay/README.md"
    links = re.findall(r"\]\((?!https:)([^)#]+)", readme.read_text())
    assert links and [link for link in links if not (readme.parent / link).exists()] == []


def can_hide_the_toolkit():
    return subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode == 0


def without_a_toolkit(folder, *command):
    """Runs it with a new home folder, and with nothing in /usr/local or /opt."""
    hide = 'mount -t tmpfs none /usr/local && mount -t tmpfs none /opt && exec "$@"'
    return subprocess.run(
        ["unshare", "-rm", "sh", "-c", hide, "sh", *command],
        cwd=folder,
        env={"PATH": "/usr/bin:/bin", "HOME": str(folder)},
        capture_output=True,
        text=True,
    )


@pytest.mark.skipif(not can_hide_the_toolkit(), reason="no mount namespace")
def test_the_installed_binary_finds_the_nvrtc_that_make_fetched(tmp_path):
    library = tmp_path / "deps/cuda-13.0/nvidia/cu13/lib/libnvrtc.so.13"
    library.parent.mkdir(parents=True)
    library.touch()
    make("install", f"PREFIX={tmp_path}/usr", f"FETCHED_NVRTC={tmp_path}/deps/cuda-13.0")
    found = without_a_toolkit(tmp_path, "usr/bin/kreplay", "doctor", "--nvrtc-path").stdout
    assert found == f"{tmp_path}/usr/lib/kreplay/{library.relative_to(tmp_path / 'deps')}\n"


@pytest.mark.full
@pytest.mark.skipif(not can_hide_the_toolkit(), reason="no mount namespace")
def test_the_doctors_one_command_gets_nvrtc(tmp_path):
    before = without_a_toolkit(tmp_path, KREPLAY, "doctor")
    assert before.returncode == 2
    command = re.search(r"get it with: python3 (.*)", before.stdout)[1]
    sh(tmp_path, "sh", "-c", f"{sys.executable} {command.replace('~', str(tmp_path))}")
    after = without_a_toolkit(tmp_path, KREPLAY, "doctor")
    assert after.returncode == 0 and "limit    headers" not in after.stdout, after.stdout


def test_the_wheel_installs_the_binary_itself(github, job, old, new, dist, tmp_path):
    github.add_run(old)
    [wheel] = dist.glob(f"kreplay-{VERSION}-py3-none-manylinux_2_*_{platform.machine()}.whl")
    sh(tmp_path, sys.executable, "-m", "pip", "install", "--no-index", "--target=site", wheel)
    assert job.run([tmp_path / "site/bin/kreplay", "ci", "--capture", new]).result == (1, "fail")


@pytest.mark.full
@pytest.mark.skipif(not can_hide_the_toolkit(), reason="no mount namespace")
def test_the_wheels_extra_brings_all_that_the_demo_needs(dist, tmp_path):
    [wheel] = dist.glob("*.whl")
    sh(tmp_path, sys.executable, "-m", "venv", "venv")
    sh(tmp_path, "venv/bin/pip", "install", f"{wheel}[nvrtc]")
    sides = [shutil.copy(ROOT / f"examples/demo/{n}.jsonl", tmp_path) for n in ("before", "after")]
    done = without_a_toolkit(tmp_path, "venv/bin/kreplay", "diff", *sides, "--json=report.json")
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert done.returncode == 1 and {"output", "code", "source"} <= {f["kind"] for f in findings}


def test_the_version_names_the_libraries_as_their_packages_do():
    [line] = subprocess.check_output([KREPLAY, "--version"], text=True).splitlines()
    for name, package in {
        "OpenSSL": "libssl",
        "libarchive": "libarchive",
        "zstd": "libzstd",
    }.items():
        assert f" {name}/{sh(ROOT, 'pkg-config', '--modversion', package).strip()} " in line
    assert re.search(r"\(libcurl/\d.* cJSON/\d", line)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a checkout")
def test_the_source_tarball_has_every_tracked_file(dist):
    packed = sh(dist, "tar", "-tf", f"kreplay-{VERSION}.tar.gz").splitlines()
    tracked = set(sh(ROOT, "git", "ls-files").splitlines())
    assert tracked - {name.partition("/")[2] for name in packed} == set()


def test_the_tarball_runs_the_main_job_and_credits_its_libraries(github, job, old, new, dist):
    github.add_run(old)
    assert sh(dist, "sha256sum", "--check", "SHA256SUMS").count("OK") == 5
    sh(job.workspace, "tar", "-xf", dist / f"kreplay-{VERSION}-{TARGET}.tar.gz", "--strip=1")
    assert job.run(["./kreplay", "ci", "--capture", new]).result == (1, "fail")
    notices = (job.workspace / "THIRD-PARTY-NOTICES.txt").read_text()
    for library in ("curl", "cjson", "openssl", "libarchive", "c-ares", "zlib", "nettle", "glibc"):
        assert f"======== {library} " in notices


def test_a_release_is_downloaded_once_and_checked_each_time(job, release, old, new, tmp_path):
    assert release.run(job, new).result == (1, "fail")
    assert release.run(job, old).result == (0, "pass")
    [download] = release.downloads
    assert "authorization" not in download.headers
    [cached] = (tmp_path / "tool cache").rglob("kreplay-release")
    cached.write_text("#!/bin/true")
    assert release.run(job, new).result == (1, "fail")
    assert len(release.downloads) == 2


def test_a_releases_commit_has_no_workflow_that_a_jobs_token_could_not_push(release):
    assert not (release.action / ".github/workflows").exists()


@pytest.mark.parametrize("trouble", ["another file", "no file", "changed source"])
def test_any_doubt_about_the_download_falls_back_to_building(job, release, old, trouble):
    if trouble == "changed source":
        (release.action / "src" / "patch.c").write_text("")
    else:
        release.binary = b"#!/bin/true" if trouble == "another file" else None
    step = release.run(job, old)
    assert step.result == (2, "error") and "Building kreplay from source" in step.log


def test_a_version_is_released_once(release, dist):
    tags = sh(release.origin, "git", "show-ref", "--tags")
    command = ["scripts/release.sh", dist, VERSION, "elsewhere"]
    again = subprocess.run(command, cwd=release.origin, capture_output=True, text=True)
    assert (again.returncode, again.stderr) == (1, f"release.sh: {VERSION} is released already\n")
    assert (
        f"refs/tags/v{VERSION}" in tags and sh(release.origin, "git", "show-ref", "--tags") == tags
    )
    assert "elsewhere" not in (release.origin / "release.txt").read_text()


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run without root")
def test_a_user_who_can_write_neither_the_action_nor_the_tool_cache(github, release, new):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = Job(github, folder)
        for file in ("output", "summary"):
            (folder / file).touch()
        sh(folder, "chown", "-R", f"{NOBODY}", ".")
        shutil.copytree(release.action, folder / "the action")
        env = {
            "GITHUB_ACTION_PATH": f"{folder}/the action",
            "RUNNER_TOOL_CACHE": f"{folder}/the action",
        }
        env["KREPLAY_OPTION_CAPTURE"] = shutil.copy(new, folder)
        env["KREPLAY_OPTION_NVRTC"] = "not needed for Metal"
        drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        step = job.run([*drop, "bash", "-c", MAIN_STEP["run"]], env)
        assert step.result == (1, "fail"), step


@pytest.mark.full
def test_the_source_tarball_builds_and_runs_the_main_job(github, job, old, new, dist, tmp_path):
    github.add_run(old)
    sh(tmp_path, "tar", "-xf", dist / f"kreplay-{VERSION}.tar.gz")
    job.env = dict(os.environ) | job.env
    step = run_action(job, {"capture": new}, tmp_path / f"kreplay-{VERSION}", KREPLAY_BINARY="")
    assert step.result == (1, "fail") and "Building" in step.log, step


EXAMPLES = sorted((ROOT / "examples").rglob("*.yml"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_example_gives_only_inputs_that_the_action_has(path):
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    jobs = yaml.safe_load(path.read_text())["jobs"].values()
    steps = [step for job in jobs for step in job["steps"] if "kreplay" in step.get("uses", "")]
    assert steps and all(set(step["with"]) <= set(inputs) for step in steps)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_example_is_complete_on_a_hosted_runner(path):
    """That has no pytest, and its own Python refuses to install anything."""
    workflow = yaml.safe_load(path.read_text())
    for job in workflow["jobs"].values():
        allowed, earlier = job.get("permissions", workflow["permissions"]), ""
        for step in job["steps"]:
            inputs, action = step.get("with", {}), step.get("uses", "")
            command = step.get("run") or inputs.get("run", "")
            assert "checkout" not in action or inputs["persist-credentials"] is False
            assert not command.startswith("pip ") or "setup-python" in earlier
            assert not command.startswith("pytest") or re.search("pip install .*pytest", earlier)
            if "kreplay" in action and "mode" not in inputs:
                assert {"contents", "actions", "pull-requests"} <= allowed.keys()
            earlier += f"{action} {command}\n"


def test_the_comments_workflow_keeps_checked_out_code_from_every_write_token():
    text = (ROOT / "examples/workflows/ok-to-test.yml").read_text()
    workflow = yaml.safe_load(text)
    assert workflow["permissions"] == {} and "secrets." not in text
    for job in workflow["jobs"].values():
        if "write" in job["permissions"].values():
            assert [step["with"]["mode"] for step in job["steps"]] in (["gate"], ["status"])
        assert "cache" not in str(job)
