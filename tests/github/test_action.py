"""action.yml and entrypoint.sh, without act, which sets variables that the real runner does not."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from action_player import ACTION, RECORD_STEP, STEPS, run_action, run_step, script
from fake_github import TOKEN
from runner import KREPLAY, ROOT
from tiny_captures import write_capture

from support.recorder import one_launch_command


def flags_of(command):
    usage = subprocess.check_output([KREPLAY, command, "--help"], text=True)
    return set(re.findall(r"^  --([\w-]+)", usage, re.MULTILINE))


def only_of(*commands):
    return set().union(*map(flags_of, commands)) - flags_of("ci")


RECORD_FLAGS = only_of("capture") - {"output", "replace", "root"}
ACTION_ONLY = {"token", "cuda-version", "retention-days", "run", "mode"} | only_of(
    "capture", "replay", "gate", "status"
)
FLAG_ONLY = {"help", "json", "html", "summary", "message", "baseline", "regenerated"}
FLAG_ONLY |= {"base-capture", "captured-here"}
GENERATED = ("action.yml", "docs/reference/action.md")


def generate(folder, kreplay):
    (folder / "docs/reference").mkdir(parents=True)
    for name in GENERATED:
        shutil.copy(ROOT / name, folder / name)
    script_path = ROOT / "scripts/generate_action.py"
    subprocess.run([sys.executable, script_path, kreplay, folder], check=True)
    return [(folder / name).read_text() for name in GENERATED]


def test_the_generated_parts_are_current(tmp_path):
    committed = [(ROOT / name).read_text() for name in GENERATED]
    assert generate(tmp_path, KREPLAY) == committed, "run `make generate`"


def test_a_new_option_becomes_an_input_of_its_commands_steps(tmp_path):
    row = r'  --patience S\n      how long: "long" (default: 3)\n'
    binary = script(
        tmp_path / "kreplay", f"'{KREPLAY}' $@; [[ $1 != capture ]] || printf -- '{row}'"
    )
    text, page = generate(tmp_path, binary)
    action = yaml.safe_load(text)
    assert action["inputs"]["patience"] == {"description": 'how long: "long" (default: `3` s)'}
    forwarded = "KREPLAY_OPTION_PATIENCE", "${{ inputs.patience }}"
    steps = [step for step in action["runs"]["steps"] if forwarded in step.get("env", {}).items()]
    assert [step["id"] for step in steps] == ["recapture", "record"]
    assert '| `patience` | `3` s | how long: "long" |' in page


def test_only_the_steps_that_call_github_are_given_the_token():
    given = {name for name, step in STEPS.items() if "token" in json.dumps(step).lower()}
    assert given == {"gate", "status", "merge", "fetch", "kreplay"}
    assert "tojson" not in json.dumps(ACTION).lower()


def test_the_inputs_are_the_flags_of_kreplay_ci():
    assert set(ACTION["inputs"]) - ACTION_ONLY == flags_of("ci") - FLAG_ONLY


def test_no_expression_is_pasted_into_a_shell():
    assert not [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]


def test_each_input_reaches_its_flag_unchanged(job, tmp_path):
    binary = script(tmp_path / "kreplay", f'printf "%s\\0" "$@" >"{tmp_path}/arguments"')
    names = set(ACTION["inputs"]) - ACTION_ONLY
    inputs = {name: f"-{name} '$(touch ran)' `touch ran` *\n\"" for name in names}
    assert run_action(job, inputs, KREPLAY_BINARY=binary).status == 0
    arguments = (tmp_path / "arguments").read_text().split("\0")
    assert all(f"--{name}={value}" in arguments for name, value in inputs.items())
    assert not (job.workspace / "ran").exists()


def test_a_wrong_result_fails_and_leaves_a_report(github, job, tmp_path):
    run = github.add_run(write_capture(tmp_path / "base.jsonl", {"scale": 1}, language="cuda"))
    write_capture(job.workspace / "my capture.jsonl", {"scale": 2}, language="cuda")
    step = run_action(job, {"capture": "my capture.jsonl", "device": "cpu"})
    assert step.result == (1, "fail"), step
    assert set(ACTION["outputs"]) - {"path", "capture", "allowed", "sha", "pr"} <= set(step.outputs)
    assert step.outputs["baseline-sha"] == run["head_sha"]
    folder = Path(step.outputs["report"])
    report = json.loads((folder / "report.json").read_text())
    assert {finding["kind"] for finding in report["findings"]} == {"code", "output"}
    assert f"<title>kreplay {report['headline']}<" in (folder / "report.html").read_text()
    assert (folder / "report.md").read_text() == step.summary
    assert "| registers |" in step.summary


@pytest.mark.parametrize("cache, folder", [("", "temp/kreplay-cache"), ("mine", "workspace/mine")])
def test_a_second_run_compiles_nothing_unless_the_cache_is_off(github, job, cache, folder):
    github.add_run(write_capture(job.folder / "base.jsonl", {"scale": 1}, language="cuda"))
    inputs = {"capture": write_capture(job.folder / "head.jsonl", {"scale": 2}, language="cuda")}
    steps = [run_action(job, inputs | {"cache": value}) for value in (cache, cache, "false")]
    assert [step.outputs.get("compiled") for step in steps] == ["2", None, "2"]
    assert {step.result for step in steps} == {(1, "fail")}
    assert list((job.folder / folder).iterdir()) and not (job.workspace / "false").exists()


def test_no_flag_accepts_a_kernel_that_stopped_compiling(github, job, tmp_path):
    github.add_run(write_capture(tmp_path / "base.jsonl", {"scale": 1}, language="cuda"))
    head = write_capture(tmp_path / "head.jsonl", {"scale": "undeclared"}, language="cuda")
    job.pull_request("[run_process_replay]")
    step = run_action(job, {"capture": head})
    assert step.result == (1, "fail"), step
    assert "undeclared" in step.text("error")


def test_no_process_keeps_the_token_in_its_environment(github, job, old):
    """A compiler that runs a pull request's code could otherwise be made to quote it."""
    seen = []
    answer = github.storage.answer

    def look_then_answer(request):
        pid = (job.folder / "pid").read_text().strip()
        seen.append(Path(f"/proc/{pid}/environ").read_bytes())
        return answer(request)

    github.storage.answer = look_then_answer
    github.add_run(old)
    (job.folder / "startup").write_text(f'echo $$ >"{job.folder}/pid"; unset BASH_ENV')
    step = run_action(job, {"capture": old}, BASH_ENV=str(job.folder / "startup"))
    assert step.result == (0, "pass"), step
    [environment] = seen
    assert b"GITHUB_REPOSITORY" in environment and TOKEN.encode() not in environment


@pytest.mark.parametrize(
    "inputs, cause",
    [
        ({"capture": ""}, "capture"),
        ({"capture": "absent"}, "absent"),
        ({"capture": "x", "device": "tpu"}, "tpu"),
        ({"capture": "x", "cuda-version": "11.8"}, "12 or newer"),
        ({"capture": "x", "cuda-version": "13.0 --index-url=x"}, "12 or newer"),
        ({"capture": "x", "cuda-version": "13.0", "nvrtc": "/opt"}, "not both"),
    ],
)
def test_a_bad_input_is_exit_2(job, inputs, cause):
    step = run_action(job, inputs)
    assert step.result == (2, "error")
    assert cause in step.log


def test_run_captures_a_command_that_has_no_token(github, job):
    def play(command, **inputs):
        inputs |= {"run": command, "device": "cpu"}
        record = run_step(job, RECORD_STEP, inputs)
        return record, run_action(job, inputs, recorded=record.outputs["capture"])

    job.push("refs/heads/master")
    record, baseline = play(
        f"{one_launch_command(1)}\nenv >seen; cat /proc/$PPID/environ >>seen", twice="true"
    )
    assert (record.status, baseline.result) == (0, (0, "baseline")), record
    assert TOKEN not in (job.workspace / "seen").read_text()
    assert "token" not in json.dumps(RECORD_STEP).lower()
    github.add_run(Path(record.outputs["capture"]))

    job.pull_request()
    assert play(one_launch_command(1))[1].result == (0, "pass")
    assert play(one_launch_command(2), capture="my folder")[1].result == (1, "fail")
    job.pull_request("Break the tests [skip_process_replay]")
    record, skipped = play(f"{one_launch_command(1)}; false; echo not reached")
    assert (record.status, "not reached" in record.log) == (1, False) and skipped.status != 0


def test_each_input_of_run_reaches_kreplay_capture(job, tmp_path):
    binary = script(tmp_path / "kreplay", f'printf "%s\\0" "$@" >"{tmp_path}/arguments"')
    inputs = {name: f"'$(touch ran)' {name}" for name in RECORD_FLAGS | {"device", "arch", "nvrtc"}}
    assert run_step(job, RECORD_STEP, inputs | {"run": "a b"}, KREPLAY_BINARY=binary).status == 0
    arguments = (tmp_path / "arguments").read_text().split("\0")
    usage = subprocess.check_output([KREPLAY, "capture", "--help"], text=True)
    assert all(f"--{name}={value}" in arguments for name, value in inputs.items())
    assert all(f"  --{name}" in usage for name in inputs) and arguments[-2] == "a b"


def test_mode_install_only_gives_the_binarys_path(job):
    step = run_step(job, RECORD_STEP, {"mode": "install"})
    assert (step.status, step.outputs) == (0, {"path": os.path.realpath(KREPLAY), "verdict": ""})
    assert run_step(job, RECORD_STEP, {"mode": "instal"}).status == 2
    assert run_step(job, RECORD_STEP, {"mode": "install", "run": "pytest"}).status == 2
