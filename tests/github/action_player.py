"""Plays a job's steps, and action.yml's inside them, with their conditions and expressions."""

import collections
import re
from pathlib import Path

import yaml
from fake_github import TOKEN
from runner import KREPLAY, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
MAIN_STEP, RECORD_STEP = STEPS["kreplay"], STEPS["record"]
OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "cancelled()": "False"}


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


class Run:
    """After `play`, `outputs` are the action's, and `uploads` has each artifact's path."""

    def __init__(self, job):
        self.job, self.failed, self.log, self.outputs, self.uploads = job, False, "", {}, {}
        # A runner empties its temporary folder between jobs; here, uploads stay in it.
        for marker in Path(job.env["RUNNER_TEMP"]).glob("kreplay-*-capture"):
            marker.unlink()
        self.github = {"github.event_name": job.env["GITHUB_EVENT_NAME"], "github.token": TOKEN}

    def play(self, steps):
        context = collections.defaultdict(str, self.github)
        for step in steps:
            if not is_due(step, context, self.failed) or "checkout" in step.get("uses", ""):
                continue
            if "run" in step:
                self.shell(step, context)
            else:
                assert step["uses"] == "org/kreplay-action@v1"
                self.action({name: expand(text, context) for name, text in step["with"].items()})
        return self

    def shell(self, step, context):
        done = run_shell(self.job, step, context)
        self.failed |= done.status != 0
        self.log += done.log
        return done

    def action(self, inputs):
        context = with_inputs(self.github, inputs)
        for step in ACTION["runs"]["steps"]:
            if not is_due(step, context, self.failed):
                continue
            if "run" in step:
                done = self.shell(step, context)
                context[f"steps.{step.get('id')}.outcome"] = "failure" if done.status else "success"
                context |= outputs_of(step.get("id"), done.outputs)
            elif "upload-artifact" in step["uses"]:
                name, paths = (expand(step["with"][key], context) for key in ("name", "path"))
                self.uploads[name] = Path(self.job.workspace, paths.splitlines()[0])
        for name, spec in ACTION["outputs"].items():
            self.outputs[name] = expand(spec["value"], context)
