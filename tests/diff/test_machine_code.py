"""Machine code is compared by what it means, with the real NVRTC."""

import shutil
import subprocess

import pytest

from support.captures import HEADER, KREPLAY, ROOT, kernel, launch, schedule, single, source
from support.cuda import CPU_DEVICE, compile_ptx, compile_with_nvrtc, toolkit

TABLE = "__constant__ float table[4] = {1, 2, 3, %s};\n"
GLOBAL = "__device__ float table[4] = {1, 2, 3, %s};\n"
LOOK_UP = "y[i] = table[i & 3];"
HELPER = "static __device__ __noinline__ float %s(float v) { return v * %s; }\n"


def nvrtc(what, text, *options):
    return compile_with_nvrtc(text, ["-arch=sm_80", *options], what)


def alone(*args, **fields):
    return [kernel("k", *args, **fields)]


@pytest.mark.parametrize("arch", ["sm_80", "sm_120"])
def test_debug_lines_and_generated_names_are_no_code(diff, arch):
    def side(name, helper, blank):
        prelude = blank + "namespace { __device__ int calls; }\n" + HELPER % (helper, 3)
        body = f'y[i] = {helper}(x[i]) + calls++; printf("%d", i);'
        return [
            kernel(name, body, prelude=prelude, options=["-lineinfo"], arch=arch, id="k"),
            schedule(launch("k", "y", "x")),
        ]

    result = diff(side("a", "f", ""), side("other", "triple", "\n\n"))
    assert result.kinds == ["source"] and result.report["schedules"]["launched"] == 0


BOUNDED = 'extern "C" __global__ void __launch_bounds__(%d) k(float *y) { *y = 1; }'


@pytest.mark.parametrize(
    "base, head",
    [
        (alone("y[i] = x[i] + 1;"), alone("y[i] = x[i] - 1;")),
        (alone(LOOK_UP, prelude=TABLE % 4), alone(LOOK_UP, prelude=TABLE % 5)),
        (alone(LOOK_UP, prelude=GLOBAL % 4), alone(LOOK_UP, prelude=GLOBAL % 5)),
        (alone('printf("a");'), alone('printf("b");')),
        (alone(source=BOUNDED % 64), alone(source=BOUNDED % 128)),
        (alone("y[i] = sqrtf(x[i]);"), alone("y[i] = sqrtf(x[i]);", options=["--use_fast_math"])),
        (alone(), alone(arch="sm_90")),
        (alone(), alone(options=["-arch=compute_90"])),
        [alone("y[i] = f(x[i]);", prelude=HELPER % ("f", n), options=["-G"]) for n in (3, 5)],
        [
            alone("y[i] = V;", prelude='#include "v.h"\n', headers={"v.h": f"#define V {n}"})
            for n in (1, 2)
        ],
        [
            alone(
                "y[i] = V;",
                prelude="#include <v.h>\n",
                files={"i/v.h": f"#define V {n}"},
                options=["-I", "i"],
            )
            for n in (1, 2)
        ],
        [
            [
                kernel(
                    "k<float>", source=f"template <class T> __global__ void k(T *y) {{ *y = {n}; }}"
                )
            ]
            for n in (1, 2)
        ],
        [
            alone(source=f"namespace a {{ __global__ void k(int *y) {{ *y = {n}; }} }}")
            for n in (1, 2)
        ],
    ],
)
def test_code_data_and_attributes_are_code(diff, base, head):
    result = diff(base, head)
    assert result.kinds == ["code"] and "could not" not in result.one("code")["message"]


def test_only_the_entry_that_changed_is_code(diff):
    def side(value):
        text = source("a", "int *y", "y[i] = 1;") + source("b", "int *y", f"y[i] = {value};")
        return [kernel("a", source=text), kernel("b", source=text)]

    result = diff(side(2), side(3))
    assert (result.one("source")["name"], result.one("code")["name"]) == ("a", "b")
    assert result.report["compiled"] == 2


def test_resources_are_those_that_ptxas_reports(diff):
    body = """__shared__ float tile[100]; tile[i] = x[i]; __syncthreads(); float v[48];
        _Pragma("unroll") for (int j = 0; j < 48; j++) v[j] = ((volatile float *)x)[j];
        _Pragma("unroll") for (int j = 0; j < 48; j++)
          ((volatile float *)y)[j] = v[47 - j] * tile[j];"""
    head = alone(body, options=["--maxrregcount=24"])
    log = nvrtc("ProgramLog", head[0]["source"], "--maxrregcount=24", "--ptxas-options=-v").decode()
    resources = diff(alone(), head).one("code")["resources"]
    after = resources["head"]
    assert after["spill_stores"] > 0 == resources["base"]["spill_stores"]
    assert f" {after['stack']} bytes stack frame, {after['spill_stores']} bytes spill stores" in log
    assert f" {after['spill_loads']} bytes spill loads" in log
    assert f"Used {after['registers']} registers" in log
    assert (resources["base"]["shared"], after["shared"]) == (0, 400)
    assert after["size"] > resources["base"]["size"]


def test_a_kernel_used_many_times_is_compiled_and_reported_once(diff):
    def side(body):
        return [kernel("k", body)] + [
            schedule(launch("k", "y", "x"), launch("k", "z", "y"), name=n) for n in "abc"
        ]

    result = diff(side("y[i] = x[i];"), side("y[i] = (x[i]);"))
    assert (result.kinds, result.report["compiled"]) == (["source"], 2)


@pytest.mark.parametrize(
    "fields, reason",
    [
        ({"language": "metal", "source": "kernel void k() { %s }"}, "is metal"),
        ({"source": "oops %s"}, "on both sides it does not compile"),
        ({"source": "template <class T> __global__ void k(T *y) { *y = %s; }"}, "template"),
    ],
)
def test_what_cannot_be_compared_counts_as_code(diff, fields, reason):
    base, head = (alone(**fields | {"source": fields["source"] % n}) for n in (1, 2))
    result = diff(base, head, "--fail-on", "code")
    assert result.status == 1 and reason in result.one("code")["message"]


def test_a_compile_error_is_broken_under_every_list_and_flag(diff):
    for base in single(), [kernel("other")]:
        result = diff(
            base, single("y[i] = nope;"), "--fail-on", "output", "--message", "[run_process_replay]"
        )
        broken = result.one("broken")
        assert (result.status, broken["reason"]) == (1, "compile-error")
        assert '(3): error: identifier "nope" is undefined' in broken["message"]


def test_a_mended_kernel_is_not_broken(diff):
    assert diff(alone("nope"), alone()).kinds == ["code"]


def test_cudas_headers_are_found(diff):
    def side(op):
        return alone(
            f"y[i] = x[i] {op} x[i];",
            "half *y, half *x",
            "#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n",
        )

    assert "resources" in diff(side("+"), side("*")).one("code")


def test_a_changed_compiler_leads_and_what_each_built_is_compared(diff):
    def side(compiler, *options):
        record = kernel("k", "y[i] = x[i] / 3;")
        record["cubin"] = {"hex": nvrtc("CUBIN", record["source"], *options).hex()}
        return [HEADER | {"compiler": compiler}, record]

    result = diff(side("12.8"), side("13.0", "--use_fast_math"))
    assert result.body.startswith("warning: The compiler changed")
    assert (result.kinds, result.report["compiled"]) == (["code"], 0)
    assert diff(side("12.8"), side("13.0")).kinds == []
    unrecorded = [[HEADER | {"compiler": version}, kernel("k")] for version in ("12.8", "13.0")]
    assert diff(*unrecorded, "--fail-on", "code").status == 2


def library(factor="2.0f", comment=""):
    return {
        "include/lib/factor.cuh": f"{comment}#pragma once\nconstexpr float factor = {factor};\n",
        "src/common.cuh": "#include <lib/factor.cuh>\n",
        "src/ops/scale.cu": source(
            "scale", "float *y", "y[i] *= factor;", '#include "../common.cuh"\n'
        ),
        "src/ops/zero.cu": source("zero", "float *y", "y[i] = 0;"),
    }


def test_a_header_only_edit_to_a_library_is_caught(diff):
    result = diff(library(), library("3.0f"), "--nvrtc-options", "-Iinclude")
    code = result.one("code")
    assert (result.status, code["name"], result.report["compiled"]) == (1, "src/ops/scale.cu", 2)
    assert "resources" in code and result.report["kernels"]["identical"] == 1
    assert (
        code["origin"]["file"].endswith("head/include/lib/factor.cuh")
        and code["origin"]["line"] == 2
    )
    assert diff(library(), library(comment="// x\n"), "--nvrtc-options=-I include").kinds == [
        "source"
    ]


def test_a_header_named_by_a_macro_is_part_of_the_identity(diff):
    main = source("k", "int *y", "y[i] = V;", '#define H "v.h"\n#include H\n')
    assert diff(*({"k.cu": main, "v.h": f"#define V {n}"} for n in (1, 2))).kinds == ["code"]


def test_a_header_that_nothing_includes_is_said(diff):
    assert diff(*({"k.cu": source("k", "", ""), "v.h": n} for n in "12")).kinds == ["unclear"]


def test_loose_files_pair_by_path(diff):
    text = source("k", "", "")
    assert diff({"a.cu": text}, {"b.cu": text}).kinds == ["added", "removed"]


def test_a_librarys_entries_pair_by_name_and_then_by_code(diff):
    def side(first, second):
        return {
            "k.cu": source(first, "int *y", "y[i] = 1;") + source(second, "int *y", "y[i] = 2;")
        }

    assert diff(side("a", "b"), side("b", "a")).kinds == ["code"]
    assert diff(side("a", "b"), side("a", "c")).kinds == ["source"]


def test_an_edit_to_a_template_without_instances_is_never_mere_source(diff):
    def side(value, comment=""):
        return {
            "k.cu": source("k", "", "")
            + f"template <class T> __global__ void t(T *y) {{ *y = {value}; }}{comment}"
        }

    assert "template 't'" in diff(side(1), side(2)).one("code")["message"]
    assert diff(side(1), side(1, " // note")).kinds == ["source"]


@pytest.mark.parametrize("ending", ["ptx", "cubin"])
def test_loose_ptx_and_cubins(diff, ending):
    def side(body, *options):
        text = source("k", "float *y", body)
        return {f"k.{ending}": nvrtc(ending.upper(), text, *options)}

    assert diff(side("y[i] = 1;"), side("\ny[i] = 1;", "-lineinfo")).kinds == ["source"]
    assert "resources" in diff(side("y[i] = 1;"), side("y[i] = 2;")).one("code")


def test_ptx_that_does_not_assemble_is_broken(diff):
    ptx = compile_ptx(source("k", "float *y", "y[i] = 1;"))
    assert (
        "nope"
        in diff({"k.ptx": ptx}, {"k.ptx": ptx.replace("ret;", "nope;")}).one("broken")["detail"]
    )


def test_a_cut_off_cubin_is_bad_input(diff):
    cubin = nvrtc("CUBIN", source("k", "", ""))
    result = diff({"k.cubin": cubin}, {"k.cubin": cubin[:900]})
    assert result.status == 2 and "head/k.cubin: " in result.stderr and "cut off" in result.stderr


def test_a_name_must_be_an_entry_unless_it_is_only_a_label(diff):
    def side(name, value):
        return [kernel("k", f"y[i] = {value};") | {"name": name}]

    assert "resources" in diff(*(side("\x1b[34mr_4\x1b[0m", n) for n in (1, 2))).one("code")
    renamed = single(source=source("other", "float *y, float *x", ""))
    assert "no single entry named 'k'" in diff(single(), renamed).one("broken")["message"]


def test_without_an_assembler_ptx_is_compared_as_text(diff, tmp_path):
    library = toolkit()[0]
    for path in library.parent.glob("libnvrtc*"):
        shutil.copy(path, tmp_path)

    def compare(base, head):
        return diff(base, head, "--nvrtc", tmp_path / library.name)

    ptx = compile_ptx(source("k", "float *y", "y[i] = 1;"))
    assert compare({"k.ptx": ptx}, {"k.ptx": "// note\n" + ptx}).kinds == ["source"]
    edited = compare({"k.ptx": ptx}, {"k.ptx": ptx.replace("%tid.x", "%tid.y")})
    assert "the PTX differs, and nvJitLink" in edited.one("code")["message"]


def test_kernels_of_one_name_pair_with_their_nearest(diff):
    def side(amount, order):
        bodies = [f"y[i] = x[i] + {amount};", f"if (i < 7) atomicAdd(y, sinf(x[9]) * {amount});"]
        return [kernel("k", bodies[n], id=f"k{n}") for n in order]

    result = diff(side(2, (0, 1)), side(3, (1, 0)))
    assert sorted((f["base"], f["head"]) for f in result.all("code")) == [("k0",) * 2, ("k1",) * 2]


def test_two_lone_files_pair_whatever_they_are_called(diff, tmp_path):
    for name, value in (("old.cu", 1), ("new.cu", 2)):
        (tmp_path / name).write_text(source("k", "float *y", f"y[i] = {value};"))
    assert diff(tmp_path / "old.cu", tmp_path / "new.cu").kinds == ["code"]


def test_a_template_in_a_header_is_judged_only_by_its_instances(diff):
    def side(name, instance):
        header = f"template <class T> __global__ void t(T *y) {{ T {name} = 1; *y = {name}; }}"
        return {"t.h": header, "k.cu": source("k", "", "", '#include "t.h"\n') + instance}

    assert "template 't'" in diff(side("a", ""), side("b", "")).one("code")["message"]
    instance = "template __global__ void t<int>(int *);"
    assert diff(side("a", instance), side("b", instance)).kinds == ["source"]


def test_a_program_for_the_host_is_no_cubin(diff):
    result = diff(
        {"k.cubin": nvrtc("CUBIN", source("k", "", ""))}, {"k.cubin": CPU_DEVICE.read_bytes()}
    )
    assert result.status == 2 and "not 64-bit CUDA code" in result.stderr


def test_the_assemblers_error_is_quoted(diff):
    body = "__shared__ float s[12289]; s[i] = x[i]; __syncthreads(); y[i] = s[i + 1];"
    assert "uses too much shared data" in diff(alone(), alone(body)).one("broken")["message"]


@pytest.mark.full
def test_an_early_cuda_12_compiles_and_assembles(diff, tmp_path):
    install = [ROOT / "scripts" / "nvrtc.sh", KREPLAY, tmp_path / "wheels", "12.4"]
    wheels = subprocess.check_output(install, text=True).strip()
    ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry p() { %s ret; }\n"

    def side(name, instruction):
        renamed = kernel("k", f"float {name} = x[i]; y[i] = {name};")
        return [renamed, kernel("p", source=ptx % instruction, language="ptx")]

    result = diff(side("a", ""), side("b", "membar.gl;"), "--nvrtc", wheels)
    shutil.rmtree(wheels)
    assert (result.report["compiler"], result.kinds) == ("NVRTC 12.4", ["code", "source"])
    assert "machine code or its data differ" in result.one("code")["message"]
