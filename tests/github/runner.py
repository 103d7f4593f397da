"""Plays the Actions runner: sets up a job, and reads its log and files as GitHub does."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from fake_github import REPOSITORY, REPOSITORY_ID, SIGNATURE, TOKEN, sha

ROOT = Path(__file__).resolve().parents[2]
KREPLAY = os.environ.get("KREPLAY", str(ROOT / "build" / "kreplay"))
LEVELS = ("error", "warning", "notice")
PULL_NUMBER = 7
COMMENT_ID = 5_000_000_000


@dataclass
class Command:
    name: str
    properties: dict
    message: str


def unescape(text, extra=()):
    for code, character in (("%0D", "\r"), ("%0A", "\n"), *extra, ("%25", "%")):
        text = text.replace(code, character)
    return text


def parse_commands(log):
    """The runner trims lines, ends them at a lone CR, and finds ##[name] anywhere in them."""
    commands = []
    resume = None
    for line in re.split(r"\r\n|\r|\n", log):
        match = re.match(r"\s*::(\S*?)(?: (.*?))?::(.*)", line)
        legacy = re.search(r"##\[(.*?)\](.*)", line)
        if resume:
            resume = None if match and match[1] == resume else resume
        elif match and match[1] == "stop-commands":
            resume = match[3]
        elif match:
            pairs = [pair.split("=", 1) for pair in (match[2] or "").split(",") if pair]
            extra = (("%3A", ":"), ("%2C", ","))
            properties = {key: unescape(value, extra) for key, value in pairs}
            commands.append(Command(match[1].lower(), properties, unescape(match[3])))
        elif legacy:
            commands.append(Command(legacy[1].lower(), {}, legacy[2]))
    assert not resume, "commands were left switched off"
    return commands


def parse_outputs(text):
    outputs = {}
    lines = iter(text.splitlines())
    for line in lines:
        name, separator, value = re.fullmatch(r"([\w-]+)(=|<<)(.*)", line).groups()
        outputs[name] = value if separator == "=" else "\n".join(iter(lines.__next__, value))
    return outputs


@dataclass
class Step:
    status: int
    log: str
    outputs: dict
    summary: str

    def __repr__(self):
        return f"exit {self.status}\n{self.log}"

    @property
    def commands(self):
        return parse_commands(self.log)

    def annotations(self, level):
        return [command for command in self.commands if command.name == level]

    def text(self, level):
        return "\n".join(
            f"{command.properties.get('title')}: {command.message}"
            for command in self.annotations(level)
        )

    @property
    def result(self):
        return self.status, self.outputs["verdict"]


class Job:
    def __init__(self, github, folder):
        self.github = github
        self.folder = folder
        self.repository = {"id": REPOSITORY_ID, "default_branch": "master"}
        for name in ("workspace", "temp", "tmp"):
            (folder / name).mkdir()
        self.workspace = folder / "workspace"
        inherited = ("PATH", "KREPLAY_NVRTC", "CUDA_HOME", "CONDA_PREFIX")
        self.env = {name: os.environ[name] for name in inherited if name in os.environ} | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": github.api.url,
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": "30000000000",
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_WORKFLOW": "ci",
            "GITHUB_WORKFLOW_REF": f"{REPOSITORY}/.github/workflows/ci.yml@refs/heads/topic",
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(folder / "temp"),
            "TMPDIR": str(folder / "tmp"),
        }
        self.pull_request()

    def event(self, name, ref, commit, payload):
        self.env |= {"GITHUB_EVENT_NAME": name, "GITHUB_REF": ref, "GITHUB_SHA": commit}
        (self.folder / "event.json").write_text(json.dumps(payload))

    def pull_request(self, *messages, title="Tune", old_title=None, base="master"):
        """The last message is the head's. The event holds the title as it was then."""
        messages = messages or ("Tune a kernel",)
        pull = {
            "number": PULL_NUMBER,
            "title": old_title or title,
            "commits": len(messages),
            "head": {
                "sha": self.github.add_pull(PULL_NUMBER, title, messages, base=base),
                "ref": "topic",
            },
            "base": {"ref": base},
        }
        if self.github.history:
            self.github.built_on[sha("merge")] = self.github.history[-1]
        self.github.messages[sha("merge")] = "Merge topic into master"
        payload = {"number": PULL_NUMBER, "pull_request": pull, "repository": self.repository}
        self.event("pull_request", f"refs/pull/{PULL_NUMBER}/merge", sha("merge"), payload)

    def push(self, ref, *messages):
        messages = messages or ("Tune a kernel",)
        commits = [{"id": sha(index), "message": text} for index, text in enumerate(messages)]
        head = commits[-1]
        payload = {"ref": ref, "after": head["id"], "commits": commits, "head_commit": head}
        self.event("push", ref, head["id"], payload | {"repository": self.repository})

    def comment(self, body, login="maintainer", action="created"):
        """A comment on the pull request. Its run stands on the default branch."""
        issue = {"number": PULL_NUMBER, "title": "Tune", "pull_request": {"url": ""}}
        comment = {"id": COMMENT_ID, "body": body, "user": {"login": login}}
        payload = {"action": action, "issue": issue, "comment": comment}
        payload["repository"] = self.repository
        self.event("issue_comment", "refs/heads/master", sha("tip"), payload)
        return payload

    def check_out(self, commit):
        """As actions/checkout leaves it."""
        (self.workspace / ".git").mkdir(exist_ok=True)
        (self.workspace / ".git" / "HEAD").write_text(commit + "\n")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", self.workspace, *identity, *arguments]
        return subprocess.check_output(command, text=True).strip()

    def ci(self, capture, *options):
        return self.run([KREPLAY, "ci", "--capture", capture, *options])

    def run(self, command, env=None):
        for name in ("output", "summary"):
            (self.folder / name).write_text("")
        process = subprocess.run(
            command,
            cwd=self.workspace,
            env=self.env | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=600,
        )
        log = process.stdout.decode()
        output, summary = ((self.folder / name).read_text() for name in ("output", "summary"))
        for secret in (TOKEN, SIGNATURE):
            assert secret not in log + output + summary
        assert not list((self.folder / "tmp").glob("kreplay*")), "a temporary folder was left"
        return Step(process.returncode, log, parse_outputs(output), summary)
