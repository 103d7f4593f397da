"""A program in C that builds its kernel with NVRTC and nvJitLink."""

import pytest

from support.captures import only_on_cpu
from support.cuda import toolkit
from support.recorder import c_compiler_options

PROGRAM = r"""
#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <stdio.h>

#define CHECK(call) if (call) return printf("failed: %s\n", #call), 1

static void *versioned(const char *name) {
    char symbol[64];
    sprintf(symbol, "__%s_%d_0", name, CUDA_VERSION / 1000);
    return dlsym(dlopen(LIBRARY, RTLD_NOW), symbol);
}
#define BY_DLSYM(name) ((__typeof__(&name))versioned(#name))
#define LINKED(name) name

int main(void) {
    static char ptx[1 << 16], cubin[1 << 16];
    const char *source = "extern \"C\" __global__ void k(int *y) { *y = 7; }";
    nvrtcProgram program; nvJitLinkHandle link; CUcontext context; CUmodule module;
    CUfunction k; CUdeviceptr y; int value = 0;

    CHECK(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    CHECK(nvrtcCreateProgram(&program, source, "k.cu", 0, NULL, NULL));
    CHECK(nvrtcCompileProgram(program, 1, (const char *[]){ "-arch=compute_80" }));
    CHECK(nvrtcGetPTX(program, ptx));
    CHECK(ROUTE(nvJitLinkCreate)(&link, 1, (const char *[]){ "-arch=sm_80" }));
    CHECK(ROUTE(nvJitLinkAddData)(link, NVJITLINK_INPUT_PTX, ptx, sizeof ptx, "k"));
    CHECK(ROUTE(nvJitLinkComplete)(link) || ROUTE(nvJitLinkGetLinkedCubin)(link, cubin));
    CHECK(cuModuleLoadData(&module, cubin) || cuModuleGetFunction(&k, module, "k"));
    CHECK(cuMemAlloc(&y, sizeof value));
    CHECK(cuLaunchKernel(k, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){ &y }, NULL));
    CHECK(cuMemcpyDtoH(&value, y, sizeof value));
    printf("%d\n", value);
}
"""


def built(project, route):
    nvrtc, includes = toolkit()
    library = next(nvrtc.parent.glob("libnvJitLink.so.*"), None)
    if not library or not any((folder / "nvJitLink.h").exists() for folder in includes):
        pytest.skip("there is no nvJitLink with its header beside NVRTC")
    options = [f"-DROUTE={route}", f'-DLIBRARY="{library}"', library, "-ldl"]
    return project.build("linked", PROGRAM, *options, *c_compiler_options())


@only_on_cpu
@pytest.mark.parametrize("route", ["LINKED", "BY_DLSYM"])
def test_the_names_that_the_header_calls_are_hooked(project, route):
    capture = project.capture(built(project, route))
    assert capture.stdout == "7\n" and capture.steps() == ["k out0"]
    assert capture.kernels["k"]["language"] == "cuda"


def test_where_the_cubin_can_be_loaded_it_is_recorded_as_in_stored_captures(project):
    capture = project.capture(built(project, "LINKED"), options=["--no-execute"])
    assert capture.steps() == ["k out0"]
    assert "cubin" in {kernel["language"] for kernel in capture.records("kernel")}
