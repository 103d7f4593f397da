"""A suite of tinygrad's operations gets the right verdict, with either of its CUDA renderers."""

import re
import shutil
import sys

import pytest

from support.cuda import ROOT, toolkit
from support.recorder import Project, needs_clients

pytestmark = [pytest.mark.full, needs_clients]

POLICY = ["--policy", "assert-when-flagged", "--always-fail", "output"]
# In each, `a & b` becomes `a | b`.
WRONG_OPERATORS = {
    "CUDA": """
        from tinygrad.renderer.cstyle import CUDARenderer
        from tinygrad.uop.ops import Ops
        CUDARenderer.code_for_op[Ops.AND] = CUDARenderer.code_for_op[Ops.OR]
    """,
    "CUDA:PTX": """
        from tinygrad.renderer.ptx import PTXRenderer
        from tinygrad.uop.ops import Ops
        PTXRenderer.code_for_op[Ops.AND] = PTXRenderer.code_for_op[Ops.OR]
    """,
}


def tinygrad_settings(project, renderer):
    return {
        "DEV": renderer,
        "PARALLEL": "0",
        "CACHEDB": str(project.root / "cache.db"),
        "CUDA_PATH": str(next(i for i in toolkit()[1] if (i / "cuda_fp16.h").exists()).parent),
    }


@pytest.fixture(scope="module", params=WRONG_OPERATORS)
def renderer(request):
    return request.param


@pytest.fixture(scope="module")
def capture(renderer, tmp_path_factory):
    def run(*arguments, patch="", **settings):
        project = Project(tmp_path_factory.mktemp("suite") / "repository")
        shutil.copy(ROOT / "tests/cpu/tinygrad_awkward_sizes.py", project.root / "test_ops.py")
        shutil.copy(ROOT / "tests/cpu/tinygrad_differential.py", project.root)
        project.write("conftest.py", patch)
        return project.pytest(
            *arguments,
            PYTHONPATH=str(ROOT / "tests"),
            **tinygrad_settings(project, renderer),
            **settings,
        )

    return run


@pytest.fixture(scope="module")
def base(capture):
    return capture()


def test_every_operation_agrees_with_numpy(base, renderer):
    passed = int(re.search(r"(\d+) passed", base.stdout)[1])
    assert passed >= 300 and len(base.schedules) >= 300
    languages = {kernel["language"] for kernel in base.records("kernel")}
    assert languages == {"ptx" if renderer == "CUDA:PTX" else "cuda"}
    assert "cannot" not in base.stderr


@pytest.mark.parametrize("how", ["reversed", "xdist"])
def test_order_does_not_matter(base, capture, diff, how):
    head = capture("-n2") if how == "xdist" else capture(REVERSED="1")
    result = diff(base.path, head.path)
    assert (result.status, result.kinds, result.report["verdict"]) == (0, [], "pass")
    assert result.report["kernels"]["identical"] == len(base.records("kernel"))


def test_a_wrong_operator_fails_though_other_changes_only_warn(capture, renderer, diff):
    """The suite's own check is taken out, so that only kreplay can notice."""
    unchecked = """
        import tinygrad_differential
        tinygrad_differential.check = lambda *_: None
    """
    chosen = "-k", "logic and int32"
    sides = [capture(*chosen, patch=unchecked + patch) for patch in ("", WRONG_OPERATORS[renderer])]
    result = diff(*(side.path for side in sides), *POLICY)
    assert result.status == 1 and set(result.kinds) == {"code", "output"}
    assert diff(*(side.path for side in sides), *POLICY[:2]).status == 0


def test_rounding_that_an_optimiser_magnifies_is_no_edge(project, diff):
    """Where tanh saturates, a gradient is all rounding error, and Adam keeps only its sign."""
    program = """
        import sys
        import numpy as np
        from tinygrad import Context, Tensor, nn
        draw = lambda *shape: Tensor(np.random.default_rng(0).uniform(-2, 2, shape).astype("f"))
        weights = draw(33, 20)
        optimiser = nn.optim.Adam([weights])
        with Context(TRAINING=1):
            x = draw(8, 33) @ weights
            eval(sys.argv[1]).sum().backward()
            optimiser.step()
        weights.numpy()
    """
    sides = [
        project.capture(
            sys.executable,
            project.write("step.py", program),
            tanh,
            **tinygrad_settings(project, "CUDA"),
        )
        for tanh in ("2 * (2 * x).sigmoid() - 1", "1 - 2 * (-2 * x).sigmoid()")
    ]
    result = diff(*(side.path for side in sides))
    assert set(result.kinds) == {"code"} and result.report["hard_inputs"]["tried"] == 1
