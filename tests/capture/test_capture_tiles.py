"""What cuTile and autotuners ask of the CPU device, without their packages."""

from support.captures import only_on_cpu

pytestmark = only_on_cpu

# The forms that tileiras 13.5 writes. Each thread passes its number through the far end of more
# shared memory than an ordinary kernel may declare.
TILE_PTX = """
.version 9.5
.target sm_80
.address_size 64
.visible .global .align 8 .b8 ___NV_TILE_LAUNCH_META_DATA___[64];
.visible .entry k(.param .u64 .ptr .global .align 1 y)
.reqntid 64
.language 7
{
.reg .b32 %r<4>;
.reg .b64 %rd<3>;
.shared .align 128 .b8 tiles[90112];
ld.param.b64 %rd1, [y];
mov.u32 %r1, %tid.x;
mov.u32 %r2, tiles;
mad.lo.u32 %r2, %r1, 4, %r2;
st.shared.u32 [%r2+89000], %r1;
ld.shared.u32 %r3, [%r2+89000];
mad.wide.u32 %rd2, %r1, 4, %rd1;
st.global.u32 [%rd2], %r3;
ret;
}
.nv_intermediate_source_section {
.code_block {
.ir_name: "tile ir"
.sourceFileName: 2
.source_begin
entry @k(%arg0: tile<ptr<i32>>) { %0 = assume bounded<0, ?>, 0x "unclosed /* : tile<256xf32>
.source_end
}
}
"""
LAUNCH = """
    y, k = empty(), load(open("k.ptx", "rb").read())
    if not driver.cuLaunchKernel(k, 1, 1, 1, 1, 1, 1, 0, None, pointers([y]), None):
        print(download(y, code="i") == list(range(N)))
"""


def test_a_tile_kernel_chooses_its_own_block(project):
    project.write("k.ptx", TILE_PTX)
    capture = project.script(LAUNCH)
    assert capture.stdout == "True\n"
    assert capture.schedule["launches"][0]["block"] == [1, 1, 1]  # as a GPU's driver wants it


def test_an_ordinary_kernel_does_not(project):
    project.write("k.ptx", TILE_PTX.replace("___NV_TILE", "ordinary").replace("90112", "256"))
    assert project.script(LAUNCH).stdout == ""


def test_events_tell_a_time_that_follows_the_work_and_repeats(project):
    capture = project.script("""
        loop = "for (int j = 0; j < n; j++) y[i] = y[i] * 3 + 1;"
        k, y = kernel(loop, "float *y, int n"), upload()
        start, end = made("EventCreate", 0), made("EventCreate", 0)
        for n in 100, 1000, 100:
            cu("EventRecord", start, None)
            launch(k, y, n)
            cu("EventRecord", end, None)
            print(made("EventElapsedTime", start, end, kind=c_float).value)
    """)
    short, long, again = map(float, capture.stdout.split())
    assert 0 < short == again < long


def test_a_test_that_launches_a_repeatable_winner_is_judged(project, diff):
    program = """
        k, x = kernel(f"y[i] = x[i] + {sys.argv[1]};"), upload()
        for block in 32, 64:
            os.environ["KREPLAY_SEARCH"] = f"autotune:k::block={block}"
            apply(k, x, grid=N // block, block=block)
        del os.environ["KREPLAY_SEARCH"]
        download(apply(k, x))
    """
    base, head = project.script(program, "1"), project.script(program, "2")
    assert {name: found.get("search") for name, found in base.schedules.items()} == {
        "autotune:k/block=32": "autotune:k",
        "autotune:k/block=64": "autotune:k",
        "main.py": None,
    }
    findings = diff(base.path, head.path).report["findings"]
    assert ("output", "main.py") in [(found["kind"], found["name"]) for found in findings]
