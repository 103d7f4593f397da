"""Plays a job's steps, and action.yml's inside them, with their conditions and expressions."""

import collections
import re
from pathlib import Path

from fake_github import TOKEN
from test_action import ACTION

from support.captures import KREPLAY, ROOT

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


class Run:
    """After `play`, `outputs` are the action's, and `uploads` has each artifact's path."""

    def __init__(self, job):
        self.job, self.failed, self.log, self.outputs, self.uploads = job, False, "", {}, {}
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
        env = {name: expand(value, context) for name, value in step.get("env", {}).items()}
        env |= {"GITHUB_ACTION_PATH": str(ROOT), "KREPLAY_BINARY": KREPLAY}
        done = self.job.run(["bash", "-e", "-o", "pipefail", "-c", step["run"]], env)
        self.failed |= done.status != 0
        self.log += done.log
        return done

    def action(self, inputs):
        assert inputs.keys() <= ACTION["inputs"].keys()
        context = collections.defaultdict(str, self.github)
        for name, spec in ACTION["inputs"].items():
            context[f"inputs.{name}"] = inputs.get(name, expand(spec.get("default", ""), context))
        for step in ACTION["runs"]["steps"]:
            if not is_due(step, context, self.failed):
                continue
            if "run" in step:
                done, prefix = self.shell(step, context), f"steps.{step.get('id')}"
                context[f"{prefix}.outcome"] = "failure" if done.status else "success"
                context |= {f"{prefix}.outputs.{key}": text for key, text in done.outputs.items()}
            elif "upload-artifact" in step["uses"]:
                name, paths = (expand(step["with"][key], context) for key in ("name", "path"))
                self.uploads[name] = Path(self.job.workspace, paths.splitlines()[0])
        for name, spec in ACTION["outputs"].items():
            self.outputs[name] = expand(spec["value"], context)
