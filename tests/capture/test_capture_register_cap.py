"""A module that was loaded with CU_JIT_MAX_REGISTERS is rebuilt with that cap."""

import pytest

from support.captures import kernel, launch, schedule
from support.cuda import compile_ptx

# Every value is live until the last is loaded, so without a cap it takes over 64 registers.
BODY = """
    float v[96];
    _Pragma("unroll") for (int j = 0; j < 96; j++) v[j] = ((volatile float *)y)[j % 64];
    _Pragma("unroll") for (int j = 0; j < 96; j++) ((volatile float *)y)[i] = v[95 - j] * FACTOR;
"""


def registers(result):
    resources = result.one("code")["resources"]
    return [resources[side]["registers"] for side in ("base", "head")]


@pytest.mark.parametrize("language", ["cuda", "ptx"])
def test_the_cap_that_a_module_was_loaded_with(project, diff, language):
    def capture(factor):
        text = kernel("k", BODY.replace("FACTOR", factor))["source"]
        image = f"compiled({text!r})" if language == "cuda" else f"{compile_ptx(text)!r}.encode()"
        return project.script(f"""
            module = made("ModuleLoadDataEx", {image}, 1, (c_int * 1)(0), (c_void_p * 1)(64))
            launch(made("ModuleGetFunction", module, b"k"), upload(), upload(), block=1)
        """)

    base, head = capture("2"), capture("3")
    assert head.kernels["k"]["language"] == language
    assert max(registers(diff(base.path, head.path))) <= 64


@pytest.mark.parametrize("options", [[], ["--maxrregcount=200"]])
def test_the_cap_is_taken_from_a_stored_launch(diff, options):
    def side(factor, **hints):
        step = launch("k", "y", "x", **hints) | {"block": [1]}
        return [kernel("k", BODY.replace("FACTOR", factor), options=options), schedule(step)]

    capped = {"hints": "-maxrregcount=64 carveout=25"}
    assert min(registers(diff(side("2"), side("3")))) > 64
    assert max(registers(diff(side("2", **capped), side("3", **capped)))) <= 64
