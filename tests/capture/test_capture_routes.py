"""Calls are seen however a program reaches them, and other lookups are left alone."""

import re
import shutil
import subprocess

import pytest

from support.captures import ROOT
from support.cuda import BUILD, CPU_DEVICE, toolkit
from support.recorder import EXAMPLES, c_compiler_options

SCALE = (EXAMPLES / "plain-c/scale.c").read_text()
STEPS = ["scale out0 in0@1024 3"]
NVCC = shutil.which("nvcc")


@pytest.mark.parametrize(
    "options",
    [[], ["-fno-plt", "-Wl,-z,now"], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]],
    ids=["lazy", "no-plt", "per-thread-streams"],
)
def test_the_plain_c_example(project, options):
    capture = project.capture(project.build("scale", SCALE, *options, *c_compiler_options()))
    assert capture.stdout == "scale is right\n" and capture.steps() == STEPS
    line = capture.schedule["origin"]["line"]
    assert SCALE.splitlines()[line - 1] == "int main(void)"


@pytest.mark.parametrize("options", [[], ["-static-libasan"]], ids=["shared", "static"])
def test_a_program_built_with_a_sanitizer(project, options):
    try:
        built = project.build("scale", SCALE, "-fsanitize=address", *options, *c_compiler_options())
    except subprocess.CalledProcessError:
        pytest.skip("the compiler has no AddressSanitizer")
    assert project.capture(built, ASAN_OPTIONS="detect_leaks=0").steps() == STEPS


def test_a_plugin_that_keeps_its_libraries_to_itself(project):
    plugin = project.build("plugin", SCALE, "-shared", "-fPIC", *c_compiler_options())
    host = f"""
        #include <dlfcn.h>
        int main(void) {{
            return ((int (*)(void))dlsym(dlopen("{plugin}", RTLD_NOW | RTLD_LOCAL), "main"))();
        }}"""
    assert project.capture(project.build("host", host, "-ldl")).steps() == STEPS


def test_cuGetProcAddress_even_through_itself(project):
    capture = project.script("""
        def ask(lookup, name, version, flags=0):
            found = c_void_p()
            assert lookup(name, byref(found), version, c_uint64(flags), None) == 0
            return ctypes.CFUNCTYPE(c_int)(found.value)

        lookup = ask(driver.cuGetProcAddress_v2, b"cuGetProcAddress", 12000)
        driver.cuLaunchKernel = ask(lookup, b"cuLaunchKernel", 12000, flags=2)
        driver.cuMemAlloc_v2 = ask(lookup, b"cuMemAlloc", 13000)
        driver.cuMemcpyDtoH_v2 = ask(lookup, b"cuMemcpyDtoH", 3020)
        download(apply(kernel(), upload()))
    """)
    assert capture.steps() == ["k out0 in0@256"]


def test_other_lookups_behave_as_without_the_hook(project):
    shim = """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        int atoi(const char *text) {
            return 1 + ((int (*)(const char *))dlsym(RTLD_NEXT, "atoi"))(text);
        }"""
    program = """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        int atoi(const char *);
        int main(void) {
            void *absent = dlsym(RTLD_DEFAULT, "cuLaunchKernel");
            int has_error = dlerror() != NULL;
            void *versioned = dlvsym(RTLD_DEFAULT, "puts", "NO_SUCH_VERSION");
            printf("%d %d %d %d\\n", atoi("41"), absent != NULL, has_error, versioned != NULL);
        }"""
    library = project.build("libshim.so", shim, "-shared", "-fPIC", "-ldl")
    built = project.build("program", program, "-fno-builtin", library, "-ldl")
    assert project.capture(built).stdout == "42 0 1 0\n"


def test_the_hook_needs_only_the_c_library():
    headers = subprocess.check_output(["objdump", "-p", BUILD / "parts/libkreplay-hook.so"])
    needed = set(re.findall(r"NEEDED\s+(\w+)", headers.decode()))
    assert "libc" in needed and needed <= {"libc", "libdl", "libpthread", "ld"}


def header(name):
    found = [folder / name for folder in toolkit()[1] if (folder / name).exists()]
    return found[0] if found else pytest.skip(f"there is no {name}")


@pytest.mark.parametrize("folder", ["recorder/hook", "cpu/libcuda"])
def test_each_call_is_tied_to_a_version_that_nvidia_lists(folder):
    """The wrong version would give a caller of cuGetProcAddress the wrong signature."""
    listed = set(re.findall(r"PFN_(cu\w+?)_v(\d+)\b", header("cudaTypedefs.h").read_text()))
    sources = sorted((ROOT / "src" / folder).glob("*.c"))
    text = subprocess.check_output(["cc", "-E", "-P", "-D_GNU_SOURCE", f"-I{ROOT}/src", *sources])
    rows = re.findall(r'\{ "(cu[A-Za-z0-9]+)\w*", (\d+),', text.decode())
    known = {name for name, _ in listed}
    assert len(rows) > 100
    assert [row for row in rows if row[0] in known and row not in listed] == []


def test_the_cpu_device_has_every_call_of_cuda_h():
    text = subprocess.check_output(["cc", "-E", "-P", header("cuda.h")], text=True)
    if not re.search(r"#define CUDA_VERSION 130\d0", header("cuda.h").read_text()):
        pytest.skip("the CPU device follows CUDA 13.0")
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", CPU_DEVICE], text=True)
    assert set(re.findall(r"CUresult (cu\w+)\(", text)) - set(symbols.split()) == set()


LAYOUTS = {
    "CUDA_MEMCPY3D": {"to.x": "dstXInBytes", "to.device": "dstDevice", "depth": "Depth"},
    "CUDA_MEMCPY2D": {"from.pitch": "srcPitch", "to.host": "dstHost", "height": "Height"},
    "CUDA_MEMSET_NODE_PARAMS": {"element_size": "elementSize", "height": "height"},
    "CUDA_KERNEL_NODE_PARAMS_v2": {"v1.extra": "extra", "kernel": "kern"},
    "CUgraphNodeParams": {"copy.params": "memcpy.copyParams", "graph": "graph.graph"},
    "CUlaunchAttribute": {"value": "value"},
    "CUlaunchConfig": {"stream": "hStream", "attribute_count": "numAttrs"},
    "CUDA_GRAPH_INSTANTIATE_PARAMS": {"result": "result_out"},
    "CUgraphExecUpdateResultInfo": {"error_node": "errorNode"},
}


def test_structures_and_constants_match_cuda_h(project):
    ours = ROOT / "src/cuda/cuda_types.h"
    constants = re.findall(r"^\t(CU_\w+) = \d+,", ours.read_text(), re.M)

    def values(name, include, side):
        numbers = [f"(size_t){constant}" for constant in constants]
        for kind, members in LAYOUTS.items():
            numbers += [
                f"sizeof({kind})",
                *(f"offsetof({kind}, {m[side]})" for m in members.items()),
            ]
        lines = "".join(f'printf("%zu\\n", {number});' for number in numbers)
        text = (
            f'#include <stdio.h>\n#include <stddef.h>\n#include "{include}"\nint main(){{{lines}}}'
        )
        return subprocess.check_output([project.build(name, text, f"-I{ROOT}/src")]).split()

    assert values("ours", ours, 0) == values("theirs", header("cuda.h"), 1)


@pytest.mark.skipif(not NVCC, reason="needs nvcc")
def test_a_program_on_libcudart_gets_one_clear_message(project):
    program = "int main() { void *p; cudaMalloc(&p, 4); return cudaMalloc(&p, 4) ? 9 : 0; }"
    subprocess.run(
        [NVCC, project.write("runtime.cu", program), "-o", project.root / "a"], check=True
    )
    capture = project.capture("sh", "-c", "./a; ./a", status=9)
    assert capture.stderr.count("capture it on a machine with a GPU") == 1


def test_nvrtcs_own_request_for_private_tables_is_no_such_message(project):
    assert "libcudart" not in project.script("kernel()").stderr
