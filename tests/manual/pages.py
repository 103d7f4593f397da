"""What the README and every page of docs/ hold: blocks, code spans, links and headings."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from support.captures import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*/*.md"))]
COMMAND = r"(\w+=\S+ )*(make\b|kreplay \w+ |examples/|tests/perf/)"


@dataclass(frozen=True)
class Piece:
    kind: str  # a block's language, "span", "link" or "heading"
    text: str
    page: str
    line: int

    def __str__(self):
        return f"{self.page}:{self.line}"


def read(path):
    page, line, previous = str(path.relative_to(ROOT)), 0, None
    for token in MarkdownIt().enable("table").parse(path.read_text()):
        line = token.map[0] + 1 if token.map else line
        if token.type in ("fence", "code_block"):
            guess = "sh" if re.match(COMMAND, token.content) else "text"
            yield Piece(token.info or guess, token.content, page, line)
        if previous == "heading_open":
            yield Piece("heading", token.content, page, line)
        for child in token.children or []:
            if child.type == "code_inline":
                yield Piece("span", child.content, page, line)
            elif child.type in ("link_open", "image"):
                yield Piece("link", child.attrs.get("href") or child.attrs["src"], page, line)
        previous = token.type


EVERY_PIECE = [piece for path in PAGES for piece in read(path)]
# The tutorial's blocks build on each other, and have a project of their own.
TUTORIAL = [
    piece
    for piece in EVERY_PIECE
    if piece.page == "docs/guides/tutorial.md" and piece.kind not in ("span", "link", "heading")
]
PIECES = [piece for piece in EVERY_PIECE if piece not in TUTORIAL]


def pieces(kind, pattern=""):
    """Those whose text starts with the pattern."""
    return [piece for piece in PIECES if piece.kind == kind and re.match(pattern, piece.text)]


def distinct(found):
    return list({piece.text: piece for piece in reversed(found)}.values())[::-1]


def section(page, heading):
    return (ROOT / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def assert_quotes(block, printed):
    """Line by line, where "…" is lines left out. Numbers depend on the compiler's version."""

    def words(text):
        return re.sub(r"[-+]?\d+(\.\d+)?(e-?\d+)?", "0", text.rstrip()) + "\n"

    rest = "".join(map(words, printed.splitlines()))
    for part in block.text.split("…\n"):
        _, found, rest = rest.partition("".join(map(words, part.splitlines())))
        assert found, f"{block} quotes\n{part}\nbut kreplay printed\n{printed}"
