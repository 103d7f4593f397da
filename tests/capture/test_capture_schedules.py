"""Schedules' names, and captures that repeat whatever the order, threads and processes."""

import hashlib
import json

TESTS = """\
import pytest
from client import *

def test_plain():
    download(apply(kernel(), upload()))

class TestGroup:
    @pytest.mark.parametrize("n", [2, 3])
    def test_plain(self, n):
        download(apply(kernel(f"y[i] = {n} * x[i];"), upload()))

@pytest.fixture
def prepared():
    x = apply(kernel(), upload())
    yield x
    download(x)

def test_with_fixture(prepared):
    launch(kernel(), prepared, prepared)

download(apply(kernel(name="at_import"), upload()))
"""


def test_pytest_names_schedules_in_any_order_and_under_xdist(project):
    project.write("python/pytest.ini", "[pytest]")
    project.write("python/tests/test_it.py", TESTS)
    capture = project.pytest(cwd="python/tests")
    lines = {name: item.get("origin", {}).get("line") for name, item in capture.schedules.items()}
    assert lines == {
        "pytest, outside any test": None,
        "tests/test_it.py::test_plain": 4,
        "tests/test_it.py::TestGroup::test_plain[2]": 9,
        "tests/test_it.py::TestGroup::test_plain[3]": 9,
        "tests/test_it.py::test_with_fixture": 18,
    }
    with_fixture = capture.schedules["tests/test_it.py::test_with_fixture"]
    assert with_fixture["origin"]["file"] == "python/tests/test_it.py"
    assert capture.steps(with_fixture) == ["k out0 in0@256", "k out0 out0"]
    backwards = [name for name in reversed(lines) if "::" in name]
    assert project.pytest("-n", "2", *backwards, cwd="python").files() == capture.files()


def test_a_finding_lands_on_its_test(project, diff):
    project.write("test_it.py", TESTS)
    base = project.pytest()
    project.write("test_it.py", TESTS.replace("{n} * x", "{n % 3} * x"))
    finding = diff(base.path, project.pytest().path).one("output")
    assert finding["schedule"] == "test_it.py::TestGroup::test_plain[3]"
    assert '"test_it.py"' in json.dumps(finding) and ": 9" in json.dumps(finding)


def test_a_test_is_known_by_its_code_but_not_by_its_name_or_comments(project):
    project.write(
        "test_it.py",
        '''
        from client import *
        def run(sign):
            download(apply(kernel(f"y[i] = x[i] {sign} 3;"), upload()))
        def test_add():
            run("+")
        def test_plus():
            """Says what it does,
        at length."""

        # and here too
            run(
                "+"
            )
        def test_times():
            run("*")
        ''',
    )
    add, plus, times = (schedule["body"] for schedule in project.pytest().records("schedule"))
    assert add == plus == hashlib.sha256(b'():run("+")').hexdigest()[:16] != times


def test_odd_names_stay_text(project, diff):
    name = 'a "quoted"\\name\n::error::é'
    capture = project.script("apply(kernel(), upload())", KREPLAY_SCHEDULE=name)
    assert list(capture.schedules) == [name]
    assert not [line for line in capture.stderr.splitlines() if line.startswith("::")]
    assert diff(capture.path, capture.path).status == 0


def test_threads_and_children_give_one_capture_in_any_order(project):
    program = """
        import subprocess, threading
        weights = upload([2] * N)
        k = kernel("y[i] = x[i] * w[i] + n;", "float *y, const float *x, const float *w, int n")

        def work(n):
            cu("CtxSetCurrent", context)
            download(apply(k, apply(k, upload([n] * N), weights, n), weights, n))

        for n in map(int, sys.argv[1]):
            if n < 3:
                thread = threading.Thread(target=work, args=[n])
                thread.start()
                thread.join()
            elif os.fork() == 0:
                download(apply(k, upload([n] * N), upload(), n))
                os.execv("/bin/true", ["true"]) if n == 3 else os._exit(0)
            else:
                os.wait()
    """
    capture = project.script(program, "01234")
    assert len(capture.steps()) == 8 and "incomplete" not in capture.schedule
    assert project.script(program, "42031").files() == capture.files()


def test_a_killed_process_keeps_its_events_and_its_schedule_is_incomplete(project, diff):
    program = """
        k, x = kernel(), upload()
        if os.fork() == 0:
            os.environ["KREPLAY_SCHEDULE"] = "finished"
            apply(k, x)
            os.environ["KREPLAY_SCHEDULE"] = "cut short"
            for n in range(3):
                apply(k, x)
                if n == 1 and sys.argv[1:]:
                    os.kill(os.getpid(), 9)
            os._exit(0)
        os.wait()
    """
    whole, cut = project.script(program), project.script(program, "kill")
    assert len(cut.steps(cut.schedules["cut short"])) == 2
    assert cut.schedules["cut short"]["incomplete"] and "incomplete" in cut.stderr
    assert "incomplete" not in cut.schedules["finished"]
    assert "killed" in diff(whole.path, cut.path).one("unclear")["message"]
    assert diff(whole.path, cut.path, "--fail-on", "schedule").status == 2


def test_a_killed_process_that_only_compiled_leaves_the_schedule_whole(project):
    """As tinygrad's pool of compilers is, at every exit. A change would be only `unclear`."""
    program = """
        if os.fork() == 0:
            compiled(source())
            os.kill(os.getpid(), 15)
        os.wait()
        download(apply(kernel(), upload()))
    """
    assert "incomplete" not in project.script(program).schedule


DAMAGE = """
    import glob, struct
    k, x = kernel(), upload()
    apply(k, x)
    apply(k, x)
    (path,) = glob.glob(glob.escape(os.environ["KREPLAY_JOURNALS"]) + "/j-*")
    journal = open(path, "r+b", buffering=0)
    data, start, last = journal.read(), 8, 0
    while size := struct.unpack_from("Q", data, start)[0]:
        last, start = start, start + size
    journal.seek(last)
    journal.write(struct.pack("Q", int(sys.argv[1])))
"""


def test_an_event_that_was_being_written_is_all_that_is_lost(project):
    assert len(project.script(DAMAGE, "0").steps()) == 1


def test_a_damaged_journal_is_an_error(project):
    assert "journal of a process is damaged" in project.script(DAMAGE, "24", status=2).stderr


RANDOM = """
    import random
    steady = kernel(f"y[i] = x[i] + {len(sys.argv)};", name="steady")
    os.environ["KREPLAY_SCHEDULE"] = "random"
    chosen = kernel(f"y[i] = x[i] * {random.random()}f;")
    download(apply(chosen, apply(steady, upload())))
    os.environ["KREPLAY_SCHEDULE"] = "random data"
    download(apply(kernel(), upload([random.random() for _ in range(N)])))
    os.environ["KREPLAY_SCHEDULE"] = f"named at {random.random()}"
    apply(kernel(), upload())
"""


def test_twice_keeps_random_tests_from_failing_but_still_compares_their_kernels(project, diff):
    base = project.script(RANDOM, options=["--twice"])
    assert "differed between two runs of one commit: random\n" in base.stderr
    assert "unstable" not in base.schedules["random data"]
    same = diff(base.path, project.script(RANDOM).path)
    assert (same.status, same.kinds) == (0, ["added", "unclear", "unclear"])
    assert diff(base.path, project.script(RANDOM, "edited").path).one("code")["name"] == "steady"


SEARCH = """
    import random
    x = upload()
    candidates = {n: kernel(f"y[i] = x[i] * {n} / {n};", name=f"k{n}") for n in (3, 5, 7)}
    os.environ["KREPLAY_SEARCH"] = "tuning"
    for n in random.sample(list(candidates), 3):
        for _ in range(random.randint(2, 20)):
            cu("MemsetD8_v2", empty(), 0, c_size_t(16))
            apply(candidates[n], x)
    del os.environ["KREPLAY_SEARCH"]
    download(apply(candidates[int(sys.argv[1])], x))
"""


def test_an_autotuner_raises_no_false_alarm(project, diff):
    base, same, other = (project.script(SEARCH, winner) for winner in "335")
    candidates = [item for item in base.schedules.values() if item.get("search") == "tuning"]
    assert [base.steps(item) for item in candidates] == [[f"k{n} out0 held0@256"] for n in "357"]
    assert base.files() == same.files()
    result = diff(base.path, other.path)
    assert result.status == 0 and "the search 'tuning'" in result.one("unclear")["message"]


def test_what_a_tuners_helper_compiles_in_vain_is_left_out(project):
    capture = project.script("""
        if os.fork() == 0:
            compiled(source(name="discarded"))
            os._exit(0)
        os.wait()
        os.environ["KREPLAY_SEARCH"] = "tuning"
        apply(kernel(), upload())
    """)
    assert list(capture.kernels) == ["k"]


def test_a_forked_child_can_run_large_grids(project):
    capture = project.script("""
        k, x = kernel(), upload(range(1 << 16))
        launch(k, x, x, grid=1024)
        if os.fork() == 0:
            launch(k, x, x, grid=1024)
            print(download(x, 1 << 16)[-1], flush=True)
            os._exit(0)
        os.wait()
    """)
    assert capture.stdout == "65537.0\n"


def test_candidates_that_only_one_run_tried_fail_nothing_but_an_edited_one_does(project, diff):
    program = """
        os.environ["KREPLAY_SEARCH"] = "tuning"
        k = kernel(f"y[i] = x[i] * {sys.argv[1]};")
        for block in map(int, sys.argv[2:]):
            apply(k, upload(), grid=N // block, block=block)
    """
    base = project.script(program, "2", "16", "32").path
    assert diff(base, project.script(program, "2", "32", "64").path).status == 0
    assert diff(base, project.script(program, "3", "16", "32").path).status == 1
