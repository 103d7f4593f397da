"""The host finds a module's variables by name, so equal instructions are not enough."""

import pytest

from support.captures import buffer, kernel, launch, schedule, source
from support.cuda import compile_with_nvrtc

SPACES = ["__constant__", "__device__", "__managed__", "static __constant__"]


def text(first, second, space="__constant__", name="k"):
    """The first variable scales, and the second is added."""
    prelude = f"{space} float {first} = 1, {second} = 1;\n"
    if "static" in space:  # or the compiler folds them
        prelude += f"__device__ const float *kept[] = {{&{first}, &{second}}};\n"
    body = f"y[i] = x[i] * {first} + {second};"
    return source(name, "float *y, const float *x", body, prelude)


def launched(*names, space):
    given = {"scale": 2, "bias": 100}
    buffers = [buffer(n, count=1, name=n, contents=[v]) | {"global": n} for n, v in given.items()]
    step = launch("k", "y", "x", globals=[{"buffer": name} for name in given])
    return [kernel("k", source=text(*names, space)), schedule(step, buffers=buffers)]


@pytest.mark.parametrize("space", SPACES[:2])
def test_variables_that_swap_places_and_roles_change_results(diff, space):
    result = diff(launched("scale", "bias", space=space), launched("bias", "scale", space=space))
    assert result.kinds == ["code", "output"]


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("ending", ["cu", "ptx", "cubin"])
def test_a_swap_in_a_loose_file_is_code(diff, space, ending):
    def side(*names):
        made = text(*names, space)
        if ending != "cu":
            made = compile_with_nvrtc(made, ["-arch=sm_80"], ending.upper())
        return {f"k.{ending}": made}

    result = diff(side("scale", "bias"), side("bias", "scale"))
    assert result.kinds == ["code"], result.stdout


def test_the_finding_names_the_variable_and_a_plain_rename_is_source(diff):
    def side(*names):
        return [kernel("k", source=text(*names))]

    assert "'bias'" in diff(side("scale", "bias"), side("bias", "gain")).one("code")["message"]
    assert diff(side("scale", "bias"), side("gain", "bias")).kinds == ["source"]


@pytest.mark.parametrize("space", SPACES[:2])
def test_neither_shortcuts_nor_the_cache_hide_a_swap(diff, tmp_path, space):
    def side(*names):
        return [kernel(f"k{n}", source=text(*names, space, f"k{n}")) for n in range(4)]

    sides = side("scale", "bias"), side("bias", "scale")
    cold, warm = (diff(*sides, "--cache", tmp_path / "cache") for _ in range(2))
    assert cold.kinds == warm.kinds == ["code"] * 4
    assert warm.report["compiled"] == 0 < cold.report["compiled"]
