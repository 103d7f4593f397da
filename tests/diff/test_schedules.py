"""Schedules are compared as graphs."""

import random

import pytest

from support.captures import HEADER, buffer, kernel, launch, schedule, single

NO_LAUNCH = ("--launch", "none")
UNARY = [kernel("inc"), kernel("dbl", "y[i] = x[i] * 2;"), kernel("neg", "y[i] = -x[i];")]
SUB = kernel("sub", "y[i] = a[i] - b[i];", "float *y, const float *a, const float *b")


def of(*launches, kernels=(*UNARY, SUB), **fields):
    return [*kernels, schedule(*launches, **fields)]


@pytest.mark.parametrize(
    "head, words",
    [
        (of(launch("inc", "y", "x", grid=1)), "grid 2x1x1 -> 1x1x1"),
        (of(launch("inc", "y", "x", block=16)), "block 32x1x1 -> 16x1x1"),
        (of(launch("inc", "y", "x", shared=8)), "dynamic shared bytes 0 -> 8"),
        (of(launch("inc", "y", {"buffer": "x", "offset": 4})), "offset into 'x' 0 -> 4"),
        (of(launch("inc", "y", "y"), buffers=[buffer("x")]), "it uses 'y'"),
        (of(launch("inc", "y", "x"), buffers=[buffer("x", count=65)]), "256 -> 260 bytes"),
        (of(launch("inc", "y", "x"), buffers=[buffer("x", "i32")]), "f32 -> i32"),
        (of(launch("inc", "y", "x"), buffers=[buffer("y", output=True)]), "now an output"),
        (of(launch("inc", "y", "x"), launch("inc", "y", "x")), "launches 1 -> 2"),
        (of(launch("inc", "y", "x"), buffers=[buffer("z")]), "buffer 'z' is new"),
    ],
)
def test_each_difference_is_named(diff, head, words):
    result = diff(of(launch("inc", "y", "x")), head, *NO_LAUNCH)
    assert result.kinds == ["schedule"] and words in result.one("schedule")["message"]
    assert result.report["compiled"] == 0


def test_scalars_differ_to_the_last_bit(diff):
    sides = (of(launch("inc", {"i64": str(2**62 + n)})) for n in (0, 1))
    assert f"i64 {2**62} -> i64 {2**62 + 1}" in diff(*sides, *NO_LAUNCH).one("schedule")["message"]


def test_differing_contents_are_no_finding(diff):
    assert diff(*(single(buffers=[buffer("x", contents=[n] * 64)]) for n in (1, 2))).status == 0


def test_the_ptx_proves_readers_of_one_buffer_independent(diff):
    first, second = launch("inc", "a", "x"), launch("dbl", "b", "x")
    assert diff(of(first, second), of(second, first)).kinds == []


@pytest.mark.parametrize(
    "first, second",
    [
        (launch("inc", "t", "x"), launch("dbl", "y", "t")),
        (launch("inc", "y", "x"), launch("dbl", "x", "z")),
        (launch("inc", "y", "x"), launch("dbl", "y", "z")),
        ({"op": "fill", "to": {"buffer": "x"}, "value": {"f32": 3}}, launch("dbl", "y", "x")),
    ],
)
def test_dependent_launches_keep_their_order(diff, first, second):
    result = diff(of(first, second), of(second, first))
    assert result.kinds == ["output", "schedule"]
    assert "changed places" in result.one("schedule")["message"]


@pytest.mark.parametrize(
    "body, prelude",
    [
        ("y[i] = 1; atomicAdd((float *)x, 1);", ""),
        (
            "y[i] = 1; set((float *)x + i);",
            "__device__ __noinline__ void set(float *p) { *p = 1; }\n",
        ),
        ("float *p[2] = {y, (float *)x}; p[(int)y[0] & 1][i] = 1;", ""),
        ("__shared__ float *volatile p; p = (float *)x; __syncthreads(); p[i] = y[i];", ""),
    ],
)
def test_a_write_by_any_road_is_a_dependency(diff, body, prelude):
    kernels = [*UNARY, kernel("sly", body, prelude=prelude)]
    first, second = launch("inc", "a", "x"), launch("sly", "b", "x")
    sides = of(first, second, kernels=kernels), of(second, first, kernels=kernels)
    assert diff(*sides, *NO_LAUNCH).kinds == ["schedule"]


def test_a_modules_variable_is_a_dependency(diff):
    kernels = [kernel("next", "if (!i) *y = x[0] + turn++;", prelude="__device__ int turn;\n")]
    first, second = launch("next", "a", "x", grid=1), launch("next", "b", "z")
    sides = of(first, second, kernels=kernels), of(second, first, kernels=kernels)
    assert diff(*sides).kinds == ["output", "schedule"]


def test_without_proof_a_shared_buffer_is_a_dependency(diff):
    kernels = [kernel(name, name, language="metal") for name in "ab"]
    first, second = launch("a", "y", "x"), launch("b", "z", "x")
    assert diff(
        of(first, second, kernels=kernels), of(second, first, kernels=kernels), *NO_LAUNCH
    ).kinds == ["schedule"]


def test_a_changed_kernel_pairs_with_its_like_wherever_it_stands(diff):
    def side(local, order):
        kernels = [
            kernel(f"k{order[0]}", f"float {local} = x[i]; y[i] = expf({local}) + 1;", id="a"),
            kernel(
                f"k{order[1]}", f"float {local} = x[i]; y[i] = {local} > 0 ? {local} : 0;", id="b"
            ),
        ]
        launches = launch("a", "p", "q"), launch("b", "r", "s")
        return of(*(launches[n] for n in order), kernels=kernels)

    assert diff(side("v", (0, 1)), side("w", (1, 0))).kinds == ["source", "source"]


def test_one_of_several_equal_launches_changes(diff):
    kernels = [*UNARY, kernel("inc2", "y[i] = (x[i]) + 1;")]
    base = of(*[launch("inc", "x", "x")] * 3, kernels=kernels)
    head = of(launch("inc2", "x", "x"), *[launch("inc", "x", "x")] * 2, kernels=kernels)
    assert diff(base, head).kinds == ["source"]


def random_graph(rng):
    """Few kernels and sizes, so that many launches look alike."""
    launches, names = [], ["in0", "in1", "in2"]
    for _ in range(rng.randint(2, 40)):
        target = rng.choice(names) if rng.random() < 0.15 else f"t{len(names)}"
        reads = [rng.choice(names[-6:] + names[:2]) for _ in range(rng.randint(1, 2))]
        args = [{"buffer": target, "access": "w"}] + [{"buffer": n, "access": "r"} for n in reads]
        launches.append(launch("sub" if len(reads) == 2 else rng.choice(["inc", "dbl"]), *args))
        names.append(target)
    return launches


def conflict(a, b):
    return any(
        x["buffer"] == y["buffer"] and "w" in (x["access"], y["access"])
        for x in a["args"]
        for y in b["args"]
    )


def shuffled(launches, rng):
    left, order = list(launches), []
    while left:
        ready = [n for n in range(len(left)) if not any(conflict(left[n], e) for e in left[:n])]
        order.append(left.pop(rng.choice(ready)))
    return [
        item | {"args": [arg | {"buffer": arg["buffer"][::-1]} for arg in item["args"]]}
        for item in order
    ]


def test_any_order_of_independent_launches_is_the_same_schedule(diff):
    rng = random.Random(1)
    graphs = [random_graph(rng) for _ in range(300)]
    base = [schedule(*graph, name=str(n)) for n, graph in enumerate(graphs)]
    head = [schedule(*shuffled(graph, rng), name=str(n)) for n, graph in enumerate(graphs)]
    result = diff([*UNARY, SUB, *base], [*UNARY, SUB, *head], *NO_LAUNCH)
    assert (result.kinds, result.report["schedules"]["compared"]) == ([], 300)


def test_a_dropped_launch_never_passes(diff):
    rng = random.Random(2)
    graphs = [random_graph(rng) for _ in range(100)]
    base = [schedule(*graph, name=str(n)) for n, graph in enumerate(graphs)]
    for graph in graphs:
        graph.pop(rng.randrange(len(graph)))
    head = [schedule(*shuffled(graph, rng), name=str(n)) for n, graph in enumerate(graphs)]
    assert diff([*UNARY, SUB, *base], [*UNARY, SUB, *head], *NO_LAUNCH).kinds == ["schedule"] * 100


def test_schedules_and_lone_kernels_on_one_side(diff):
    more = single() + [schedule(launch("k", "y", "x"), name="extra"), SUB]
    added, removed = diff(single(), more), diff(more, single())
    assert (added.status, added.kinds) == (0, ["added", "added"])
    assert (removed.status, [f["name"] for f in removed.all("removed")]) == (1, ["extra", "sub"])


@pytest.mark.parametrize("header, status", [({"partial": True}, 0), ({"exit_status": 3}, 2)])
def test_an_incomplete_capture_removes_nothing(diff, header, status):
    base = single() + [schedule(launch("k", "y", "x"), name="extra"), SUB]
    result = diff(base, [HEADER | header, *single()], "--message", "[run_process_replay]")
    assert (result.status, result.kinds) == (status, ["unclear"])
    assert "not run" in result.one("unclear")["message"]
