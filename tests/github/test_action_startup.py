"""What the action installs, when it does, and which runs may keep that in GitHub's cache."""

import os
import shutil
from pathlib import Path

import pytest
from action_cache import Cache
from action_player import Run, run_action, script
from runner import KREPLAY, ROOT
from tiny_captures import write_capture

from support import builds
from support.captures import write
from support.cuda import toolkit

ACTION = "org/kreplay-action@v1"


class Runner:
    """A hosted runner, which forgets everything between jobs. Its pip links to this machine's
    NVRTC, and its make copies the binary under test; both say that they ran."""

    def __init__(self, github, job, folder):
        self.job, self.folder, self.cache = job, folder, Cache(folder / "github cache")
        self.pip(f'mkdir -p "$2/nvidia" && ln -s "{toolkit()[0].parent.parent}" "$2/nvidia/cu13"')
        script(
            folder / "bin" / "make",
            f'echo make >>"{folder}/calls"; install -D "{KREPLAY}" "$2/build/kreplay"',
        )
        job.env["PATH"] = f"{folder}/bin:{os.environ['PATH']}"
        job.env["RUNNER_TOOL_CACHE"] = str(folder / "tool cache")
        github.add_run(self.capture(1))

    def pip(self, then):
        script(
            self.folder / "bin" / "python3",
            f"""[[ $3 == install ]] || exit 0
            echo "pip $* token=$GITHUB_TOKEN in $PWD" >>"{self.folder}/calls"
            while [[ $1 != --target ]]; do shift; done
            {then}""",
        )

    def capture(self, value):
        return write_capture(self.folder / f"{value}.jsonl", {"scale": value}, language="cuda")

    def run(self, value=1, event=None, **inputs):
        """Returns the verdict, and the programs that were called."""
        for name in ("tool cache", "temp/kreplay-cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / "calls").write_text("")
        inputs = {"capture": self.capture(value), "cuda-version": "13.0", "launch": "none"} | inputs
        self.last = Run(self.job, cache=self.cache, env={"KREPLAY_BINARY": ""})
        self.last.github |= event or {}
        self.last.play([{"uses": ACTION, "with": inputs}])
        self.calls = (self.folder / "calls").read_text().splitlines()
        return self.last.outputs["verdict"], [call.split()[0] for call in self.calls]

    def kept(self):
        return {key.split("/")[0] for key, _ in self.cache.entries} - {"kreplay"}


@pytest.fixture
def runner(github, job, tmp_path):
    return Runner(github, job, tmp_path)


def test_nothing_is_fetched_before_it_is_needed_or_twice(runner):
    assert runner.run(1) == ("pass", ["make"])
    assert runner.run(1) == ("pass", [])
    assert runner.run(2) == ("fail", ["pip"])
    assert runner.calls[0].endswith("token= in /")
    assert runner.run(3) == ("fail", [])
    assert runner.run(3, **{"cuda-version": "13.1"}) == ("fail", ["pip"])


def test_the_gate_takes_the_binary_from_the_cache_and_leaves_nvrtc_there(runner):
    runner.run(2)
    runner.job.comment("Thanks")
    assert runner.run(mode="gate")[1] == [] and runner.last.outputs["allowed"] == "false"
    assert not list(runner.folder.glob("tool cache/kreplay/nvidia*"))


@pytest.mark.parametrize(
    "event",
    [
        {"github.event.pull_request.head.repo.fork": True},
        {"github.event_name": "issue_comment"},
        {"github.event_name": "workflow_run"},
        {"github.event_name": "pull_request_target"},
    ],
    ids=str,
)
def test_a_run_of_a_forks_code_keeps_no_program(runner, event):
    assert runner.run(2, event) == ("fail", ["make", "pip"])
    assert runner.kept() == set()


def test_cache_false_keeps_nothing(runner):
    assert runner.run(2, cache="false") == ("fail", ["make", "pip"])
    assert runner.cache.entries == []


@pytest.mark.parametrize(
    "version, wheels",
    [
        ("13", "cuda-toolkit[nvrtc,cudart,crt,cccl]==13.0.* nvidia-nvjitlink==13.0.*"),
        ("12.8", "cuda-toolkit[nvrtc,cudart,nvcc,cccl]==12.8.* nvidia-nvjitlink-cu12==12.8.*"),
    ],
)
def test_a_version_names_a_toolkit_and_a_bare_major_is_its_first(runner, version, wheels):
    runner.run(2, **{"cuda-version": version})
    assert wheels in runner.calls[-1]


def test_a_failed_installation_is_exit_2_and_is_not_kept(runner):
    runner.pip('mkdir -p "$2/nvidia"; exit 1')
    assert runner.run(2) == ("error", ["make", "pip"])
    assert "NVRTC could not be installed" in runner.last.log
    assert runner.kept() == {"kreplay-binary"}


@pytest.mark.skipif(Path("/usr/local/cuda/bin/nvdisasm").exists(), reason="nvdisasm is installed")
def test_build_outputs_need_a_disassembler_once_they_differ_and_never_a_compiler(github, runner):
    def build(factor):
        source = f"__global__ void k(float *x) {{ *x *= {factor}; }}"
        return write(runner.folder / f"build{factor}", {"k.fatbin": builds.unit(source)})

    github.add_run(build(2))
    runner.job.env |= {"PATH": f"{runner.folder}/bin:/usr/bin:/bin", "CUDA_HOME": ""}
    runner.pip('install -D /bin/true "$2/bin/nvdisasm"')
    assert runner.run(capture=build(2)) == ("pass", ["make"])
    assert runner.run(capture=build(3)) == ("fail", ["pip"])
    assert "nvidia-cuda-nvdisasm" in runner.calls[0]


def copy_action(folder):
    folder.mkdir()
    for name in ("Makefile", "entrypoint.sh"):
        shutil.copy(ROOT / name, folder)
    for name in ("mk", "scripts", "src"):
        shutil.copytree(ROOT / name, folder / name)
    return folder


def test_a_failed_build_is_exit_2(runner):
    script(runner.folder / "bin" / "make", "exit 1")
    assert runner.run() == ("error", [])
    assert "KREPLAY_BINARY" in runner.last.log and runner.kept() == set()


@pytest.mark.full
@pytest.mark.parametrize("version", ["12.8", "13.0", "13.4"])
def test_from_source_with_nvidias_wheels_and_a_python_without_pip(
    github, job, tmp_path, tmp_path_factory, version
):
    action = copy_action(tmp_path / "the action")
    script(tmp_path / "bin" / "python3", "echo No module named pip >&2; exit 1")
    job.env = dict(os.environ) | job.env
    job.env["RUNNER_TOOL_CACHE"] = str(tmp_path_factory.getbasetemp() / "tool cache")
    job.env["PATH"] = f"{tmp_path}/bin:{os.environ['PATH']}"
    github.add_run(write_capture(tmp_path / "base.jsonl", {"scale": 1}, language="cuda"))
    head = write_capture(tmp_path / "head.jsonl", {"scale": 2}, language="cuda")
    inputs = {"capture": head, "cuda-version": version, "device": "cpu"}

    step = run_action(job, inputs, action, KREPLAY_BINARY="")
    assert step.result == (1, "fail"), step
    assert f"NVRTC {version}" in step.summary and "1 output" in step.summary
    assert "Building" not in run_action(job, inputs, action, KREPLAY_BINARY="").log
