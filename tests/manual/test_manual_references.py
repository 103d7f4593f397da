"""What the manual names exists, and what it quotes is what the product says."""

import json
import re
import subprocess

import pytest
import yaml
from pages import PAGES, PIECES, assert_quotes, pieces, section

from support.captures import KREPLAY, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
DEMO = [ROOT / "examples/demo" / f"{side}.jsonl" for side in ("before", "after")]
OF_OTHER_PROGRAMS = {"pre-include"}


def usage(*command):
    return subprocess.check_output([KREPLAY, *command, "--help"], text=True)


def option_table():
    """Each flag's description, from the table that the binary holds."""
    text = "".join(map(usage, re.findall(r"^  (\w+)  ", usage(), re.MULTILINE)))
    return dict(re.findall(r"^  --([\w-]+).*\n +(.*)", text, re.MULTILINE))


OPTIONS = option_table()
DEFAULTS = {
    name: match[1]
    for name, text in OPTIONS.items()
    if (match := re.search(r"\(default: (\S+)\)$", text))
}


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def test_every_link_leads_somewhere():
    anchors = {(ROOT / piece.page, anchor(piece.text)) for piece in pieces("heading")}
    for link in pieces("link", "(?!https://)"):
        name, _, place = link.text.partition("#")
        target = ((ROOT / link.page).parent / name).resolve() if name else ROOT / link.page
        assert target.exists() and (not place or (target, place) in anchors), f"{link} {link.text}"


def test_every_page_is_in_the_readmes_table():
    listed = re.findall(r"\]\((docs/[\w/-]+\.md)\)", section("README.md", "Manual"))
    assert sorted(listed) == sorted(
        str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md")
    )


def test_every_path_exists():
    for span in pieces("span", r"(src|tests|examples|bench|scripts|mk|docs)/[a-z\d_./*-]*$"):
        assert list(ROOT.glob(span.text.rstrip("/"))), f"{span} {span.text}"


def test_every_flag_exists():
    for piece in pieces("span", "--|kreplay "):
        flags = set(re.findall(r"(?<!\S)--([a-z][a-z-]*)", piece.text))
        assert flags <= OPTIONS.keys() | OF_OTHER_PROGRAMS | {"version"}, f"{piece} {piece.text}"


def test_every_variable_exists():
    folders = ["src", "scripts", "mk", "tests", "Makefile", "entrypoint.sh"]
    search = ["grep", "-rhoIE", "KREPLAY_[A-Z_]+", *folders]
    known = set(subprocess.check_output(search, cwd=ROOT, text=True).split())
    for piece in PIECES:
        assert set(re.findall("KREPLAY_[A-Z_]+", piece.text)) <= known, f"{piece} {piece.text}"


def test_a_number_in_brackets_after_an_option_is_its_default():
    pattern = r"`(?:--)?([a-z-]+)(?: [A-Z]+)?`(?:\s+seconds)?\s+\((\d+)(?: s|%)?\)"
    quoted = [pair for page in PAGES for pair in re.findall(pattern, page.read_text())]
    assert quoted and not [(name, value) for name, value in quoted if DEFAULTS[name] != value]


def rows(heading):
    """Of the table there: the names in the first column, and the other cells."""
    lines = re.findall(r"^\| `.*", section("docs/reference/action.md", heading), re.MULTILINE)
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return [(re.findall("`(.*?)`", first), others) for first, *others in cells]


@pytest.mark.parametrize("heading", ["Inputs", "Outputs"])
def test_the_actions_page_lists_each_once(heading):
    listed = [name for names, _ in rows(heading) for name in names]
    assert sorted(listed) == sorted(ACTION[heading.lower()])


def test_the_inputs_are_flags_and_have_their_defaults():
    (exceptions,) = re.findall(
        r"same name, except (.*?)\.\s", section("docs/reference/action.md", "Inputs")
    )
    assert set(re.findall("`(.*?)`", exceptions)) == ACTION["inputs"].keys() - OPTIONS.keys()
    for names, (default, _) in rows("Inputs"):
        if wanted := [DEFAULTS[name] for name in names if name in DEFAULTS]:
            assert re.findall("`(.*?)`", default) == wanted, names


def test_the_configuration_takes_the_options_that_its_page_says(tmp_path):
    def is_taken(name):
        (tmp_path / "config.json").write_text(json.dumps({name: None}))
        command = [KREPLAY, "diff", DEMO[0], DEMO[0], "--config", tmp_path / "config.json"]
        return subprocess.run(command, capture_output=True).returncode == 0

    text = section("docs/reference/configuration.md", "Options").split("may appear but")[1]
    refused, further = (set(re.findall(r"`([\w-]+)`", part)) for part in text.split("So may"))
    of_diff = set(re.findall(r"^  --([\w-]+)", usage("diff"), re.MULTILINE)) - {"help"}
    assert set(filter(is_taken, OPTIONS)) == of_diff - refused | further


@pytest.mark.parametrize("block", pieces("json"), ids=str)
def test_json_is_json(block):
    for record in re.split(r"\n(?={)", block.text):
        assert json.loads(record)


def test_the_readme_quotes_the_demo(diff):
    (quoted,) = [block for block in pieces("text") if block.page == "README.md"]
    assert_quotes(quoted, diff(*DEMO).stdout)


def test_every_message_in_troubleshooting_is_in_the_source():
    files = [*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("src/**/*.py"), ROOT / "entrypoint.sh"]
    # A message may be split into string literals, and its quoted part is never in a comment.
    source = re.sub(r'"\s*\n\s*f?"|\\\n', "", "".join(path.read_text() for path in files))
    literals = "\n".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', source))
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/guides/troubleshooting.md").read_text(), re.M)
    messages = [re.fullmatch('"(.+)"', row)[1] for row in rows if row != "Message"]
    patterns = [".*%.+".join(map(re.escape, message.split("…"))) for message in messages]
    assert messages and not [pattern for pattern in patterns if not re.search(pattern, literals)]


def test_every_pinned_action_is_pinned_as_in_the_examples():
    pin = r"uses: (\S+@\w{40} # .*)"
    examples = "".join(path.read_text() for path in ROOT.glob("examples/**/*.yml"))
    pinned = {name for page in PAGES for name in re.findall(pin, page.read_text())}
    assert pinned and pinned <= set(re.findall(pin, examples))
