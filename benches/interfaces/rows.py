"""The rows of the benchmark's table, and how their times are taken."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Runs something once, and gives the seconds that one operation took.
Timing = Callable[[], float]


@dataclass(frozen=True)
class Row:
    name: str
    sealift: float
    wasmtime: float | None = None


@dataclass(frozen=True)
class Session:
    sealift: str
    scratch: Path
    rounds: int
    # Selects rows by name.
    only: re.Pattern[str]

    def compare(self, name: str, *engines: Timing) -> Row:
        """The best time of Sealift and perhaps of Wasmtime, which take turns."""
        rounds = [[timing() for timing in engines] for _ in range(self.rounds)]
        return Row(name, *map(min, zip(*rounds, strict=True)))
