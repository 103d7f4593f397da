"""Plays a job's steps, and action.yml's inside them, with their conditions and expressions."""

import collections
import itertools
import re
import shutil
import tempfile
from pathlib import Path

import yaml
from fake_github import TOKEN
from runner import KREPLAY, ROOT
from upload_artifact import RefusedError, upload

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
MAIN_STEP, RECORD_STEP = STEPS["kreplay"], STEPS["record"]
OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "cancelled()": "False"}
OPERATORS["endsWith"] = "str.endswith"


def evaluate(expression, context):
    def translate(match):
        word = match[0]
        return word if word[0] == "'" else OPERATORS.get(word) or repr(context[word])

    words = r"'[^']*'|&&|\|\||!(?!=)|cancelled\(\)|[a-z][\w.-]*"
    return eval(f"({re.sub(words, translate, expression)})")


def expand(value, context):
    def text(value):
        return str(value).lower() if isinstance(value, bool) else str(value)

    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: text(evaluate(match[1], context)), text(value))


def is_due(step, context, failed):
    condition = step.get("if", "'yes'").removeprefix("${{").removesuffix("}}")
    return evaluate(condition, context) and (not failed or "cancelled()" in condition)


def with_inputs(context, inputs):
    assert inputs.keys() <= ACTION["inputs"].keys()
    context = collections.defaultdict(str, context | {"github.token": TOKEN})
    for name, spec in ACTION["inputs"].items():
        context[f"inputs.{name}"] = str(inputs.get(name, expand(spec.get("default", ""), context)))
    return context


def outputs_of(step_id, outputs):
    return {f"steps.{step_id}.outputs.{name}": str(text) for name, text in outputs.items()}


def run_shell(job, step, context, action_path=ROOT, **overrides):
    env = {name: expand(value, context) for name, value in step.get("env", {}).items()}
    env |= {"GITHUB_ACTION_PATH": str(action_path), "KREPLAY_BINARY": KREPLAY} | overrides
    return job.run(["bash", "-e", "-o", "pipefail", "-c", step["run"]], env)


def run_step(job, step, inputs, action_path=ROOT, recorded="", fetched=None, steps=None, **env):
    """Runs one of the action's steps. `recorded` is the record step's output `capture`, and
    `fetched` the fetch step's outputs. `steps` has those of any steps, by id."""
    context = outputs_of("record", {"capture": recorded}) | outputs_of("fetch", fetched or {})
    for step_id, outputs in (steps or {}).items():
        context |= outputs_of(step_id, outputs)
    return run_shell(job, step, with_inputs(context, inputs), action_path, **env)


def run_action(job, inputs, action_path=ROOT, **env):
    return run_step(job, MAIN_STEP, inputs, action_path, **env)


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text("#!/bin/bash\n" + text)
    path.chmod(0o755)
    return str(path)


RUN_IDS = itertools.count(1)
# The test has made the workspace, and PATH has a Python.
ASSUMED = "actions/(checkout|setup-python)@"
# Where the runner has the job's folder, which a job container sees under another path.
HOST_FOLDER = "/home/runner/work"


class Run:
    """After `play`, `outputs` are the action's, and `uploads` has a folder for each artifact."""

    def __init__(self, job, container=False, cache=None, env=None):
        self.job, self.failed, self.log, self.outputs, self.uploads = job, False, "", {}, {}
        self.retention, self.cache, self.env = {}, cache, env or {}
        # A runner empties its temporary folder between jobs.
        for marker in Path(job.env["RUNNER_TEMP"]).glob("kreplay-*-capture"):
            marker.unlink()
        self.host = HOST_FOLDER if container else str(job.folder)
        self.github = {
            "github.event_name": job.env["GITHUB_EVENT_NAME"],
            "github.run_id": next(RUN_IDS),
            "github.token": TOKEN,
            "github.workspace": f"{self.host}/workspace",
            "runner.temp": f"{self.host}/temp",
        }

    def play(self, steps, defaults=None):
        """`defaults` is the job's `defaults.run`, which the steps of an action do not get."""
        context = collections.defaultdict(str, self.github)
        for step in steps:
            if not is_due(step, context, self.failed) or re.match(ASSUMED, step.get("uses", "")):
                continue
            if "run" in step:
                self.failed |= self.shell((defaults or {}) | step, context).status != 0
            else:
                assert step["uses"].startswith("org/kreplay-action@")
                self.action({name: expand(text, context) for name, text in step["with"].items()})
        return self

    def passed(self, values, context):
        """The runner translates a path only where it starts a variable or an input."""
        texts = {name: expand(value, context) for name, value in values.items()}
        start = re.compile(f"^{re.escape(self.host)}")
        return {name: start.sub(str(self.job.folder), text) for name, text in texts.items()}

    def shell(self, step, context):
        folder = step.get("working-directory")
        command = {"run": f"cd '{folder}'\n{step['run']}" if folder else step["run"]}
        env = self.passed(step.get("env", {}), context) | self.env
        done = run_shell(self.job, command, context, **env)
        self.log += done.log
        return done

    def upload(self, step, context):
        inputs = self.passed(step["with"], context)
        try:
            name, files = upload(inputs, self.job.workspace, self.uploads)
        except RefusedError as refusal:
            self.log += f"::error::{refusal}\n"
            return False
        if files:
            self.uploads[name] = Path(tempfile.mkdtemp(dir=self.job.folder))
            self.retention[name] = inputs.get("retention-days", "")
        for path, file in files.items():
            (self.uploads[name] / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, self.uploads[name] / path)
        return True

    def action(self, inputs):
        """Inside it, `job.status` stays as it was, and a step's `if` sees only its own failures."""
        status = {"job.status": "failure" if self.failed else "success"}
        context, failed = with_inputs(self.github | status, inputs), False
        for step in ACTION["runs"]["steps"]:
            if not is_due(step, context, failed):
                continue
            if "run" in step:
                done = self.shell(step, context)
                context |= outputs_of(step.get("id"), done.outputs)
                succeeded = done.status == 0
            elif "upload-artifact" in step["uses"]:
                succeeded = self.upload(step, context)
            elif self.cache:
                use = self.cache.save if "/save@" in step["uses"] else self.cache.restore
                context |= outputs_of(step.get("id"), use(self.passed(step["with"], context)))
                succeeded = True
            else:
                continue
            context[f"steps.{step.get('id')}.outcome"] = "success" if succeeded else "failure"
            failed |= not succeeded and not step.get("continue-on-error")
        self.failed |= failed
        for name, spec in ACTION["outputs"].items():
            self.outputs[name] = expand(spec["value"], context)
