from support.captures import ROOT


def test_the_demo_shows_a_rename_a_register_regression_and_a_wrong_result(diff):
    result = diff(*(ROOT / "examples" / "demo" / f"{n}.jsonl" for n in ("before", "after")))
    matvec = next(f["resources"] for f in result.all("code") if f["name"] == "matvec")
    assert result.one("source")["name"] == "scale"
    assert matvec["head"]["registers"] > matvec["base"]["registers"]
    assert result.one("output")["name"] == "test_window_sum"
