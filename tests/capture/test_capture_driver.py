"""The parts of the CPU device's Driver API that only programs use, and the hook's view of them."""

RECORDED = """
    k = kernel("y[i] = x[i] + n;", "float *y, const float *x, int n")
    stream, x, y = made("StreamCreate", 1), upload(), empty()

    def recorded(*amounts):
        graph = c_void_p()
        cu("StreamBeginCapture_v2", stream, 0)
        for n in amounts:
            launch(k, y, x, n, stream=stream)
        cu("StreamEndCapture", stream, byref(graph))
        return graph
"""


def test_child_graphs_and_whole_updates(project):
    program = """
    def nested(n):
        outer = made("GraphCreate", 0)
        made("GraphAddChildGraphNode", outer, None, c_size_t(0), recorded(n))
        return outer

    instance, info = made("GraphInstantiateWithFlags", nested(1), c_uint64(0)), (c_int * 6)()
    cu("GraphLaunch", instance, stream)
    cu("GraphExecUpdate_v2", instance, nested(2), info)
    assert driver.cuGraphExecUpdate_v2(instance, recorded(3, 4), info) == 910
    cu("GraphLaunch", instance, stream)
    assert download(y)[0] == 2
    """
    assert project.script(RECORDED + program).steps() == ["k out0 in0@256 1", "k out0 in0@256 2"]


def test_a_user_object_lives_as_long_as_a_graph_or_its_instance(project):
    program = """
    destroyed = []
    destroy = ctypes.CFUNCTYPE(None, c_void_p)(destroyed.append)
    graph = recorded(1)
    cu("GraphRetainUserObject", graph, made("UserObjectCreate", c_void_p(7), destroy, 1, 1), 1, 1)
    instance = made("GraphInstantiateWithFlags", graph, c_uint64(0))
    cu("GraphDestroy", graph)
    print(destroyed)
    cu("GraphExecDestroy", instance)
    print(destroyed)
    """
    assert project.script(RECORDED + program).stdout == "[]\n[7]\n"


def test_misuse_gives_the_errors_that_cuda_h_lists(project):
    program = """
    gone, event = made("StreamCreate", 0), made("EventCreate", 0)
    cu("StreamDestroy_v2", gone)
    cu("StreamBeginCapture_v2", stream, 0)
    print(
        driver.cuStreamSynchronize(gone),
        driver.cuStreamSynchronize(stream),
        driver.cuStreamBeginCapture_v2(stream, 0),
        driver.cuEventElapsedTime(byref(c_float()), event, event),
        driver.cuMemcpyDtoD_v2(at(y, 4), x, c_size_t(4 * N)),
        driver.cuMemFree_v2(at(x, 4)),
        driver.cuArrayCreate_v2(None, None),
    )
    """
    capture = project.script(RECORDED + program)
    assert capture.stdout == "400 900 401 400 1 1 801\n" and not capture.schedules


def test_a_function_of_a_library_that_was_enumerated_is_recorded(project):
    capture = project.script("""
        library = made("LibraryLoadData", compiled(source()), None, None, 0, None, None, 0)
        listed = made("LibraryEnumerateKernels", 1, library)
        download(apply(made("KernelGetFunction", listed), upload()))
    """)
    assert capture.steps() == ["k out0 in0@256"] and capture.kernels["k"]["language"] == "cuda"


def test_the_device_has_the_architecture_that_was_asked_for(project):
    program = "print(*(made('DeviceGetAttribute', n, 0, kind=c_int).value for n in (75, 76)))"
    assert project.script(program, options=["--arch", "sm_89"]).stdout == "8 9\n"
