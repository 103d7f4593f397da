import difflib
import json
import random
import re
import shutil
import sysconfig
from pathlib import Path

import pytest
from browser import Browser
from samples import APART, FUSED, benchmarks, kernels, resized, texts

from support.builds import library
from support.captures import schedule

NO_LAUNCH = "--launch", "none"
HOSTILE = "</script><img src=x onerror=document.title='ran'><!-- <script> \u2028"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    running = Browser(tmp_path_factory.mktemp("profile"))
    yield running
    running.close()


@pytest.fixture
def page(diff, tmp_path):
    def write(base, head, *options, **more):
        diff(base, head, *options, "--html", tmp_path / "report.html", **more)
        return tmp_path / "report.html"

    return write


def data(path, name):
    return json.loads(re.search(f'id="{name}">(.*?)</script>', path.read_text())[1])


def stand_in(folder, script):
    (folder / "nvdisasm").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "nvdisasm").chmod(0o755)
    return {"PATH": f"{folder}:/usr/bin:/bin", "SECRET": "swordfish"}


def one_change():
    return kernels({"k": "y[i] = x[i] + x[0];"}), kernels({"k": "y[i] = x[i] * x[0];"})


def test_the_disassembler_gets_no_secrets_and_its_failure_is_only_noted(page, tmp_path):
    env = stand_in(tmp_path, 'echo ".text.k:"; echo " /*0000*/ NOP $SECRET;"')
    details = data(page(*one_change(), *NO_LAUNCH, env=env), "details-0")
    assert details["sass"]["head"] == "    NOP ;\n"
    details = data(page(*one_change(), *NO_LAUNCH, env=stand_in(tmp_path, "exit 1")), "details-0")
    assert "it failed" in details["no_sass"] and "mul.f32" in details["ptx"]["head"]


@pytest.mark.full
def test_source_ptx_and_sass_stand_side_by_side(page, browser):
    wheels = Path(sysconfig.get_path("purelib"))
    nvdisasm = shutil.which("nvdisasm") or next(wheels.glob("**/bin/nvdisasm"), None)
    if not nvdisasm:
        pytest.skip("nvdisasm is not installed")
    browser.open(page(*one_change(), *NO_LAUNCH, env={"PATH": str(Path(nvdisasm).parent)}))
    browser.click("summary")
    for tab, marks in ("Source", ["+", "*"]), ("PTX", ["add", "mul"]), ("SASS", ["FADD", "FMUL"]):
        browser.click(".inside button", tab)
        assert browser.texts(".inside mark") == marks


@pytest.mark.full
def test_the_page_is_offline_and_foreign_text_stays_text(page, browser):
    base = [*texts({"k": "a;"}), schedule(name=HOSTILE)]
    path = page(base, texts({"k": HOSTILE}), *NO_LAUNCH)
    browser.open(path)
    browser.click("summary")
    assert any(HOSTILE in text for text in browser.texts("h3"))
    assert any(HOSTILE in text for text in browser.texts(".inside td"))
    assert browser.value("[document.title, document.images.length]") == [
        "kreplay fail: 1 code, 1 removed",
        0,
    ]
    requests = browser.seen("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [path.as_uri()]


@pytest.mark.full
def test_the_page_follows_the_systems_theme_and_fits_a_phone(page, browser):
    def brightness():
        colour = browser.value("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    path = page(APART, FUSED)
    browser.open(path, "light")
    assert brightness() > 200
    browser.open(path, "dark", width=400)
    assert brightness() < 50
    assert browser.value("document.documentElement.scrollWidth") <= 400
    browser.click("#theme")
    assert brightness() > 200


@pytest.mark.full
def test_the_keyboard_searches_steps_opens_and_filters(page, browser):
    names = ["alpha", "beta", "gamma"]
    base = [*texts(dict.fromkeys(names, "a;")), schedule(name="gone")]
    browser.open(page(base, texts(dict.fromkeys(names, "b;")), *NO_LAUNCH))
    browser.press("j", "j", "j", "k")
    assert browser.value("document.activeElement.textContent").startswith("beta")
    browser.press("/", *"gamm", "Enter", "Enter")
    assert browser.texts("#found") == ["1 finding of 4, 1 cause"]
    assert any("void gamma" in text for text in browser.texts(".inside td"))
    browser.open(page(base, texts(dict.fromkeys(names, "b;")), *NO_LAUNCH))
    browser.press("/", "Tab", "Tab", "Enter")
    assert browser.texts(".kind") == ["removed · fails"]


@pytest.mark.full
def test_a_graph_marks_what_was_fused_and_what_was_split(page, browser):
    browser.open(page(APART, FUSED))
    assert browser.texts("g.fused title") == ["twice: fused", "plus: fused", "both: fused"]
    assert (len(browser.texts("path.fused")), len(browser.texts("path.flow"))) == (2, 3)
    browser.open(page(FUSED, APART))
    assert browser.texts("g.split title") == ["both: split", "twice: split", "plus: split"]


@pytest.mark.full
def test_the_page_leads_with_the_answers_and_folds_kernels_under_their_schedule(page, browser):
    browser.open(page(resized("y[i] = x[i];", 32), resized("if (i < 64) y[i] = x[i];", 64)))
    assert browser.texts(".answers dt") == ["results", "cost", "code"]
    assert browser.texts(".answers .tone-good") == ["Bit-identical."]
    assert browser.texts(".kind") == ["schedule · fails"]
    browser.click("summary", "changed along with")
    assert browser.texts(".group .group .kind") == ["code · fails"]
    assert browser.value("[toneOf(1e6, 1e6 + 1), percent(1e-6), toneOf(10, 11)]") == [
        "faint",
        "0.0%",
        "bad",
    ]


@pytest.mark.full
def test_plots_show_noise_and_history(page, browser):
    path = page(benchmarks(gemm=[1, 1.02, 0.98]), benchmarks(gemm=[1.5, 1.6, 1.4]))
    # History comes from earlier runs and times from a GPU, so both are put into the page's data.
    report = data(path, "report")
    report["benchmarks"]["results"][0] |= {"trend": [0.9, 0.95, 1], "anchor": {"value": 0.9}}
    sides = {
        side: {"seconds": s, "uncertainty": 0.1} for side, s in (("base", 2e-6), ("head", 1e-6))
    }
    report["timings"] = [{"schedule": "s", "status": "faster"} | sides]
    path.write_text(
        re.sub('(?<=id="report">).*(?=</script>)', json.dumps(report), path.read_text())
    )
    browser.open(path)
    assert browser.texts(".plot title") == [
        "base 1.8 to 2.2, head 0.9 to 1.1",
        "base 0.98 to 1.02, head 1.4 to 1.6",
        "anchor 0.9; runs 0.9, 0.95, 1, 1.5",
    ]
    centres = "[...document.querySelectorAll('.plot circle')].map((c) => c.cx.baseVal.value)"
    timed_base, timed_head, base, head, _ = browser.value(centres)
    assert timed_head < timed_base == base < head


@pytest.mark.full
def test_the_pages_diff_keeps_as_many_lines_as_difflib_and_only_equal_ones(page, browser):
    browser.open(page(APART, APART))
    rng = random.Random(8)
    cases = [[rng.choices("abcd", k=rng.randrange(12)) for _ in "ab"] for _ in range(500)]
    found = browser.value(f"{json.dumps(cases)}.map(([a, b]) => commonPairs(a, b))")
    for (a, b), pairs in zip(cases, found, strict=True):
        blocks = difflib.SequenceMatcher(None, a, b).get_matching_blocks()
        assert len(pairs) >= sum(block.size for block in blocks)
        assert all(a[i] == b[j] for i, j in pairs)
        assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))


@pytest.mark.full
def test_ten_thousand_kernels_make_a_small_tree_and_are_all_found(page, browser):
    sides = (texts({f"k{n}_": f"y[i] = {word}{n};" for n in range(10000)}) for word in "ab")
    browser.open(page(*sides, *NO_LAUNCH))
    assert browser.value("document.querySelectorAll('body :not(script)').length") < 500
    browser.press("/", *"k9876_", "Enter", "Enter")
    assert browser.texts(".inside mark") == ["a9876", "b9876"]


@pytest.mark.full
def test_a_built_kernel_shows_each_architecture(page, browser):
    source = "__global__ void k(float *x) {{ *x = {}; }}"
    sides = (library(source.format(value), archs=(80, 90)) for value in ("1", "sinf(*x)"))
    browser.open(page(*({"k.so": side} for side in sides)))
    assert {"Device code", "Grew most"} <= set(browser.texts("dt"))
    browser.click("summary")
    browser.click(".inside button", "Architectures")
    assert browser.texts(".inside td:first-child") == ["sm_80", "sm_90"]
