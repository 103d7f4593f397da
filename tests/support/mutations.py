"""Seeded single edits to the kernel records of a capture.

An edit may leave the machine code as it was, or not compile: only a compiler can say.
"""

import json
import random
import re
from dataclasses import dataclass

from support.captures import ROOT

RECORDED = ROOT / "tests" / "fixtures" / "recorded" / "capture.jsonl"
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.S)
NUMBER = r"(?<![\w.])\d+(?:\.\d*)?(?:e[-+]?\d+)?(?=[fuUlL]*\b)"
TABLE = re.compile(r"\[\d*\] = \{([^}]*)\}")
AFTER_OPERAND = r"(?:(?<=[\w)\]])|(?<=[\w)\]] ))"
OPERATOR = re.compile(AFTER_OPERAND + r"(?<!\de)(<<|>>|&&|[-+*/%&|^<>])(?= ?-?[\w(])")
OTHER_OPERATOR = {"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "&": "|", "|": "&", "^": "|"}
OTHER_OPERATOR |= {"<": "<=", ">": ">=", "<<": ">>", ">>": "<<", "&&": "||"}
OPTIONS = [
    "--use_fast_math",
    "--fmad=false",
    "--ftz=true",
    "--prec-div=false",
    "--maxrregcount=24",
    "--generate-line-info",
    "--std=c++20",
    "-DUNUSED=1",
    "-Dfloat=int",
    "-Xptxas=-O1",
]


def read_records(path):
    """A .jsonl file's records, with its blobs written out so that they can be saved anywhere."""

    def inline(item):
        if item.keys() != {"blob"}:
            return item
        return {"hex": (path.parent / "blobs" / item["blob"]).read_bytes().hex()}

    return [json.loads(line, object_hook=inline) for line in path.read_text().splitlines()]


def places(pattern, text):
    """Matches outside comments, and from a kernel's body on if the text has one."""
    blanked = COMMENT.sub(lambda match: " " * len(match[0]), text)
    entry = blanked.find("__global__")
    start = blanked.index("{", entry) if entry >= 0 else 0
    return list(re.compile(pattern).finditer(blanked, start))


def rewrite(text, matches, rng, change):
    if not matches:
        return None
    match = rng.choice(matches)
    return text[: match.start()] + change(match[0]) + text[match.end() :]


def renumber(text, matches, rng):
    def change(number):
        step = rng.randint(1, 4)
        return str(int(number) + step) if number.isdigit() else repr(float(number) + 8.0**-step)

    return rewrite(text, matches, rng, change)


def edit_operator(text, rng):
    return rewrite(text, places(OPERATOR, text), rng, OTHER_OPERATOR.get)


def edit_constant(text, rng):
    return renumber(text, places(NUMBER, text), rng)


def edit_index(text, rng):
    """Another axis of the grid, or an index that is off by one."""
    uses = r"(?<!int )\b(?:[A-Za-z]idx\d+|i)\b(?!\+\+)|\b(?:thread|block)Idx\.[xyz]"
    axes = str.maketrans("xyz", "yzx")

    def change(index):
        return index[:-1] + index[-1].translate(axes) if "." in index else f"({index}+1)"

    return rewrite(text, places(uses, text), rng, change)


def edit_table(text, rng):
    number = re.compile(NUMBER)
    values = [n for table in TABLE.finditer(text) for n in number.finditer(text, *table.span(1))]
    return renumber(text, values, rng)


def edit_spelling(text, rng):
    """Renames a variable or adds a comment, neither of which means anything."""
    names = [match[1] for match in places(r"\b(?:int|float|bool) (\w+) =", text)]
    if names and rng.random() < 0.5:
        name = rng.choice(names)
        return re.sub(rf"(?<!\.)\b{name}\b", f"{name}_{rng.randrange(1000)}", text)
    return rewrite(text, places(";\n", text), rng, lambda _: f"; // {rng.randrange(1000)}\n")


def in_source(edit):
    def mutate(kernel, rng):
        source = edit(kernel["source"], rng)
        return source and (kernel, kernel | {"source": source})

    return mutate


def edit_some_header(kernel, rng, edits):
    name = rng.choice(sorted(kernel["headers"]))
    text = rng.choice(edits)(kernel["headers"][name], rng)
    return text and (kernel, kernel | {"headers": kernel["headers"] | {name: text}})


def mutate_table(kernel, rng):
    if TABLE.search(kernel["source"]) or not kernel.get("headers"):
        return in_source(edit_table)(kernel, rng)
    return edit_some_header(kernel, rng, [edit_table])


def mutate_header(kernel, rng):
    """A kernel that has no headers is first moved into one, on both sides."""
    if not kernel.get("headers"):
        kernel = kernel | {"source": '#include "all.h"\n', "headers": {"all.h": kernel["source"]}}
    return edit_some_header(kernel, rng, [edit_operator, edit_constant, edit_index, edit_spelling])


def mutate_option(kernel, rng):
    given = kernel.get("options", [])
    own = [option for option in given if not re.match("-I|-arch|--gpu-architecture", option)]
    if own and rng.random() < 0.5:
        old = rng.choice(own)
        new = [edit_constant(old, rng)] if re.search(NUMBER, old) else []
        place = given.index(old)
        return kernel, kernel | {"options": given[:place] + new + given[place + 1 :]}
    if own == given and rng.random() < 0.1:
        return kernel, kernel | {"arch": "sm_86" if kernel["arch"] == "sm_80" else "sm_80"}
    option = rng.choice([option for option in OPTIONS if option not in given])
    return kernel, kernel | {"options": [*given, option]}


# Each gives a kernel's record before and after one edit, or nothing if it has no place for it.
KERNEL_MUTATORS = {
    "operator": in_source(edit_operator),
    "constant": in_source(edit_constant),
    "index": in_source(edit_index),
    "table value": mutate_table,
    "header": mutate_header,
    "option": mutate_option,
    "spelling": in_source(edit_spelling),
}


@dataclass
class Mutant:
    what: str  # a key of KERNEL_MUTATORS
    base: dict
    head: dict


def kernel_mutants(kernels, count, seed, classes=tuple(KERNEL_MUTATORS)):
    """`count` distinct edits to these kernel records, of each class in turn.

    Each class must have a place in some kernel; RECORDED has places for all, and the corpus for all
    but a table value.
    """
    rng, mutants = random.Random(seed), {}
    for _ in range(count * 10_000):
        what = classes[len(mutants) % len(classes)]
        if sides := KERNEL_MUTATORS[what](rng.choice(kernels), rng):
            mutants.setdefault(repr(sides), Mutant(what, *sides))
        if len(mutants) == count:
            return list(mutants.values())
    raise ValueError(f"these kernels have too few places for an edit of the class '{what}'")
