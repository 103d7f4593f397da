"""A kernel answers for the data and the functions that it reaches, and for no others."""

import pytest

from support.cuda import compile_cubin

MODULE = r"""
__constant__ float taps[4] = {0.1f, 0.2f, 0.3f, 0.4f};
__constant__ int lut[4] = {3, 1, 4, 1};
__constant__ int spare[4] = {2, 7, 1, 8};
__device__ int hits, misses, cells[2] = {5, 6}, handed_over[2] = {11, 12};
__device__ int *cell = &cells[1];
__device__ __noinline__ int helper(int v) { return v * 77; }
extern "C" {
__global__ void direct(float *x) { *x = *x * taps[1] + taps[2]; }
__global__ void masked(int *x) { x[threadIdx.x] = lut[x[threadIdx.x] & 3]; }
__global__ void tally(int *x) { atomicAdd(&hits, *x); }
__global__ void follow(int *x) { *x = *cell; }
__global__ void trace(int *x) { printf("x is %d\n", *x); }
__global__ void call(int *x) { *x = helper(*x); }
}
"""
EDITS = {
    "constant added": (
        "__constant__ float",
        "__constant__ int pad[8] = {9}; __constant__ float",
        [],
    ),
    "variable added": ("int hits,", "int calls, hits,", []),
    "printf added": ('"C" {', '"C" { __global__ void hi() { printf("hi"); }', ["hi"]),
    "direct value": ("0.3f", "0.5f", ["direct"]),
    "indexed value": ("4, 1}", "4, 2}", ["masked"]),
    "other table": ("= lut[", "= spare[", ["masked"]),
    "other variable": ("&hits", "&misses", ["tally"]),
    "value behind a pointer": ("{5, 6}", "{5, 7}", ["follow"]),
    "pointer": ("&cells[1]", "&cells[0]", ["follow"]),
    "string": ("x is", "x as", ["trace"]),
    "callee": ("77", "78", ["call"]),
}
ARCHS = [80, 120, *(pytest.param(arch, marks=pytest.mark.full) for arch in (75, 86, 90, 100))]


def compare(diff, text, old, new, arch=80, options=()):
    assert text.count(old) == 1
    sides = text, text.replace(old, new)
    return diff(*({"m.cubin": compile_cubin(side, arch, options)} for side in sides))


def blamed(result):
    entries = result.one("code")["entries"] if "code" in result.kinds else []
    return sorted(entry["name"] for entry in entries if "helper" not in entry["name"])


@pytest.mark.parametrize("options", [[], pytest.param(["-rdc=true"], marks=pytest.mark.full)])
@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_blames_those_that_reach_it(diff, edit, arch, options):
    old, new, expected = EDITS[edit]
    result = compare(diff, MODULE, old, new, arch, options)
    assert blamed(result) == expected and ("code" in result.kinds) == bool(expected)


def test_a_value_that_no_kernel_names_is_still_code(diff):
    assert "'handed_over'" in compare(diff, MODULE, "11, 12", "11, 13").one("code")["message"]


TABLES = """
__constant__ int first[4] = {1, 2, 3, 4};
__constant__ int second[4] = {5, 6, 7, 8};
extern "C" __global__ void k(int *x, const int **out, int n) { %s }
"""


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(
    "body",
    [
        "*x = second[*x - 4];",  # the operand's offset is that of `first`
        "*x = second[threadIdx.x];",  # the table's address is in a register
        "*out = second;",  # no operand names the bank
        "*x = (n ? first : second)[*x & 3];",
        "for (int i = 0; i < n; i++) x[i] = second[i];",
    ],
)
def test_an_address_that_is_computed_hides_no_change(diff, body, arch):
    assert blamed(compare(diff, TABLES % body, "7, 8}", "7, 9}", arch)) == ["k"]


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("place", ["__constant__ int first", 'extern "C"'])
def test_a_constant_beside_a_table_with_any_index_is_no_change(diff, request, place, arch):
    if arch < 90 and "first" in place:
        reason = "the table's address is in bank 2, where it is not recognised"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=arch == 80))
    added = "__constant__ int pad[8] = {9};\n" + place
    assert compare(diff, TABLES % "*x = second[*x];", place, added, arch).kinds == ["source"]


def test_the_folder_in_an_assert_is_no_change_but_its_file_is(diff):
    text = '#line 1 "/one/k.cu"\nextern "C" __global__ void k(int *x) { assert(*x); }'
    assert compare(diff, text, "/one/", "/some/other/").kinds == ["source"]
    assert blamed(compare(diff, text, "k.cu", "j.cu")) == ["k"]


def test_lambdas_pair_by_content_and_other_kernels_by_name(diff):
    text = """template <class F> __global__ void each(float *x, F f) { *x = f(*x); }
    __device__ void *keep[3];
    template <class F> __device__ void *of(F) { return (void *)each<F>; }
    __device__ void use() { /**/ keep[0] = of([](float v) { return v + 1; });
                                 keep[1] = of([](float v) { return v * v; }); }"""
    result = compare(
        diff, text, "/**/", "keep[2] = of([](float v) { return v - 7; });", options=["-rdc=true"]
    )
    kernels = [e for e in result.one("code")["entries"] if e["name"].startswith("void each")]
    assert [entry["message"] for entry in kernels] == ["is new"]
    two = 'extern "C" { __global__ void %s(int *x) { *x = 1; } __global__ void %s(int *x) {} }'
    sides = ({"m.cubin": compile_cubin(two % names)} for names in [("a", "b"), ("b", "a")])
    assert blamed(diff(*sides)) == ["a", "b"]
