"""What a recorded schedule holds, and that replaying it tells right from wrong."""

import array


def pair(project, program):
    """Two captures of a program, which reads HEAD to tell which side it is."""
    program = f"HEAD = len(sys.argv) > 1\nif True:\n{program}"
    return project.script(program).path, project.script(program, "head").path


def test_inputs_outputs_offsets_scalars_copies_and_fills(project):
    capture = project.script("""
        k = kernel("y[i] = x[i] * a + n;", "float *y, const float *x, float a, int n")
        x, y = upload(range(2 * N)), empty()
        launch(k, y, at(x, 16), 0.5, -3)
        assert download(y)[0] == -1
        cu("MemsetD32_v2", y, 7, c_size_t(4))
        write(at(x, 8), [1, 2])
        cu("MemcpyDtoD_v2", at(y, 32), x, c_size_t(16))
        download(y)
    """)
    assert capture.steps() == [
        "k out1 in0@512+16 0.5 -3",
        "copy out0 out1",
        "fill out1 7",
        "copy in0@512+8 in0@8",
        "copy out1+32 in0@512",
    ]
    buffers = {buffer["name"]: buffer for buffer in capture.schedule["buffers"]}
    assert capture.data(buffers["in0@8"]["contents"]) == array.array("f", [1, 2]).tobytes()
    assert {buffer["dtype"] for buffer in buffers.values()} == {"f32"}


def test_dtypes_come_from_the_source_or_else_the_ptx(project):
    capture = project.script("""
        k = load(compiled(source(
            "a[i] = 1; b[i] = c[i]; d[i] = 2 * d[i]; ((double *)e)[i] = i; f[i] = x[i] * x[i];",
            "unsigned char *a, __half *__restrict__ b, const half *c, real *d, void *e, "
            "long long *f, const unsigned *x",
            prelude="#include <cuda_fp16.h>\\ntypedef float real;"), *CUDA_INCLUDES))
        launch(k, *[empty(8 * N) for _ in range(7)])
    """)
    dtypes = [buffer["dtype"] for buffer in capture.schedule["buffers"]]
    assert dtypes == ["u8", "f16", "f16", "f32", "f64", "i64", "u32"]
    assert "files" not in capture.kernels["k"] and len(capture.kernels["k"]["options"]) == 1


def test_pointers_inside_structs_are_found_and_padding_is_cleared(project, diff):
    base, head = pair(
        project,
        """
        import random, struct
        k = kernel(f"p.y[i] = p.x[i] * p.n + {int(HEAD)};", "P p",
                   prelude="struct P { float *y; int n; const float *x; };")
        x, y = upload(range(N + 1)), empty()
        packed = struct.pack("QiIQ", y.value, 3, random.getrandbits(32), x.value + 4)
        launch(k, ctypes.create_string_buffer(packed, 24))
        download(y)
        """,
    )
    text = (base / "capture.jsonl").read_text()
    assert '"bytes":"' + "00" * 8 + "03" + "00" * 15 + '"' in text
    assert '{"at":16,"buffer":"b0","offset":4}' in text
    assert diff(base, head).kinds == ["code", "output"]


def test_packed_arguments_and_launch_attributes(project, diff):
    program = """
        import struct
        k = kernel("y[i] = c + d;", "char c, float *y, double d")
        y = empty()
        packed = struct.pack("bQd", 2, y.value, 0.25)
        size = c_size_t(len(packed))
        extra = (c_void_p * 5)(1, ctypes.cast(packed, c_void_p), 2, ctypes.addressof(size), 0)
        cu("LaunchKernel", k, 1, 1, 1, N, 1, 1, 0, None, None, extra)
        assert download(y)[5] == 2.25
        cu("FuncSetAttribute", k, 9, 25 * len(sys.argv))
        launch_ex(k, ctypes.c_byte(1), empty(), ctypes.c_double(1), attributes={2: (1,), 8: (3,)})
    """
    capture = project.script(program)
    assert capture.steps() == ["k 2 out0 0.25", "k 1 temporary 1"]
    last = capture.schedule["launches"][1]
    assert (last["grid"], last["cooperative"]) == ([2, 1, 1], True)
    assert last["hints"] == "carveout=25 priority=3"
    changed = diff(capture.path, project.script(program, "more").path)
    assert "carveout=50" in changed.one("schedule")["message"]


def test_no_execute_records_without_running(project):
    program = """
        y = upload([5] * N)
        launch_ex(kernel("__trap();"), y, y, attributes={4: (2, 1, 1)})
        assert download(y) == [5] * N
    """
    capture = project.script(program, options=["--no-execute"])
    assert capture.schedule["launches"][0]["cluster"] == [2, 1, 1]


def test_a_fault_on_the_cpu_device_is_explained(project):
    capture = project.script("apply(kernel('y[i + 1] = 0;'), upload())", status=1)
    assert "the CPU device stopped the kernel k: out-of-bounds write" in capture.stderr


def test_graphs_are_recorded_at_each_launch_as_they_then_are(project):
    capture = project.script("""
        class Node(ctypes.Structure):
            _fields_ = [("k", c_void_p), ("shape", c_uint * 7), ("args", c_void_p), ("e", c_void_p)]

        def node(*args):
            args = pointers(args)
            made = Node(k, (1, 1, 1, N, 1, 1, 0), ctypes.addressof(args))
            made.kept = args
            return byref(made)

        k = kernel("y[i] = x[i] + n;", "float *y, const float *x, int n")
        x, middle, y = upload(), empty(), empty()
        graph = made("GraphCreate", 0)
        second = made("GraphAddKernelNode", graph, None, c_size_t(0), node(y, middle, 2))
        first = made("GraphAddKernelNode", graph, None, c_size_t(0), node(middle, x, 1))
        cu("GraphAddDependencies", graph, byref(first), byref(second), c_size_t(1))
        instance = made("GraphInstantiateWithFlags", graph, c_uint64(0))
        cu("GraphLaunch", instance, None)
        cu("GraphExecKernelNodeSetParams", instance, second, node(y, middle, 20))
        cu("GraphNodeSetEnabled", instance, first, 0)
        cu("GraphLaunch", instance, None)
        assert download(y)[0] == 21
    """)
    assert capture.steps() == ["k temporary in0@256 1", "k out0 temporary 2", "k out0 temporary 20"]


def test_captured_streams_count_only_when_their_graph_is_launched(project):
    capture = project.script("""
        k, x, y = kernel("y[i] += x[i];"), upload(), empty()
        main, side = made("StreamCreate", 1), made("StreamCreate", 1)
        forked, joined = made("EventCreate", 0), made("EventCreate", 0)
        graph = c_void_p()
        cu("StreamBeginCapture_v2", main, 0)
        cu("MemsetD32Async", y, 0, c_size_t(N), main)
        cu("EventRecord", forked, main)
        cu("StreamWaitEvent", side, forked, 0)
        launch(k, y, x, stream=side)
        cu("EventRecord", joined, side)
        cu("StreamWaitEvent", main, joined, 0)
        cu("MemcpyDtoDAsync_v2", x, y, c_size_t(4), main)
        cu("StreamEndCapture", main, byref(graph))
        instance = made("GraphInstantiateWithFlags", graph, c_uint64(0))
        for _ in range(2):
            cu("GraphLaunch", instance, main)
        assert download(y) == list(range(N))
    """)
    assert capture.steps() == ["fill out0 0", "k out0 in0@256", "copy in0@256 out0"] * 2


def test_a_table_in_a_modules_global_is_replayed_in_later_schedules(project, diff):
    base, head = pair(
        project,
        """
        k = kernel(f"y[i] = table[{int(HEAD)}]; if (!i) calls++;", "float *y",
                   prelude="__constant__ float table[2]; __device__ int calls = 40;")
        write(symbol(k, "table"), [1, 2])
        os.environ["KREPLAY_SCHEDULE"] = "later"
        download(apply(k))
        assert download(symbol(k, "calls"), 1, "i") == [41]
        """,
    )
    result = diff(base, head)
    assert result.kinds == ["code", "output"] and "out0" in result.one("output")["message"]


def test_a_globals_initial_value_is_each_sides_own(project, diff):
    base, head = pair(
        project,
        """
        k = kernel("atomicAdd(&total, 1);", "", prelude=f"__device__ int total = {int(HEAD)};")
        launch(k)
        download(symbol(k, "total"), 1, "i")
        """,
    )
    assert diff(base, head).kinds == ["code", "output"]


FUSION = """
        a, b = list(range(N)), [i % 7 for i in range(N)]
        if not HEAD:
            x, middle = upload(a), kernel("y[i] = 2 * x[i];", name="twice")
            last = kernel("y[i] = x[i] - z[i];", "float *y, const float *x, const float *z")
            download(apply(last, apply(middle, x), upload(b)))
        else:
            z, x = upload(b), upload(a)
            fused = kernel("y[i] = 2 * x[i] SIGN z[i];", "float *y, const float *x, const float *z")
            download(apply(fused, x, z))
"""


def test_a_right_and_a_wrong_fusion_are_told_apart_though_uploads_changed_places(project, diff):
    right = diff(*pair(project, FUSION.replace("SIGN", "-")))
    assert "schedule" in right.kinds and not {"output", "unclear"} & set(right.kinds)
    assert "output" in diff(*pair(project, FUSION.replace("SIGN", "+"))).kinds


def test_managed_memory_gives_inputs_and_outputs_across_a_fusion(project, diff):
    program = """
        def managed():
            address = made("MemAllocManaged", c_size_t(4 * N), 1, kind=c_uint64)
            return address, (c_float * N).from_address(address.value)

        (x, values), (middle, _), (y, results) = managed(), managed(), managed()
        values[:] = range(N)
        if HEAD:
            launch(kernel("y[i] = x[i] + TOTAL;", name="fused"), y, x)
        else:
            launch(kernel(), middle, x)
            launch(kernel(), y, middle)
        cu("CtxSynchronize")
    """
    assert diff(*pair(project, program.replace("TOTAL", "2"))).all("output") == []
    assert diff(*pair(project, program.replace("TOTAL", "3"))).one("output")


def test_a_buffer_from_an_earlier_schedule_keeps_its_contents(project):
    capture = project.script("""
        weights = upload()
        os.environ["KREPLAY_SCHEDULE"] = "later"
        download(apply(kernel(), weights))
    """)
    assert capture.steps() == ["k out0 held0@256"]
    held = capture.schedule["buffers"][1]
    assert capture.data(held["contents"]) == array.array("f", range(64)).tobytes()


def test_a_strided_copy_goes_row_by_row(project):
    capture = project.script("""
        import struct
        x, rows = empty(), array.array("f", range(8))
        copy = struct.pack("QQiQQQQ" * 2 + "QQ", 0, 0, 1, rows.buffer_info()[0], 0, 0, 16,
                           4, 1, 2, 0, x.value, 0, 64, 16, 2)
        cu("Memcpy2D_v2", copy)
        assert download(apply(kernel(), x))[33] == 5
    """)
    assert capture.steps()[:2] == ["copy temporary+68 in0@16", "copy temporary+132 in1@16"]


def test_a_table_of_pointers_is_named_as_a_gap_and_not_replayed(project, diff):
    base, head = pair(
        project,
        """
        k = kernel(f"y[i] = x[0][i] + {int(HEAD)};", "float *y, const float **x")
        download(apply(k, upload([upload().value], "Q")))
        """,
    )
    result = diff(base, head)
    assert result.kinds == ["code", "unclear"]
    assert "data that holds device pointers" in result.one("unclear")["message"]
    assert "1 input was not recorded:" in result.stdout and "too large" not in result.stdout
    assert diff(base, head, "--fail-on", "output").status == 2


def test_a_pointer_to_unknown_memory_is_a_gap_and_leaves_no_address(project):
    program = "launch(kernel(), empty(), c_uint64(id(object())))"
    capture = project.script(program, options=["--no-execute"])
    assert capture.steps() == ["k temporary 0"]
    assert "cannot be replayed: a pointer given to k" in capture.stderr


def test_a_cooperative_launch_is_recorded_as_one(project):
    capture = project.script("""
        y = empty()
        args = pointers([y, upload()])
        cu("LaunchCooperativeKernel", kernel(), 2, 1, 1, N // 2, 1, 1, 16, None, args)
        assert download(y)[-1] == N
    """)
    (only,) = capture.schedule["launches"]
    assert (only["grid"], only["shared"], only["cooperative"]) == ([2, 1, 1], 16, True)


def test_a_struct_that_is_indexed_at_run_time_is_kept_whole(project):
    """No load names its bytes, which must not be taken for padding."""
    capture = project.script("""
        k = kernel("y[i] = s.v[i % 4];", "float *y, S s", prelude="struct S { int v[4]; };")
        download(apply(k, (c_int * 4)(1, 2, 3, 4)))
    """)
    assert capture.schedule["launches"][0]["args"][1]["bytes"] == "01000000020000000300000004000000"


def test_held_buffers_are_named_in_the_order_of_their_allocation(project):
    capture = project.script("""
        first, second = upload(), upload()
        os.environ["KREPLAY_SCHEDULE"] = "later"
        k = kernel("y[i] = x[i] - z[i];", "float *y, const float *x, const float *z")
        download(apply(k, second, first))
    """)
    assert capture.steps() == ["k out0 held1@256 held0@256"]
