"""A changed kernel that crosses a line is `resources`, in every sort of capture."""

import json
import re
import shutil
import subprocess

import pytest

from support import builds, captures
from support.captures import kernel, launch, schedule
from support.cuda import compile_cubin, compile_ptx
from support.schema import check_schema

GATE = ("--fail-on", "resources")
UNLAUNCHED = ("--launch", "none")
CASES = captures.ROOT.parent / "shared" / "cases" / "kernels"
PLAIN = "y[i] = x[i] + 1;"
FP64 = "y[i] = x[i] * 0.1;"
STACK = """float r[32] = {};
  for (int j = 0; j < (int)x[0]; j++) r[(int)x[j] & 31] += x[j];
  y[i] = r[(int)x[i] & 31];"""


def live(count, factor="0.5f"):
    """So many values are needed at once."""
    every = f'_Pragma("unroll") for (int j = 0; j < {count}; j++)'
    return f"""float a[{count}], t = 0;
  {every} a[j] = x[i + j];
  _Pragma("unroll 1") for (int n = 0; n < gridDim.x; n++)
    {every} a[j] = a[j] * {factor} + x[n] * a[(j + 1) % {count}];
  {every} t += a[j];
  y[i] = t;"""


def tile(floats):
    return f"__shared__ float s[{floats}]; s[i] = x[i]; __syncthreads(); y[i] = s[63 - i];"


def program(body, bounds="", name="k"):
    """Its symbol is mangled."""
    return (
        f"__global__ void {bounds} {name}(float *y, const float *x) {{\n"
        f"  int i = threadIdx.x;\n  {body}\n}}\n"
    )


def recorded(source, block=256, **fields):
    return [kernel("k", source=source), schedule(launch("k", "y", "x", block=block, **fields))]


SORTS = {
    "launched": recorded,
    "unlaunched": lambda source: [kernel("k", source=source)],
    "cu": lambda source: {"a.cu": source},
    "ptx": lambda source: {"a.ptx": compile_ptx(source)},
    "cubin": lambda source: {"a.cubin": compile_cubin(source)},
    "library": lambda source: {"a.so": builds.library(source, archs=(80,))},
}
FULL = "__launch_bounds__(1024, 2)"  # leaves a thread 32 registers
SPILLING = program(live(48), FULL)
CROSSINGS = {
    "spill": (program(live(8), FULL), SPILLING),
    "stack": (program(PLAIN), program(STACK)),
    "fp64": (program(PLAIN), program(FP64)),
    "occupancy": (program(live(8)), program(live(48))),
}


@pytest.fixture
def gate(diff, tmp_path):
    def run(base, head, *rules, options=GATE, **keys):
        config = tmp_path / "config.json"
        config.write_text(json.dumps({"kernels": {"rules": rules} | keys}))
        return diff(base, head, "--config", config, "--arch", "sm_80", *UNLAUNCHED, *options)

    return run


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("reason", CROSSINGS)
def test_crossing_a_line_fails_the_gate(gate, sort, reason):
    result = gate(*map(SORTS[sort], CROSSINGS[reason]))
    assert (result.status, result.kinds) == (1, ["code", "resources"]), result.stdout
    assert result.one("resources")["reason"] == reason
    assert result.body.startswith("resources ")
    check_schema(result.report)


@pytest.mark.parametrize("reason", CROSSINGS)
def test_undoing_or_allowing_it_passes(gate, reason):
    base, head = map(recorded, CROSSINGS[reason])
    assert gate(head, base).kinds == ["code"]
    assert gate(base, head, {"match": "k", "allow": reason}).kinds == ["code"]
    assert gate(base, head, {"match": "other", "allow": reason}).status == 1


@pytest.mark.parametrize("sort", SORTS)
def test_an_ordinary_edit_passes_despite_old_spills_and_doubles(gate, sort):
    sides = (SORTS[sort](program(live(48, factor), FULL)) for factor in ("0.3", "0.7"))
    result = gate(*sides, {"match": "*", "limit": {"registers": 16}})
    assert (result.status, result.kinds) == (0, ["code"]), result.stdout


def test_it_fails_by_default_and_a_flag_accepts_it(diff):
    sides = [recorded(source, block=32) for source in CROSSINGS["fp64"]]
    assert diff(*sides, *UNLAUNCHED, "--message", "[run_process_replay: code]").status == 1
    assert (
        diff(*sides, *UNLAUNCHED, "--message", "[run_process_replay: code,resources]").status == 0
    )


def test_the_totals_name_a_spilling_kernel_once(gate):
    totals = gate(*map(recorded, CROSSINGS["spill"])).report["totals"]
    assert len(totals["newly_spill"]) == 1


@pytest.mark.skipif(not shutil.which("ptxas"), reason="ptxas is not installed")
@pytest.mark.parametrize("arch", [80, 90, 120])
def test_the_amounts_are_those_of_ptxas(gate, tmp_path, arch):
    source = program(f"{live(80)} {tile(256)} y[i + 1] = t;", "__launch_bounds__(1024)")
    (tmp_path / "k.ptx").write_text(compile_ptx(source))
    command = ["ptxas", "-v", f"-arch=sm_{arch}", tmp_path / "k.ptx", "-o", tmp_path / "k.cubin"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    zeros = dict.fromkeys(["registers", "shared", "spill", "stack"], 0)
    kept = {"kept.cu": program(PLAIN, name="kept")}
    head = kept | {"k.cubin": (tmp_path / "k.cubin").read_bytes()}
    message = gate(kept, head, {"match": "k", "limit": zeros}).one("resources")["message"]
    for ours, theirs in {
        "registers": "registers",
        "shared memory": "bytes smem",
        "spill stores": "bytes spill stores",
        "stack": "bytes stack frame",
    }.items():
        amount = re.search(rf"(\d+) {theirs}", log)[1]
        assert re.search(rf"{ours} {amount}\b", message), log + message


@pytest.mark.parametrize("sort", SORTS)
def test_a_limit_applies_by_demangled_name(gate, sort):
    sides = [SORTS[sort](program(tile(floats))) for floats in (64, 128)]
    over = gate(*sides, {"match": "k(float*, *)", "limit": {"shared": 511}}).one("resources")
    assert over["reason"] == "shared"
    assert "shared memory 256 -> 512 B, over the limit of 511" in over["message"]
    rules = {"match": "*", "limit": {"shared": 1}}, {"match": "k", "limit": {"shared": 512}}
    assert gate(*sides, *rules).status == 0


@pytest.mark.parametrize("reason", ["registers", "size"])
def test_growth_is_a_percentage_of_base(gate, reason):
    sides = recorded(program(live(4))), recorded(program(live(16)))
    amounts = gate(*sides).one("code")["resources"]
    growth = 100 * (amounts["head"][reason] / amounts["base"][reason] - 1)
    assert gate(*sides, {"match": "k", "growth": {reason: growth + 1}}).status == 0
    result = gate(*sides, {"match": "k", "growth": {reason: f"{growth - 1}%"}})
    assert result.one("resources")["reason"] == reason


def test_a_limit_on_spills_replaces_the_default_and_stops_old_ones_from_growing(gate):
    base, head = map(recorded, CROSSINGS["spill"])
    worse = recorded(program(live(64), FULL))
    assert gate(base, head, {"match": "k", "limit": {"spill": 100_000}}).status == 0
    assert gate(head, worse).status == 0
    assert gate(head, worse, {"match": "k", "limit": {"spill": 0}}).status == 1


@pytest.mark.parametrize("sort", ["cu", "cubin", "library"])
def test_a_new_kernel_answers_only_to_configured_limits(gate, sort):
    kept = program(PLAIN, name="kept")
    sides = SORTS[sort](kept), SORTS[sort](kept + SPILLING)
    assert gate(*sides, {"match": "*", "growth": {"size": 0}}).status == 0
    result = gate(*sides, {"match": "*", "limit": {"registers": 1}})
    assert "it is new, with registers 32, over" in result.one("resources")["message"]


def test_a_new_recorded_kernel_answers_to_them_too(gate):
    kept = [kernel("kept")]
    result = gate(kept, kept + recorded(SPILLING), {"match": "k", "limit": {"spill": 0}})
    assert (result.status, result.kinds) == (1, ["added", "resources"])


def test_each_entry_of_a_file_is_judged_and_can_be_ignored(gate):
    bodies = {"a": "y[i] = 2;", "b": FP64, "c": STACK}
    base = {"a.cu": "".join(program(PLAIN, name=name) for name in bodies)}
    head = {"a.cu": "".join(program(body, name=name) for name, body in bodies.items())}
    found = gate(base, head).all("resources")
    assert sorted((f["name"], f["message"][:2], f["reason"]) for f in found) == [
        ("a.cu", "b:", "fp64"),
        ("a.cu", "c:", "stack"),
    ]
    assert gate(base, head, ignore=["b"]).one("resources")["reason"] == "stack"
    assert gate(base, head, ignore=["a.cu"]).status == 0


def test_a_built_kernel_has_one_finding_that_lists_where_it_crossed(gate):
    body = f"\n#if __CUDA_ARCH__ >= 860\n{FP64}\n#else\ny[i] = 2;\n#endif"
    sides = ({"a.so": builds.library(program(b), archs=(80, 86, 90))} for b in (PLAIN, body))
    finding = gate(*sides).one("resources")
    assert finding["name"] == "k" and "on sm_86, it newly uses FP64" in finding["message"]
    assert finding["archs"] == ["sm_86", "sm_90"]


def test_launch_bounds_give_the_block_of_a_kernel_that_nothing_launches(gate):
    """164 KiB hold 16 blocks of 128 threads with 8 KiB each, and 9 with 16 KiB."""
    sides = (SORTS["cubin"](program(tile(n), "__launch_bounds__(128)")) for n in (2048, 4096))
    assert gate(*sides).one("resources")["occupancy"] == {"base": 1, "head": 9 * 4 / 64}


def test_dynamic_shared_memory_counts_and_a_smaller_block_does_not(gate):
    base, edited = recorded(program(PLAIN)), program(live(8))
    assert gate(base, recorded(edited, block=32)).status == 0
    assert gate(base, recorded(edited, shared=40960)).one("resources")["reason"] == "occupancy"


def launched_twice(source):
    """32 blocks of 32 threads leave each 64 registers; blocks of 256 need to do with 32."""
    launches = {"a": 32, "b": 32, "c": 256, "d": 256, "e": 512}
    return [kernel("k", source=source)] + [
        schedule(launch("k", "y", "x", block=block), name=name) for name, block in launches.items()
    ]


def test_every_launch_counts_and_shards_give_the_same_finding(diff, tmp_path):
    sides = [launched_twice(program(live(count))) for count in (8, 36)]
    whole = diff(*sides, *UNLAUNCHED).one("resources")
    assert whole["schedule"] == "c"
    paths = [tmp_path / f"{index}.json" for index in (1, 2, 3)]
    for index, path in enumerate(paths, 1):
        path.write_text(json.dumps(diff(*sides, *UNLAUNCHED, "--shard", f"{index}/3").report))
    assert captures.run(tmp_path, "merge", *paths).one("resources") == whole


def old_cubin(source):
    """As before CUDA 12.9: the version is 12.4, and no list tells which instructions spill."""
    return re.sub(rb"\x04\x37\x04\x00.\0\0\0", b"\x04\x37\x04\x00\x7c\0\0\0", compile_cubin(source))


UNKNOWABLE = {
    "another language": lambda body: [kernel("k", body, language="metal")],
    "a template with no instance": lambda body: {"a.cu": "template <int N> " + program(body)},
    "a header that nothing includes": lambda body: {"a.cu": program(PLAIN), "b.cuh": program(body)},
    "PTX alone": lambda body: {"a.so": builds.library(program(body), archs=(), ptx=(80,))},
    "an old cubin": lambda body: {
        "a.cubin": old_cubin(
            program(STACK.replace("32", "64").replace("31", "63") if body == FP64 else STACK)
        )
    },
}


@pytest.mark.parametrize("make", UNKNOWABLE.values(), ids=UNKNOWABLE)
def test_the_gate_is_an_error_where_resources_cannot_be_known(gate, make):
    result = gate(make(PLAIN), make(FP64))
    assert result.status == 2 and "lists `resources`" in result.report["why"], result.stdout
    assert gate(make(PLAIN), make(FP64), options=("--fail-on", "removed")).status == 0


GREEDY = program(live(80))
TOO_LARGE = {
    "bounds were dropped": (recorded(program(live(80), "__launch_bounds__(1024)"), 1024), 1024),
    "the block grew": (recorded(GREEDY, 256), 1024),
    "the schedule is new": ([kernel("k", source=GREEDY)], 1024),
}


@pytest.mark.parametrize("launching", ["changed", "none"])
@pytest.mark.parametrize(("base", "block"), TOO_LARGE.values(), ids=TOO_LARGE)
def test_a_launch_that_no_gpu_has_the_registers_for_is_broken(diff, base, block, launching):
    result = diff(base, recorded(GREEDY, block), *GATE, "--launch", launching)
    finding = result.one("broken")
    assert (result.status, finding["reason"], result.all("resources")) == (1, "registers", [])
    assert "no GPU can launch 1024 threads" in finding["message"]


def test_the_largest_block_that_fits_passes_and_an_old_misfit_is_not_new(diff):
    base = recorded(GREEDY, 256)
    message = diff(base, recorded(GREEDY, 1024)).one("broken")["message"]
    most = int(re.search(r"at most (\d+)", message)[1])
    assert diff(base, recorded(GREEDY, most), *UNLAUNCHED).kinds == ["schedule"]
    assert diff(base, recorded(GREEDY, most + 1), *UNLAUNCHED).all("broken")
    edited = recorded(program(live(80, "0.25f")), 1024)
    assert diff(recorded(GREEDY, 1024), edited, *UNLAUNCHED).kinds == ["code"]


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ({"limit": {"register": 1}}, 'limit: unknown key "register"; did you mean "registers"?'),
        ({"limit": {"size": -1}}, "limit: size: expected a whole number"),
        ({"limit": 128}, "limit: expected an object"),
        ({"growth": {"size": "much"}}, "growth: size: "),
        ({"allow": ["spills"]}, "allow: 'spills' is not one of spill, "),
    ],
)
def test_a_bad_rule_is_named(gate, rule, complaint):
    result = gate([kernel("k")], [kernel("k")], {"match": "k"} | rule)
    assert result.status == 2 and f"kernels: rules[0]: {complaint}" in result.stdout + result.stderr


@pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")
@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [
        ("too-many-registers", "broken", "registers"),
        ("fp64-promotion", "resources", "fp64"),
        ("array-in-local-memory", "resources", "stack"),
    ],
)
def test_faults_from_public_reports(diff, name, kind, reason):
    result = diff(CASES / name / "base.jsonl", CASES / name / "head.jsonl", *GATE)
    assert (result.status, result.one(kind)["reason"]) == (1, reason)
