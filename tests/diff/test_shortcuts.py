"""A shortcut saves compiles, and finds just what --no-shortcuts finds."""

import random
import re

import pytest

from support.captures import CORPUS, kernel, launch, needs_corpus, schedule
from support.mutations import RECORDED, kernel_mutants, read_records

PAIR = "struct Pair { float a, b; };\n"
SWAPPED = {"a": "b", "b": "a"}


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


def renamed(text, names):
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


RENAMES = {
    "one": ("float a = x[i]; y[i] = a * a;", {"a": "value"}),
    "chained": ("int l1 = i / 2, l2 = i % 2; y[l1] = x[l2];", {"l2": "l1", "l1": "l0"}),
    "swapped": ("float a = x[i], b = x[i + 1]; y[i] = a - b;", SWAPPED),
    "shadowed": ("float a = x[i]; { float a = 2; y[0] = a; } y[i] = a;", {"a": "b"}),
    "beside a macro": ("float a = x[i]; y[i] = a < 0 ? LARGE : a;", {"a": "b"}),
    "beside shared memory": (
        "__shared__ float s[64]; float a = x[i]; s[i] = a; __syncthreads(); y[i] = s[63 - i];",
        {"a": "b"},
    ),
    "unrolled": ("\n#pragma unroll 2\nfor (int n = 0; n < i; n++) y[i] += x[n];", {"n": "m"}),
    "called": ("float a = x[i]; y[i] = sinf(a) + max(a, 2.f);", {"a": "b"}),
}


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


# In each, the words of head's body correspond one to one to base's, yet mean something else.
NOT_RENAMES = {
    "globals": ("const float a = 1, b = 2;\n", "y[i] = x[i] * a - 2 * b;", SWAPPED),
    "macros": ("#define a 1\n#define b 2\n", "y[i] = x[i] * a - 2 * b;", SWAPPED),
    "enumerators": ("enum { a = 2, b };\n", "y[i] = x[i] * a;", {"a": "b"}),
    "types": ("typedef int a; typedef float b;\n", "const a v = x[i]; y[i] = v;", {"a": "b"}),
    "keywords": ("", "const int v = x[i]; y[i] = v;", {"const": "unsigned"}),
    "operators": ("", "y[i] = i bitand 3;", {"bitand": "bitor"}),
    "truth": ("", "y[i] = x[i] * true;", {"true": "false"}),
    "built-ins": ("", "y[i] = 2 * gridDim .x;", {"gridDim": "clusterDim"}),
    "the warp's size": (
        "",
        "{ int a = 5; y[0] = a; } y[i] = i * warpSize;",
        {"a": "warpSize", "warpSize": "a"},
    ),
    "a hidden built-in": ("", "int a = 5; y[a] = i * warpSize;", {"a": "warpSize"}),
    "functions": ("", "y[i] = 2 * sinf(x[i]);", {"sinf": "cosf"}),
    "their addresses": ("", "float (*f)(float) = & floorf; y[i] = f(x[i]);", {"floorf": "ceilf"}),
    "members": (PAIR, "float a = 1; y[i] = a + ((Pair *)x)[i].a;", {"a": "b"}),
    "members by pointer": (PAIR, "float a = 1; y[i] = a + ((Pair *)x)-> a;", {"a": "b"}),
    "members in a macro": (
        PAIR + "#define GET(p, m) p.m\n",
        "float a = 1; y[i] = a + GET(((Pair *)x)[i], a);",
        {"a": "b"},
    ),
    "members after a macro": (
        PAIR + "#define OF ((Pair *)x)->\n",
        "float a = 1; y[i] = a + OF a;",
        {"a": "b"},
    ),
    "designators": (PAIR, "float a = 1; Pair p = {a: x[i]}; y[i] = a + *(float *)&p;", {"a": "b"}),
    "offsets": (PAIR, "float a = 1; y[i] = a + offsetof(Pair, a);", {"a": "b"}),
    "namespaces": (
        "namespace n { const int a = 1, b = 2; }\n",
        "int a = i; y[a] = n::a;",
        {"a": "b"},
    ),
    "a using-directive": (
        "namespace n { const int a = 2, b = 3; } using namespace n;\n",
        "y[i] = x[i] * a;",
        {"a": "b"},
    ),
    "an inherited member": (
        "struct Mixed { char a; double b; };\n",
        "int a = i; struct S : Mixed { char t[9 * sizeof(a)]; }; y[a] = sizeof(S);",
        {"a": "b"},
    ),
    "caught by a macro": (
        "#define V (a)\n",
        "float a = x[0], b = x[1]; y[i] = V + a / b;",
        SWAPPED,
    ),
    "caught by two macros": (
        "#define W a\n#define V (W)\n",
        "float a = x[0], b = x[1]; y[i] = V + a / b;",
        SWAPPED,
    ),
    "caught by a macro of two meanings": (
        "#if __CUDA_ARCH__\n#define V (a)\n#else\n#define V (1)\n#endif\n",
        "float a = x[0], b = x[1]; y[i] = V + a / b;",
        SWAPPED,
    ),
    "made a string": (
        "#define SIZE(v) sizeof(#v)\n",
        "int a = i; y[a] = SIZE(a);",
        {"a": "long_name"},
    ),
    "in an assertion": ("", "int a = i; assert(a < 9);", {"a": "b"}),
    "pasted": (
        "const int v_a = 1, v_b = 2;\n#define V(n) v_ ## n\n",
        "int a = i; y[a] = V(a);",
        {"a": "b"},
    ),
    "merged": ("", "float a = x[0]; { float b = x[1]; y[i] = a - b; }", {"b": "a"}),
    "in a literal": ("", "int a = i; y[a] = 'a';", {"a": "b"}),
    "a literal's prefix": ("", 'int u = i; y[u] = sizeof(u"x");', {"u": "U"}),
    "in a raw string": ("", 'int a = i; y[a] = sizeof(R"(" a ")");', {"a": "long_name"}),
    "a number's suffix": ("", "int u = i; y[u] = (i - 5u) / 2;", {"u": "l", "5u": "5l"}),
    "to no declaration": ("", "int a = i; y[a] = i * b;", {"b": "c"}),
    "to a keyword": ("", "int a = i; y[a] = 1;", {"a": "class"}),
    "to a header's macro": ("", "int a = i; y[a] = 1;", {"a": "NULL"}),
}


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
