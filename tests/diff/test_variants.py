"""Edits to a loose file that its build for one architecture, linked alone, does not show."""

import pytest

KERNEL = "__global__ void k(float *o, float x) {{\n{}\n}}\n"
PLAIN = KERNEL.format("*o = x;")


def branch(test, prelude=""):
    return prelude + KERNEL.format(f"#if {test}\n*o = x + STEP;\n#else\n*o = x;\n#endif")


def edited(diff, text, before="1", after="2", name="k.cu", options=()):
    sides = ({name: text.replace("STEP", step)} for step in (before, after))
    return diff(*sides, *options)


@pytest.mark.parametrize(
    "text, words",
    [
        ("__device__ float f(float x) { return x + STEP; }\n" + PLAIN, "as relocatable code"),
        (branch("__CUDA_ARCH__ >= 900"), "for sm_90"),
        (branch("__CUDA_ARCH__ / 100 == 8 && __CUDA_ARCH__ % 100"), "for sm_86"),
        (branch("__CUDA_ARCH__ == 860"), "for sm_86"),
        (branch("defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700"), "for sm_61"),
        pytest.param(branch("__CUDA_ARCH_FEAT_SM90_ALL"), "for sm_90", marks=pytest.mark.full),
        pytest.param(
            branch("__CUDA_ARCH__ >= ADA", "#define ADA 890\n"), "for sm_89", marks=pytest.mark.full
        ),
        (
            "enum { n = STEP };\n" + branch("__CUDA_ARCH__ > 890").replace("STEP", "n"),
            "for sm_90",
        ),
    ],
    ids=["exported", "newer", "computed", "equal", "older", "feature", "named", "constant"],
)
def test_an_edit_that_only_another_build_shows(diff, text, words):
    assert f"built {words}, machine code" in edited(diff, text).one("code")["message"]


@pytest.mark.parametrize(
    "text, before, after",
    [
        (branch("__CUDA_ARCH__ >= 900"), "2", "(1 + 1)"),
        ("STEP\n" + PLAIN, "", "__device__ float added(float x) { return x; }"),
        ("static __device__ float f(float x) { return x + STEP; }\n" + PLAIN, "1", "2"),
        ("__device__ float f(float STEP) { return STEP; }\nstatic " + PLAIN, "a", "b"),
        (
            "__device__ inline float STEP(float x) { return x; }\n"
            + KERNEL.format("*o = STEP(x);"),
            "f",
            "g",
        ),
        ("#if __CUDA_ARCH__ < 800\n#error old\n#endif\n" + KERNEL.format("*o = STEP;"), "2", "2.f"),
    ],
    ids=["branch", "added", "static", "parameter", "inline", "unsupported"],
)
def test_an_edit_that_no_build_shows(diff, text, before, after):
    assert edited(diff, text, before, after).kinds == ["source"]


@pytest.mark.parametrize("test", ["__CUDA_ARCH__ >= 900", "__CUDA_ARCH__ == 750"])
@pytest.mark.parametrize("before", ["1", "unknown"])
def test_a_branch_that_does_not_compile(diff, test, before):
    message = edited(diff, branch(test), before, "nothing").one("code")["message"]
    assert "could not be compared: for sm_" in message
    assert "on head it does not compile" in message


def test_a_function_that_ptx_exports(diff):
    text = (
        ".version 7.0\n.target sm_80\n.address_size 64\n"
        ".visible .func (.param .b32 r) f() { st.param.b32 [r], STEP; ret; }\n"
        ".visible .entry k() { ret; }\n"
    )
    assert edited(diff, text, name="k.ptx").kinds == ["code"]


def test_relocatable_code_that_the_user_asked_for(diff):
    text = "__device__ float f(float STEP) { return STEP; }\n" + PLAIN
    assert edited(diff, text, "a", "b", options=["--nvrtc-options=-rdc=true"]).kinds == ["source"]
