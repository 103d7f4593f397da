"""Compiles with their headers, and modules that come from no compile."""

import re
import shutil
import subprocess
import sys

import pytest

from support.cuda import CPU_DEVICE, compile_cubin, compile_ptx, toolkit
from support.recorder import c_compiler_options

NVCC = shutil.which("nvcc")
ADD = 'extern "C" __global__ void k(float *y, const float *x) { y[threadIdx.x] = *x + AMOUNT; }'
LOAD_FILE = """
    k = made("ModuleGetFunction", made("ModuleLoad", sys.argv[1].encode()), b"k")
    print(download(apply(k, upload()))[0])
"""

HEADERS = """
    import tempfile
    outside, other = tempfile.mkdtemp(), tempfile.mkdtemp()
    os.makedirs(outside + "/include/sub")
    open(outside + "/include/sub/a.h", "w").write('#include "../../up.h"\\n#define A UP')
    open(outside + "/up.h", "w").write("#define UP 1")
    open(other + "/absolute.h", "w").write("#define B 2")
    includes = ["<sub/a.h>", f'"{other}/absolute.h"', '"ours.h"', '"memory.h"', '"here.h"']
    prelude = "".join(f"#include {name}\\n" for name in includes + ["<cuda_fp16.h>"])
    options = ["-I" + outside + "/include", "--include-path=" + os.path.abspath("../include")]
    text = source("y[i] = A + B + C + D + E;", "float *y", prelude=prelude)
    headers = {"memory.h": "#define D 4"}
    image = compiled(text, *options, "-I/unused", *CUDA_INCLUDES, headers=headers)
    assert download(apply(load(image)))[0] == 12 + int(sys.argv[1])
"""


def test_headers_are_recorded_wherever_they_lie(projects, diff):
    def capture(c):
        project = projects()
        project.write("include/ours.h", f"#define C {c}")
        project.write("tests/here.h", "#define E 5")
        project.write("tests/main.py", "from client import *\nif True:" + HEADERS)
        return project.capture(sys.executable, "main.py", str(c), cwd="tests")

    base, same, edited = capture(3), capture(3), capture(4)
    kernel = base.kernels["k"]
    assert kernel["headers"] == {"memory.h": "#define D 4"}
    assert kernel["files"]["include/ours.h"] == "#define C 3" and len(kernel["files"]) == 5
    assert base.files() == same.files()
    assert diff(base.path, edited.path).kinds == ["code", "output"]


def test_kernels_that_are_compiled_but_not_launched_are_compared(project, diff):
    program = """
        compiled(source(f"y[i] = {len(sys.argv)};"))
        assert compiled("not CUDA") is None
    """
    base, head = project.script(program), project.script(program, "head")
    assert "left out 1 compile that failed" in base.stderr
    assert diff(base.path, head.path).kinds == ["code"]


def test_a_compile_in_another_process_is_joined_by_its_product(project):
    capture = project.script("""
        if os.fork() == 0:
            open("k.ptx", "wb").write(compiled(source()))
            os._exit(0)
        os.wait()
        apply(load(open("k.ptx", "rb").read()), upload())
    """)
    assert [kernel["language"] for kernel in capture.records("kernel")] == ["cuda"]


def test_sources_with_one_product_each_keep_their_own_launches(project):
    capture = project.script("""
        for name in "ab":
            os.environ["KREPLAY_SCHEDULE"] = name
            apply(kernel(f"float {name} = x[i]; y[i] = {name};"), upload())
    """)
    sources = {kernel["id"]: kernel["source"] for kernel in capture.records("kernel")}
    for name, schedule in capture.schedules.items():
        assert f"float {name} =" in sources[schedule["launches"][0]["kernel"]]


def capture_image(project, image, **settings):
    (project.root / "image").write_bytes(image)
    return project.script(LOAD_FILE, "image", **settings)


@pytest.mark.parametrize("form", ["PTX", "CUBIN"])
def test_modules_without_nvrtc_run_and_are_compared_as_ptx(project, diff, form):
    def capture(amount):
        text = ADD.replace("AMOUNT", amount)
        options = [] if form == "PTX" else ["-lineinfo"]
        project.script(
            f"open('image', 'wb').write(compiled({text!r}, *{options}, product={form!r}))"
        )
        return project.script(LOAD_FILE, "image")

    base, head = capture("1"), capture("2")
    assert base.stdout == "1.0\n" and base.kernels["k"]["language"] == "ptx"
    assert diff(base.path, head.path).kinds == ["code", "output"]


def test_a_bare_cubin_is_recorded_without_being_run(project, diff):
    base, head = (compile_cubin(ADD.replace("AMOUNT", amount)) for amount in "12")
    assert "--no-execute" in capture_image(project, base, status=1).stderr
    base, head = (capture_image(project, side, options=["--no-execute"]) for side in (base, head))
    assert base.kernels["k"]["language"] == "cubin" and base.steps() == ["k out0 in0@256"]
    assert diff(base.path, head.path).kinds == ["code", "unclear"]


@pytest.mark.skipif(not NVCC, reason="needs nvcc")
@pytest.mark.parametrize("mode", ["none", "speed", "size"])
def test_a_fat_binary_gives_up_its_ptx(project, mode):
    source = project.write("k.cu", ADD.replace("AMOUNT", "3"))
    command = [NVCC, "-fatbin", "-arch=sm_80", f"--compress-mode={mode}", source, "-o", "image"]
    if subprocess.run(command, cwd=project.root).returncode:
        pytest.skip("this nvcc has no --compress-mode")
    capture = project.script(LOAD_FILE, "image")
    assert capture.stdout == "3.0\n" and ".entry k(" in capture.kernels["k"]["source"]


def test_a_vendors_launches_are_counted_and_named(project, diff):
    library = """
        #include <cuda.h>
        void multiply(const char *image, CUdeviceptr y) {
            CUmodule module;
            CUfunction function;
            void *args[] = { &y, &y };
            cuModuleLoadData(&module, image);
            cuModuleGetFunction(&function, module, "k");
            cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, args, 0);
        }"""
    project.build("libcublas.so.13", library, "-shared", "-fPIC", *c_compiler_options())
    project.write("k.ptx", compile_ptx(ADD.replace("AMOUNT", "1")))
    program = """
        for _ in sys.argv:
            ctypes.CDLL("./libcublas.so.13").multiply(open("k.ptx", "rb").read(), upload())
    """
    base, head = project.script(program), project.script(program, "again")
    gap = {"what": "a launch of k, from libcublas", "count": 2, "external": 2}
    assert head.schedule["gaps"] == [gap] and not head.kernels
    same = diff(base.path, base.path)
    assert same.status == 0 and "cannot be replayed" in same.stdout
    assert "schedule" in diff(base.path, head.path).kinds


def test_paths_in_a_modules_debug_directives_are_no_difference(project):
    def capture(folder):
        ptx = compile_ptx(ADD.replace("AMOUNT", "1"), "-lineinfo")
        moved, count = re.subn(r'(\.file\s+1 )".*', rf'\1"{folder}/k.cu", 1700000000, 99', ptx)
        assert count == 1
        return capture_image(project, moved.encode())

    assert capture("/tmp/tmpk2j4h5g6").files() == capture("/var/build").files()


def test_a_driver_that_cannot_describe_parameters(project):
    """As before CUDA 12.4. With these names spoiled, the CPU device also passes for a GPU."""
    old = CPU_DEVICE.read_bytes().replace(b"GetParamInfo\0", b"GetParamInfX\0")
    (project.root / "libcuda.so.1").write_bytes(old.replace(b"kreplayCpuReport", b"X" * 16))
    program = """
        prelude = "struct __align__(16) S { float v[8]; };"
        k = kernel("y[i] = c + s.v[1] + d;", "char c, S s, float *y, double d", prelude=prelude)
        y = empty()
        launch(k, ctypes.c_byte(1), (c_float * 8)(0, 2), y, ctypes.c_double(4))
        assert download(y)[0] == 7
    """
    search = f"{project.root}:{toolkit()[0].parent}"
    capture = project.script(program, options=["--device", "auto"], LD_LIBRARY_PATH=search)
    assert "on the GPU" in capture.stderr and capture.steps() == ["k 1 struct out0 4"]
    assert capture.schedule["launches"][0]["args"][1]["bytes"] == "0" * 14 + "40" + "0" * 48


def test_a_forked_child_can_load_a_cubin_of_its_parents(project):
    capture = project.script("""
        cubin = compiled(source(), product="CUBIN")
        if os.fork() == 0:
            print(download(apply(load(cubin), upload()))[1], flush=True)
            os._exit(0)
        os.wait()
    """)
    assert capture.stdout == "2.0\n" and capture.kernels["k"]["language"] == "cuda"


def test_a_projects_header_is_recorded_though_it_is_named_like_cudas(project):
    project.write("nvidia/cuda_work/include/device_math.h", "#define A 1")
    capture = project.script("""
        text = source("y[i] = A;", prelude="#include <device_math.h>")
        compiled(text, "-Invidia/cuda_work/include")
    """)
    assert list(capture.kernels["k"]["files"]) == ["nvidia/cuda_work/include/device_math.h"]


@pytest.mark.parametrize(
    "loading",
    [
        'made("ModuleLoadDataEx", image, 2, keys, values)',
        'made("LibraryGetModule", made("LibraryLoadFromFile", b"k.ptx", keys, values, 2, *none))',
    ],
)
def test_options_for_the_drivers_compiler_are_compared(project, diff, loading):
    program = f"""
        image, none = compiled(source()), (None, None, 0)
        open("k.ptx", "wb").write(image[:-1])
        MAX_REGISTERS, OPTIMIZATION_LEVEL = 0, 7
        keys = (c_int * 2)(MAX_REGISTERS, OPTIMIZATION_LEVEL)
        values = (c_void_p * 2)(int(sys.argv[1]), 1)
        download(apply(made("ModuleGetFunction", {loading}, b"k"), upload()))
    """
    base, head = project.script(program, "32"), project.script(program, "64")
    assert head.schedule["launches"][0]["hints"].split() == ["-maxrregcount=64", "-O1"]
    assert "-maxrregcount=64" in diff(base.path, head.path).one("schedule")["message"]


@pytest.mark.parametrize("unload", ["ModuleUnload", "LibraryUnload"])
def test_a_handle_that_is_used_again_names_the_new_kernel(project, unload):
    capture = project.script(f"""
        x = upload()
        for name in ("first", "second", "third"):
            image = compiled(source(name=name))
            if "{unload}" == "ModuleUnload":
                owner = made("ModuleLoadData", image)
                k = made("ModuleGetFunction", owner, name.encode())
            else:
                owner = made("LibraryLoadData", image, None, None, 0, None, None, 0)
                k = made("KernelGetFunction", made("LibraryEnumerateKernels", 1, owner))
            download(apply(k, x))
            cu("{unload}", owner)
    """)
    assert [step.split()[0] for step in capture.steps()] == ["first", "second", "third"]


def test_headers_in_nested_folders_and_beside_the_source_are_found_again(project, diff):
    project.write("kernels/beside.h", "#define A 1")
    project.write("include/deep/b.h", "#define B 2")
    project.write("kernels/k.cu", "")
    program = """
        prelude = '#include "beside.h"\\n#include <deep/b.h>\\n#include <b.h>'
        text = source(f"y[i] = A + B + {sys.argv[1]};", "float *y", prelude=prelude)
        download(apply(load(compiled(text, "-Iinclude/", "-Iinclude/deep", name="kernels/k.cu"))))
    """
    base, head = project.script(program, "0"), project.script(program, "1")
    assert set(head.kernels["k"]["files"]) == {"kernels/beside.h", "include/deep/b.h"}
    assert head.kernels["k"]["origin"] == {"file": "kernels/k.cu"}
    assert diff(base.path, head.path).kinds == ["code", "output"]


def test_a_kernel_that_reads_a_texture_is_a_gap(project):
    program = """
        k = kernel("y[i] = tex1Dfetch<float>(t, i);", "float *y, cudaTextureObject_t t")
        apply(k, c_uint64(1))
    """
    capture = project.script(program, options=["--no-execute"])
    assert capture.schedule["gaps"] == [{"what": "a texture or surface given to k", "count": 1}]
