"""actions/upload-artifact: which files it takes, and what it refuses.

The rules are those of its src/shared/search.ts and src/upload/input-helper.ts, and of
actions/toolkit's glob package and path-and-artifact-name-validation.ts.
"""

import fnmatch
import glob
import os
import re
from pathlib import Path

REFUSED_IN_PATHS = set('":<>|*?\r\n')
REFUSED_IN_NAMES = REFUSED_IN_PATHS | set("/\\")
INPUTS = {"name", "path", "if-no-files-found", "retention-days", "compression-level", "overwrite"}
INPUTS |= {"include-hidden-files"}


class RefusedError(Exception):
    pass


def steps_of(pattern, workspace):
    steps = pattern.split("/")
    if ".." in steps or "." in steps[1:]:
        raise RefusedError(f"Invalid pattern '{pattern}': . and .. are not allowed")
    return Path(glob.escape(str(workspace)), pattern).parts


def matches(pattern, path):
    """A pattern also matches all that is below what it names."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return matches(pattern[1:], path) or matches(pattern, path[1:])
    return fnmatch.fnmatchcase(path[0], pattern[0]) and matches(pattern[1:], path[1:])


def search_path(pattern):
    magic = [index for index, step in enumerate(pattern) if re.search(r"[*?]|\[..+\]", step)]
    return Path(*(re.sub(r"\[(.)\]", r"\1", step) for step in pattern[: min(magic, default=None)]))


def walk(path, hidden):
    if path.name.startswith(".") and not hidden:
        return
    if path.is_dir():
        for child in sorted(path.iterdir()):
            yield from walk(child, hidden)
    elif path.exists():
        yield path


def find_files(lines, workspace, hidden):
    patterns = [
        (not line.startswith("!"), steps_of(line.lstrip("!"), workspace))
        for line in map(str.strip, lines)
        if line and not line.startswith("#")
    ]
    starts = [search_path(pattern) for takes, pattern in patterns if takes]
    root = Path(os.path.commonpath(starts))
    files = {}
    for path in (path for start in starts for path in walk(start, hidden)):
        decisions = [takes for takes, pattern in patterns if matches(pattern, path.parts)]
        if decisions and decisions[-1]:
            files[path.name if path == root else str(path.relative_to(root))] = path
    return files


def upload(inputs, workspace, taken_names=()):
    """Returns the artifact's name and {path in it: file}, which is empty if none is stored."""
    assert inputs.keys() <= INPUTS
    inputs = {key: value.strip() for key, value in inputs.items() if value.strip()}
    name = inputs.get("name", "artifact")
    if "path" not in inputs:
        raise RefusedError("Input required and not supplied: path")
    for key in ("retention-days", "compression-level"):
        if not re.match(r"[-+]?\d", inputs.get(key, "0")):
            raise RefusedError(f"Invalid {key}")
    hidden = inputs.get("include-hidden-files") == "true"
    files = find_files(inputs["path"].splitlines(), workspace, hidden)
    if not files and inputs.get("if-no-files-found") == "error":
        raise RefusedError(f"No files were found with the provided path: {inputs['path']}")
    if files and REFUSED_IN_NAMES & set(name):
        raise RefusedError(f"The artifact name is not valid: {name}")
    for path in files:
        if REFUSED_IN_PATHS & set(path):
            raise RefusedError(f"The path for one of the files in artifact is not valid: {path}")
    if files and name in taken_names and inputs.get("overwrite") != "true":
        raise RefusedError("(409) Conflict: an artifact with this name already exists on the run")
    return name, files
