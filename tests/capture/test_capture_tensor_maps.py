"""Tensor maps are recorded as the arguments that made them, and are encoded again for a replay."""

import json

import pytest

from support.captures import only_on_cpu

# A kernel that loads a tile of 8 by 8 floats through one map, and stores it through another.
PROGRAM = r'''
TILES = """
struct __align__(64) Map { char bytes[128]; };
struct Pair { int unused; Map from, to; };
__constant__ Map table[2];
__device__ void add_one(const Map *from, const Map *to) {
  __shared__ __align__(128) float tile[64];
  __shared__ __align__(8) unsigned long long barrier;
  unsigned t = __cvta_generic_to_shared(tile), b = __cvta_generic_to_shared(&barrier);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" :: "r"(b) : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%3, %3}], [%2];" :: "r"(t), "l"(from), "r"(b), "r"(0) : "memory");
  }
  __syncthreads();
  asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], 0;"
               "@!p bra AGAIN; }" :: "r"(b) : "memory");
  tile[threadIdx.x] += ADDEND;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0)
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2, %2}], [%1];"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 :: "l"(to), "r"(t), "r"(0) : "memory");
}
#define KERNEL extern "C" __global__ void
#define VALUE const __grid_constant__
KERNEL by_value(VALUE Map from, VALUE Map to) { add_one(&from, &to); }
KERNEL in_struct(VALUE Pair pair) { add_one(&pair.from, &pair.to); }
KERNEL in_buffer(const Map *maps) { add_one(maps, maps + 1); }
KERNEL in_constant() { add_one(table, table + 1); }
"""
k = load(compiled(TILES, "-arch=compute_90", f"-DADDEND={addend}"), way)


def tensor_map(tensor, columns):
    room = ctypes.create_string_buffer(192)
    encoded = (ctypes.c_uint64 * 16).from_buffer(room, -ctypes.addressof(room) % 64)
    shape = (c_uint64 * 2)(columns, 8), (c_uint64 * 1)(32), (c_uint * 2)(8, 8), (c_uint * 2)(1, 1)
    cu("TensorMapEncodeTiled", encoded, 7, 2, empty(), *shape, 0, 0, 0, 0)
    cu("TensorMapReplaceAddress", encoded, tensor)
    encoded[1] &= ~(1 << 21)  # as Triton and CUTLASS do
    return encoded


x, y = upload(), empty()
maps = tensor_map(x, columns), tensor_map(y, 8)
both = b"".join(map(bytes, maps))
if way == "by_value":
    launch(k, *maps)
elif way == "in_struct":
    launch(k, ctypes.create_string_buffer(bytes(64) + both, 320))
elif way == "in_buffer":
    launch(k, upload(both, "B"))
else:
    write(symbol(k, "table"), both, "B")
    launch(k)
assert download(y) == [(i if i % 8 < columns else 0) + addend for i in range(64)]
'''
WAYS = ["by_value", "in_struct", "in_buffer", "in_constant"]
TILE = {
    "mode": "tiled",
    "dtype": "f32",
    "sizes": [8, 8],
    "strides": [32],
    "box": [8, 8],
    "element_strides": [1, 1],
    "interleave": "none",
    "swizzle": "none",
    "l2_promotion": "none",
    "fill": "zero",
}

pytestmark = only_on_cpu  # a card may be older than sm_90


def record(project, way, addend=1, columns=8):
    program = f"way, addend, columns = {way!r}, {addend}, {columns}" + PROGRAM
    return project.script(program, options=["--arch=sm_90"])


def test_a_map_is_recorded_as_its_arguments_and_its_tensor(project):
    capture = record(project, "by_value")
    schedule = capture.schedule
    buffers = {buffer["id"]: buffer for buffer in schedule["buffers"]}
    args = schedule["launches"][0]["args"]
    assert [(arg["bytes"], arg["pointers"][0]["tensor_map"]) for arg in args] == 2 * [
        ("00" * 128, TILE)
    ]
    tensors = [buffers[arg["pointers"][0]["buffer"]] for arg in args]
    assert [(t["name"], t["dtype"]) for t in tensors] == [("in0@256", "f32"), ("out0", "f32")]
    assert "gaps" not in schedule and capture.records("capture")[0]["requires"] == ["tensor_maps"]


@pytest.mark.parametrize("way", WAYS)
def test_a_wrong_result_behind_maps_is_found(project, diff, way):
    base = record(project, way)
    same = diff(base.path, base.path, "--launch=all")
    assert (same.status, same.kinds) == (0, []), same.stdout
    found = diff(base.path, record(project, way, addend=2).path).one("output")
    assert "element 0 of 'out0' is 2, where base has 1 (64 of 64 differ)" in found["message"]


@pytest.mark.parametrize("way", ["by_value", "in_buffer"])
def test_a_changed_map_is_named_and_its_effect_is_found(project, diff, way):
    result = diff(record(project, way).path, record(project, way, columns=4).path)
    assert "the tensor map of 'in0@256': sizes [8,8] -> [4,8]" in result.one("schedule")["message"]
    assert "element 4 of 'out0' is 1, where base has 5" in result.one("output")["message"]


def test_a_baseline_from_before_maps_were_recorded_gives_a_note_and_no_finding(project, diff):
    base, head = record(project, "by_value"), record(project, "by_value")
    schedule = base.schedule | {"gaps": [{"what": "a tensor map given to by_value", "count": 1}]}
    schedule["launches"][0]["args"] = 2 * [{"bytes": "00" * 128}]
    for buffer in schedule["buffers"]:
        del buffer["dtype"]
    records = [*base.records("capture"), *base.records("kernel"), schedule]
    (base.path / "capture.jsonl").write_text("\n".join(map(json.dumps, records)))
    result = diff(base.path, head.path)
    assert (result.status, result.kinds) == (0, [])
    assert "an earlier kreplay recorded base" in result.stdout
