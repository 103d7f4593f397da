"""Hard inputs on the GPU path, against the scripted driver."""

from support.captures import buffer, kernel, launch, schedule, single

QUICK = "--timing-budget", "0.01"


def lookup(index):
    buffers = [buffer("t", "i32"), buffer("x", count=1000)]
    return [
        kernel("k", f"y[i] = x[{index}];", "float *y, const int *t, const float *x"),
        schedule(launch("k", "y", "t", "x"), buffers=buffers),
    ]


def test_a_difference_is_found_with_its_witness(gpu):
    result = gpu.diff(single("y[i] = fminf(x[i], 6);"), single("y[i] = x[i];"), *QUICK)
    assert (result.report["device"], result.one("edge")["inputs"]) == ("gpu", "wide")
    assert "where base gives 6," in result.one("edge")["message"]


def test_indexes_cover_their_range_and_stay_inside_it(gpu):
    narrowed = gpu.diff(lookup("t[i]"), lookup("(unsigned char)t[i]"), *QUICK)
    assert narrowed.one("edge")["inputs"] == "indexes"
    clamped = gpu.diff(lookup("t[i]"), lookup("min(t[i], 999)"), *QUICK)
    assert not clamped.all("edge")
    assert clamped.report["hard_inputs"] == {"tried": 1, "dropped": []}


def test_a_stray_write_on_hard_inputs_is_an_edge(gpu):
    head = single("y[i] = x[i]; if (x[i] > 50) y[64] = 0;")
    edge = gpu.diff(single("y[i] = x[i];"), head, *QUICK).one("edge")
    assert (edge["reason"], "out-of-bounds write" in edge["message"]) == ("fault", True)


def test_what_base_reads_past_a_buffer_is_no_reference(gpu):
    base = single("y[i] = fmaxf(x[x[i] > 50 ? 64 : i], -1e30f);")
    result = gpu.diff(base, single("y[i] = x[i] > 50 ? 0 : fmaxf(x[i], -1e30f);"), *QUICK)
    assert not result.all("edge")
    assert "base-fails" in {each["reason"] for each in result.report["hard_inputs"]["dropped"]}


def test_bases_spread_from_run_to_run_is_allowed_for(gpu):
    sides = single("y[i] = x[i] * 2;"), single("y[i] = x[i] * 2.000001f;")
    result = gpu.diff(*sides, *QUICK, jitter=0.01)
    assert (result.all("edge"), result.report["hard_inputs"]["tried"]) == ([], 1)
