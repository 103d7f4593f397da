"""The tree keeps the order that docs/internals/architecture.md gives it."""

import ast
import re
import subprocess
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from support.captures import KREPLAY, ROOT

SRC = ROOT / "src"
INCLUDES = [
    (path.relative_to(SRC), Path(included))
    for path in sorted(SRC.rglob("*.[ch]"))
    for included in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
]


def rows_of_folders():
    section = (
        (ROOT / "docs/internals/architecture.md")
        .read_text()
        .split("## Folders")[1]
        .split("\n## ")[0]
    )
    cells = re.findall(r"^\| (`[^|]*) \|", section, re.MULTILINE)
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(.+?)`", cell)}


ROWS = rows_of_folders()


def layer(path):
    """The innermost folder of the table that holds the file."""
    return next(str(folder) for folder in path.parents if str(folder) in ROWS)


def test_every_folder_is_in_the_table():
    folders = [*SRC.glob("*/"), *SRC.glob("compare/*/"), *SRC.glob("recorder/*/")]
    assert sorted(ROWS) == sorted(str(path.relative_to(SRC)) for path in folders if path.is_dir())


def test_every_include_is_a_path_from_the_top():
    assert len(INCLUDES) > 500
    assert [
        pair for pair in INCLUDES if ".." in pair[1].parts or not (SRC / pair[1]).exists()
    ] == []


def test_a_folder_includes_only_from_those_below_it():
    upward = [
        f"{file} includes {included}"
        for file, included in INCLUDES
        if layer(file) != layer(included) and ROWS[layer(included)] <= ROWS[layer(file)]
    ]
    assert upward == []


def test_neither_headers_nor_subfolders_include_in_a_circle():
    files, folders = defaultdict(set), defaultdict(set)
    for file, included in INCLUDES:
        files[file].add(included)
        folders[file.parent] |= {included.parent} - {file.parent}
    for graph in (files, folders):
        TopologicalSorter(graph).prepare()  # raises CycleError, which names the circle


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module or ''}.{alias.name}" for alias in node.names)


def test_nothing_imports_from_a_file_of_tests():
    files = sorted((ROOT / "tests").rglob("*.py"))
    of_tests = {path.stem for path in files if path.name.startswith("test_")}
    assert len(of_tests) > 50
    assert [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in files
        for name in imported_modules(path)
        if of_tests.intersection(name.split("."))
    ] == []


def calls_between_files(folders):
    """Which object file uses a symbol of which, among those that are linked together."""
    sources = {path.with_suffix("").parts[-2:] for path in SRC.rglob("*.c")}
    objects = [
        path
        for folder in folders
        for path in (Path(KREPLAY).parent / "obj" / folder).rglob("*.o")
        if any(  # the build folder keeps the objects of files that are gone
            path.name.split(".")[0] == name and path.parent.name in (parent, folder)
            for parent, name in sources
        )
    ]
    assert len(objects) > 5
    listing = subprocess.run(["nm", "-gAP", *objects], capture_output=True, text=True, check=True)
    symbols = re.findall(r"^(.+): (\S+) (\w)", listing.stdout, re.MULTILINE)
    homes = {name: file for file, name, kind in symbols if kind not in "Uwv"}
    calls = defaultdict(set)
    for file, name, kind in symbols:
        if kind == "U" and name in homes:
            calls[file].add(homes[name])
    return calls


@pytest.mark.parametrize(
    "folders",
    [
        ["src"],
        ["worker"],
        ["hook"],
        ["cudart-13"],
        ["cpu-device", "cpu-common", "cpu-portable"],
    ],
    ids=lambda folders: folders[0],
)
def test_no_files_call_each_other_in_a_circle(folders):
    calls = calls_between_files(folders)
    assert len(calls) > 3
    TopologicalSorter(calls).prepare()
