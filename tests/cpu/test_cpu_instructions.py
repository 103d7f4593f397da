"""Every row of the instruction table does what the PTX manual says."""

import re
import shutil
import subprocess

import ml_dtypes
import numpy as np
import ptx_model
import pytest
from instruction_cases import CASES, FAMILIES

from support.cuda import BUILD


@pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])
def test_instruction(all_devices, case):
    for device in all_devices:
        case.check(device, case.ptx)


def unused_rows(cases):
    text = "".join(case.ptx + "\0" for case in cases)
    tool = BUILD / "tests/cpu/unused_rows"
    result = subprocess.run([tool], input=text, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_every_row_has_a_case():
    assert unused_rows(CASES) == []
    assert len(unused_rows(CASES[:1])) > 200


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("f16", np.float16), ("bf16", ml_dtypes.bfloat16), ("e5m2", ml_dtypes.float8_e5m2)],
)
def test_the_model_rounds_as_numpy_does(kind, dtype):
    bits = np.array([row[0] for row in ptx_model.source_rows(("f32",))], np.uint32)
    with np.errstate(all="ignore"):
        narrowed = bits.view(np.float32).astype(dtype).astype(np.float64)
    modelled = [ptx_model.rounded(kind, ptx_model.decode("f32", int(value))) for value in bits]
    np.testing.assert_array_equal(modelled, narrowed)


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("ptxas"), reason="there is no ptxas")
@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_the_cases_are_ptx_that_nvidia_accepts(family, tmp_path):
    complaints = []
    # Only cuTile's own assembler knows what it alone emits.
    for case in (case for case in family.CASES if not case.name.startswith("cuTile")):
        (tmp_path / "k.ptx").write_text(case.ptx)
        command = ["ptxas", "-O0", "-arch=" + re.search(r"sm_\w+", case.ptx)[0], "k.ptx"]
        result = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
        if result.returncode:
            complaints.append(f"{case.name}: {result.stderr}")
    assert not complaints, "\n".join(complaints)
