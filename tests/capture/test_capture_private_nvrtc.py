"""A wheel such as nvFuser's links a renamed NVRTC, which Python keeps out of the global scope."""

import sys

RENAMED = "int nvrtcDestroyProgram(void **program) { return 42; }"
EXTENSION = """
    int nvrtcDestroyProgram(void **program);
    int destroy(void) { void *program = 0; return nvrtcDestroyProgram(&program) + 1; }
"""


def test_a_call_reaches_the_library_that_its_caller_links(project):
    renamed = project.build("libnvrtc-0123abcd.so", RENAMED, "-shared", "-fPIC")
    extension = project.build("extension.so", EXTENSION, "-shared", "-fPIC", renamed)
    program = f"import ctypes; print(ctypes.CDLL({str(extension)!r}).destroy())"
    assert project.capture(sys.executable, "-c", program).stdout == "43\n"
