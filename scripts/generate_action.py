"""Usage: generate_action.py KREPLAY [ROOT]

Rewrites the marked parts of action.yml and docs/reference/action.md from the option table,
which the binary prints as --help. An input or a variable that is written by hand outside the marks
is left out.
"""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# The action sets these itself, or has no use for them.
NOT_INPUTS = {
    *("help", "json", "html", "summary", "message", "output", "replace", "root", "repository"),
    *("baseline", "regenerated", "base-capture", "captured-here"),
}
UNITS = {"S": " s", "PCT": "%", "KIB": " KiB", "MIB": " MiB"}
YAML_PART = re.compile(r"^( *)# make generate: (\w+)\n(.*?)^ *# end\n", re.MULTILINE | re.DOTALL)
PAGE_PART = re.compile(r"^<!-- make generate -->\n(.*?)^<!-- end -->\n", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Option:
    name: str
    value: str
    help: str
    default: str

    def meaning(self) -> str:
        if self.value in UNITS and self.default:
            return self.help
        choices = (self.value or "true").split("|")
        *others, last = (f"`{word}`" if word.islower() else word for word in choices)
        shown = f"{', '.join(others)} or {last}" if others else last
        return f"{shown}: {self.help}"

    def default_in_words(self) -> str:
        if not self.default or " " in self.default:
            return self.default
        return f"`{self.default}`{UNITS.get(self.value, '')}"


def options_of(kreplay: str, command: str) -> list[Option]:
    usage = subprocess.check_output([kreplay, command, "--help"], text=True)
    rows = re.findall(r"^  --(\S+) ?(.*)\n +(.*?)(?: \(default: (.*)\))?$", usage, re.MULTILINE)
    return [Option(*row) for row in rows if row[0] not in NOT_INPUTS]


def options_by_step(kreplay: str) -> dict[str, list[Option]]:
    commands = {"ci": "ci", "record": "capture", "regenerate": "replay"}
    commands |= {name: name for name in ("fetch", "merge", "gate", "status")}
    steps = {step: options_of(kreplay, command) for step, command in commands.items()}
    # The base is captured whole, into a folder of its own.
    steps["recapture"] = [item for item in steps["record"] if item.name not in ("append", "part")]
    # The generator's step compiles and launches nothing.
    steps["regenerate"] = [
        item
        for item in steps["regenerate"]
        if item not in steps["ci"] or item.name in ("time-budget", "jobs", "arch")
    ]
    return steps


def input_lines(option: Option) -> list[str]:
    default = f" (default: {option.default_in_words()})" if option.default else ""
    return [f"{option.name}:", f"  description: {json.dumps(option.meaning() + default)}"]


def variable(option: Option) -> str:
    return "KREPLAY_OPTION_" + option.name.upper().replace("-", "_")


def generate_action(text: str, inputs: list[Option], steps: dict[str, list[Option]]) -> str:
    def fill(part: re.Match[str]) -> str:
        indent, name = part[1], part[2]
        # The lines above the mark, back to the key of the mapping that they are in.
        by_hand = re.split(r"^ *(?:inputs|env):\n", text[: part.start()], flags=re.MULTILINE)[-1]
        keys = re.findall(rf"^{indent}([\w-]+):", by_hand, re.MULTILINE)
        if name == "inputs":
            lines = [line for item in inputs if item.name not in keys for line in input_lines(item)]
        else:
            lines = [
                f"{variable(item)}: ${{{{ inputs.{item.name} }}}}"
                for item in steps[name]
                if variable(item) not in keys
            ]
        return "".join(
            f"{indent}{line}\n" for line in (f"# make generate: {name}", *lines, "# end")
        )

    return YAML_PART.sub(fill, text)


def generate_page(text: str, inputs: list[Option]) -> str:
    def fill(part: re.Match[str]) -> str:
        by_hand = text[text.index("\n## Inputs\n") : part.start()]
        rows = [
            f"| `{item.name}` | {item.default_in_words()} | {item.meaning()} |\n"
            for item in inputs
            if f"\n| `{item.name}` |" not in by_hand
        ]
        table = "| Input | Default | Meaning |\n|---|---|---|\n" + "".join(rows)
        return f"<!-- make generate -->\n\n{table}\n<!-- end -->\n"

    return PAGE_PART.sub(fill, text)


def main(kreplay: str, root: str = ".") -> None:
    steps = options_by_step(kreplay)
    inputs = list(dict.fromkeys(item for options in steps.values() for item in options))
    action, page = Path(root, "action.yml"), Path(root, "docs/reference/action.md")
    action.write_text(generate_action(action.read_text("utf-8"), inputs, steps), "utf-8")
    page.write_text(generate_page(page.read_text("utf-8"), inputs), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
