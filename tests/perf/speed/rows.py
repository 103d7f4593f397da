"""What a row of the table is given, and what it gives back."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
KREPLAY = Path(os.environ.get("KREPLAY", ROOT / "build" / "kreplay"))


class Skipped(Exception):
    """The row needs something that this machine lacks."""


@dataclass(frozen=True)
class Target:
    words: str
    holds: Callable[[float], bool]


def at_least(ratio: float) -> Target:
    return Target(f">= {ratio:g}x", lambda measured: measured >= ratio)


def at_most(ratio: float) -> Target:
    return Target(f"<= {ratio:g}x", lambda measured: measured <= ratio)


@dataclass(frozen=True)
class Figure:
    """A line of the table. Without a target it only informs."""

    work: str  # with what it took, such as "diff, 0.41 CPU s"
    baseline: str  # likewise
    ratio: float
    target: Target | None
    peak: int | None = None  # bytes, of the work

    @property
    def missed(self) -> bool:
        return self.target is not None and not self.target.holds(self.ratio)


@dataclass(frozen=True)
class Bench:
    folder: Path  # empty, and removed after the row
    rounds: int
    corpus_folder: Path

    def corpus(self, name: str) -> Path:
        """That folder of real captures. Skips the row where it is absent."""
        if not (self.corpus_folder / name).is_dir():
            raise Skipped(f"there is no {self.corpus_folder / name}")
        return self.corpus_folder / name


# A row raises measure.Failed if the work was not done as it should be.
Row = Callable[[Bench], Iterator[Figure]]
