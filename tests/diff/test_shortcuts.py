"""A shortcut saves compiles, and finds just what --no-shortcuts finds."""

import random
import re

import pytest
from renamed_kernels import NOT_RENAMES, RENAMES, SWAPPED, renamed

from support.captures import CORPUS, kernel, launch, needs_corpus, schedule
from support.mutations import RECORDED, kernel_mutants, read_records


@pytest.fixture
def both(diff):
    """The run with shortcuts, once it has been held to the one without."""

    def compare(base, head, *options):
        quick, sure = (diff(base, head, *options, *more) for more in ([], ["--no-shortcuts"]))
        assert (quick.status, quick.findings) == (sure.status, sure.findings)
        assert quick.report.get("kernels") == sure.report.get("kernels")
        return quick

    return compare


def copies(body, count=3, **fields):
    """Enough kernels to make a batch."""
    return [kernel(f"k{n}", f"{body} y[64] = {n};", **fields) for n in range(count)]


@pytest.mark.parametrize("body, names", RENAMES.values(), ids=RENAMES)
def test_a_rename_needs_only_a_look_at_the_head(both, body, names):
    prelude = "#define LARGE (__int_as_float(0x7f000000))\n"
    result = both(copies(body, prelude=prelude), copies(renamed(body, names), prelude=prelude))
    assert (result.kinds, result.report["compiled"]) == (["source"] * 3, 3)


def test_so_do_comments_spacing_and_the_names_of_kernels_and_parameters(both):
    base = [kernel("k"), schedule(launch("k", "y", "x"))]
    body, params = "out[i] /* one more */ =\n\tx[i] + 1; // done", "float *out, const float *x"
    result = both(base, [kernel("other", body, params, id="k"), base[1]])
    assert (result.kinds, result.report["compiled"]) == (["source"], 1)


def test_assembly_in_the_preamble_is_assembled(both):
    prelude = '__device__ float f(float v) { asm("%s.f32 %%0, %%0;" : "+f"(v)); return v; }\n'

    def compare(opcode):
        sides = (f"float {a} = x[i]; y[i] = f({a});" for a in "ab")
        return both(*(copies(body, prelude=prelude % opcode) for body in sides))

    right, wrong = compare("neg"), compare("no_such")
    assert (right.kinds, right.report["compiled"]) == (["source"] * 3, 3)
    assert wrong.kinds == ["code"] * 3


@pytest.mark.parametrize("prelude, body, names", NOT_RENAMES.values(), ids=NOT_RENAMES)
def test_what_only_looks_like_a_rename_is_none(both, prelude, body, names):
    result = both(*(copies(text, prelude=prelude) for text in (body, renamed(body, names))))
    assert result.kinds in (["code"] * 3, ["broken"] * 3)


SAME_WORDS = {
    "a sign split": ("y[i] = i-- - 1; y[0] = i;", "y[i] = i - - - 1; y[0] = i;"),
    "a comment carried on": ("// one\ny[i] = 1;\n", "// one \\\ny[i] = 1;\n"),
    "a comment closed early": ("/* * / y[i] = 1; /* */", "/* *\\\n/ y[i] = 1; /* */"),
    "a directive's end": (
        "\n#pragma unroll\nfor (;i;) y[i--] = 1;\n",
        "\n#pragma unroll for (;i;) y[i--] = 1;\n",
    ),
    "the line": ("y[i] = __LINE__;", "\ny[i] = __LINE__;"),
    "an assertion's line": ("assert(i < 9);", "\nassert(i < 9);"),
}


@pytest.mark.parametrize("base, head", SAME_WORDS.values(), ids=SAME_WORDS)
def test_what_only_looks_like_spacing_is_none(both, base, head):
    assert both(copies(base), copies(head)).kinds == ["code"] * 3


@pytest.mark.parametrize("body", ["y[i] = sizeof(__func__);", "assert(i < 9);"])
def test_a_kernel_may_depend_on_its_own_name(both, body):
    def side(name):
        records = [kernel(f"{name}{n}", f"{body} y[64] = {n};", id=f"k{n}") for n in range(3)]
        return [*records, schedule(*(launch(f"k{n}", "y", "x") for n in range(3)))]

    assert both(side("k"), side("longer"), "--launch", "none").kinds == ["code"] * 3


@pytest.mark.parametrize("option, value", [("-DV=a", "V + a / b"), ("-Dand=+a/", "a and b")])
def test_a_macro_from_the_options_is_seen(both, option, value):
    body = f"float a = x[0], b = x[1]; y[i] = {value};"
    sides = (copies(text, options=[option]) for text in (body, renamed(body, SWAPPED)))
    assert both(*sides).kinds == ["code"] * 3


@pytest.mark.parametrize("name", ["sqrtf", "threadIdx", "NULL", "size_t", "class", "WARP_SZ"])
def test_a_new_name_may_be_one_that_no_kernel_can_have(both, name):
    def side(name):
        return [kernel(name, id="k"), schedule(launch("k", "y", "x"))]

    assert both(side("k"), side(name)).kinds == ["broken"]


WRAPPER = '__device__ __forceinline__ void f() { asm volatile("%s"); }\n'
BUILDS_ON_NEITHER_SIDE = {
    "the front end": ("", "y[0] = undeclared;"),
    "a type": ("", "y[0] = x;"),
    "a host function": ("__host__ float f() { return 1; }\n", "y[0] = f();"),
    "a prototype": ("__device__ float f();\n", "y[0] = f();"),
    "a member's prototype": ("struct S { __device__ float f(); };\n", "y[0] = S().f();"),
    "shared memory": (
        "",
        "__shared__ float s[12289]; s[i] = x[i]; __syncthreads(); y[0] = s[i + 1];",
    ),
    "two shared arrays": (
        "",
        "__shared__ double s[3072]; __shared__ char t[24577]; s[i] = t[i] = i; __syncthreads();"
        "y[0] = s[i + 1] + t[i + 1];",
    ),
    "assembly": ("", 'asm volatile("no_such;");'),
    "a wrapped instruction": (WRAPPER % "no_such;", "f();"),
    "a newer GPU's instruction": (WRAPPER % "barrier.cluster.arrive;", "f();"),
    "a label inlined twice": (WRAPPER % "here: membar.gl;", "f(); f();"),
    "a register declared twice": (WRAPPER % ".reg .b32 mine;", "f(); f();"),
    "a template's instruction": ("template <int N> " + WRAPPER % "no_such;", "f<1>();"),
    "a member's instruction": (
        WRAPPER % "membar.gl;" + "struct S { " + WRAPPER % "no_such;" + "};\n",
        "S().f();",
    ),
    "a newer GPU's intrinsic": ("", "__nanosleep(1); y[0] = __clusterSizeInBlocks();"),
    "an open namespace": ("namespace n {\n#if 0\n}\n#endif\n", ""),
}


@pytest.mark.parametrize("edit", ["float b = x[i]; y[i] = b;", "y[i] = x[i];"])
@pytest.mark.parametrize(
    "prelude, rest", BUILDS_ON_NEITHER_SIDE.values(), ids=BUILDS_ON_NEITHER_SIDE
)
def test_a_kernel_that_builds_on_neither_side_is_not_called_the_same(both, prelude, rest, edit):
    sides = (copies(body + rest, prelude=prelude) for body in ("float a = x[i]; y[i] = a;", edit))
    assert both(*sides).kinds == ["code"] * 3


def test_equal_ptx_ends_the_work_and_the_rest_is_built_alone(both):
    head = copies("y[i] = (1 + x[i]);", count=6, prelude="typedef unsigned uint;\n")
    head[2] = kernel("k2", "y[i] = x[i] + 2;", prelude="typedef unsigned uint;\n")
    result = both(copies("y[i] = (x[i] + 1);", count=6), head)
    assert result.one("code")["name"] == "k2" and len(result.all("source")) == 5
    assert result.report["compiled"] == 2 * 6 + 2


def test_one_broken_member_is_the_only_one_blamed(both):
    head = copies("y[i] = (x[i] + 1);", count=5)
    head[3] = kernel("k3", "y[i] = undeclared;")
    result = both(copies("y[i] = x[i] + 1;", count=5), head)
    assert result.one("broken")["name"] == "k3" and len(result.all("source")) == 4


OUTSIDE_THE_ENTRY = {
    "a table": ("__device__ float t[2] = {1, %d};\n", "y[i] = t[i & 1];"),
    "a constant table": ("__constant__ float t[2] = {1, %d};\n", "y[i] = t[i & 1];"),
    "a string": ('#define TEXT "%d"\n', "printf(TEXT);"),
    "a local table": ("#define V %d\n", "const float t[99] = {1, V}; y[i] = t[i];"),
    "a function": (
        "__device__ __noinline__ float f(float v) { return v * %d; }\n",
        "y[i] = f(x[i]);",
    ),
    "a recursion": (
        "__device__ int f(int n) { return n < %d ? n : f(n - 1) * f(n - 2); }\n",
        "y[i] = f(i);",
    ),
    "shared memory": (
        "__shared__ float s[%d00];\n",
        "s[i] = x[i]; __syncthreads(); y[i] = s[i + 1];",
    ),
}


@pytest.mark.parametrize("prelude, body", OUTSIDE_THE_ENTRY.values(), ids=OUTSIDE_THE_ENTRY)
def test_a_change_outside_the_entry_is_seen(both, prelude, body):
    sides = (copies(body, prelude=prelude % value) for value in (3, 5))
    assert both(*sides).kinds == ["code"] * 3


def test_a_variable_counts_for_the_members_that_do_not_use_it_too(both):
    def side(value):
        prelude = f"__device__ float t[2] = {{1, {value}}};\n"
        return [kernel("user", "y[i] = t[i];", prelude=prelude), *copies("", prelude=prelude)]

    assert "user" in [finding["name"] for finding in both(side(3), side(5)).all("code")]


def test_a_member_cannot_change_the_next(both):
    def side(call):
        first = kernel("first", f"\n#define {call}(v) v\ny[i] = 0;")
        return [first, *copies(f"y[i] = {call}(x[i]);")]

    assert both(side("floorf"), side("ceilf")).kinds == ["code"] * 3 + ["source"]


@pytest.mark.parametrize("edit", ["float b = x[i]; y[i] = b;", "y[i] = x[i];"])
@pytest.mark.parametrize("args", [["y"], ["y", {"f64": 1}], ["y", {"i32": 1}]])
def test_arguments_that_do_not_fit_are_still_refused(both, edit, args):
    def side(body):
        return [*copies(body), schedule(launch("k0", *args))]

    result = both(side("float a = x[i]; y[i] = a;"), side(edit))
    assert result.status == 2 and "launch 1 of 'k0'" in result.stderr


def test_a_cache_keeps_what_the_shortcuts_found(diff, tmp_path):
    def side(name, last):
        bodies = [f"float {name} = x[i]; y[i] = {name};"] + [f"y[i] = {last};"]
        others = copies(f"y[i] = {'(x[i])' if name == 'a' else 'x[i]'};")
        records = [kernel(f"r{n}", body) for n, body in enumerate(bodies)] + others
        return [*records, schedule(launch("r0", "y", "x"), launch("k0", "y", "x"))]

    cold, warm = (diff(side("a", 1), side("b", 2), "--cache", tmp_path / "cache") for _ in range(2))
    assert cold.kinds == ["code"] + ["source"] * 4
    assert (warm.report["compiled"], warm.findings) == (0, cold.findings)


def swap_two_words(record, rng):
    """Mostly a rename, and now and then only like one."""
    start = record["source"].index("{", record["source"].index("__global__"))
    body = record["source"][start:]
    first, second = rng.sample(sorted(set(re.findall(r"\b[A-Za-z_]\w*", body))), 2)
    names = rng.choice([{first: second, second: first}, {first: second}, {first: "fresh"}])
    return record | {"source": record["source"][:start] + renamed(body, names)}


def hold_mutants_equal(both, path, count, seed):
    capture = read_records(path)
    uses = {
        entry.get("kernel"): (record, entry)
        for record in capture
        for entry in record.get("launches", [])
    }
    kernels = [record for record in capture if record["type"] == "kernel" and record["id"] in uses]
    classes = ("operator", "constant", "index", "option", "spelling", "spelling")
    rng = random.Random(seed)
    pairs = [(mutant.base, mutant.head) for mutant in kernel_mutants(kernels, count, seed, classes)]
    whole = [record for record in kernels if "__global__" in record["source"]]
    pairs += [(record, swap_two_words(record, rng)) for record in rng.choices(whole, k=count)]
    sides = [], []
    for number, pair in enumerate(pairs):
        for records, record in zip(sides, pair, strict=True):
            # A kernel to a program and few to a preamble, so that one broken mutant hides few.
            source = f"typedef int group{number // 4};\n{record['source']}\n// {number}\n"
            records.append(record | {"id": f"m{number}", "source": source})
            user, entry = uses[record["id"]]
            launches = [entry | {"kernel": f"m{number}"}]
            records.append(user | {"name": f"s{number}", "launches": launches})
    kinds = set(both(*sides, "--launch", "none").kinds)
    assert kinds >= {"source", "code", "broken"}


def test_mutants_of_recorded_kernels(both):
    hold_mutants_equal(both, RECORDED, 12, seed=1)


@pytest.mark.full
@needs_corpus
@pytest.mark.parametrize("name", ["lidx", "codegen"])
def test_mutants_of_the_corpus(both, name):
    hold_mutants_equal(both, CORPUS / name / "head.jsonl", 150, seed=2)


@pytest.mark.full
@needs_corpus
@pytest.mark.parametrize("name", ["lidx", "preamble", "codegen", "schedule"])
def test_the_corpus(both, name):
    result = both(CORPUS / name / "base.jsonl", CORPUS / name / "head.jsonl", "--launch", "none")
    assert result.report["kernels"]["source"] > 0


def test_a_type_of_the_sources_own_is_not_taken_for_cudas(both):
    body = "__shared__ half s[20000]; s[i] = x[i]; __syncthreads(); y[i] = s[i + 1];"
    sides = (copies(body + note, prelude="typedef double half;\n") for note in ("", " /* note */"))
    assert both(*sides).kinds == ["code"] * 3
