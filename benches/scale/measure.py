#!/usr/bin/env python3
"""Time the compiling of each shape at two sizes, and of real modules, beside Wasmtime.

Needs `sealift` on PATH and `pip install wasmtime`. A figure is the best of the runs, on all cores.
Sealift's time is that of its whole process; Wasmtime's leaves out the start of Python, and its
memory that of compiling an empty module. Fails if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shapes import SHAPES

SMALL, LARGE = 5_000, 50_000
MOST_GROWTH = 15
MOST_TIME_OF_REAL_MODULES = 1.25
MOST_BYTES = 8 << 30

WASMTIME = """
import sys, time, wasmtime as w
engine = w.Engine(); began = time.perf_counter()
open(sys.argv[2], "wb").write(w.Module.from_file(engine, sys.argv[1]).serialize())
print(time.perf_counter() - began)
"""
ASSEMBLE = "import sys, wasmtime as w; sys.stdout.buffer.write(w.wat2wasm(sys.stdin.read()))"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    finished: bool

    def __str__(self) -> str:
        more = "" if self.finished else "> "
        return f"{more}{self.seconds:.2f} s, {more}{self.megabytes:.0f} MB"


def cost_of(command: Sequence[str | Path], patience: int) -> Cost:
    """A command that prints something prints its own time."""
    limited = ["prlimit", f"--cpu={patience}", f"--data={MOST_BYTES}", "--core=0", *command]
    began = time.perf_counter()
    with subprocess.Popen(limited, stdout=subprocess.PIPE) as process:
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        printed = process.stdout.read() if process.stdout else b""
    return Cost(float(printed or seconds), usage.ru_maxrss / 1024, process.returncode == 0)


class Bench:
    def __init__(self, folder: Path, runs: int) -> None:
        self.module, self.output, self.runs = folder / "in.wasm", folder / "out", runs
        self.assemble("(module)")
        self.python_megabytes = 0.0
        self.python_megabytes = self.wasmtime(self.module, 10).megabytes

    def assemble(self, text: str) -> Path:
        # A child starts with this process's peak memory as its own, so that must stay small.
        with self.module.open("wb") as binary:
            command = [sys.executable, "-c", ASSEMBLE]
            subprocess.run(command, input=text.encode(), stdout=binary, check=True)
        return self.module

    def sealift(self, module: Path) -> Cost:
        command: list[str | Path] = ["sealift", "compile", "--emit", "module", module]
        cost = min(cost_of([*command, "-o", self.output], 3600) for _ in range(self.runs))
        return cost if cost.finished else sys.exit(f"sealift failed on {module}")

    def wasmtime(self, module: Path, patience: int) -> Cost:
        command: list[str | Path] = [sys.executable, "-c", WASMTIME, module, self.output]
        cost = cost_of(command, patience)
        for _ in range(self.runs - 1 if cost.finished else 0):
            cost = min(cost, cost_of(command, patience))
        return cost._replace(megabytes=cost.megabytes - self.python_megabytes)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def measure_shapes(bench: Bench, names: list[str], patience: int) -> bool:
    print_row("Shape", f"{SMALL:,}", f"{LARGE:,}", "Growth", *["Wasmtime"] * 2)
    print_row("---", *["---:"] * 5)
    passed = True
    for name in names:
        ours, theirs = [], []
        for size in SMALL, LARGE:
            module = bench.assemble(SHAPES[name](size))
            ours.append(bench.sealift(module))
            theirs.append(bench.wasmtime(module, patience))
        growth = [large / small for small, large in zip(ours[0][:2], ours[1][:2], strict=True)]
        print_row(f"`{name}`", *ours, "{:.1f}×, {:.1f}×".format(*growth), *theirs)
        is_ahead = all(a.seconds <= b.seconds for a, b in zip(ours, theirs, strict=True))
        passed &= is_ahead and max(growth) <= MOST_GROWTH
    return passed


def measure_modules(bench: Bench, modules: list[Path]) -> bool:
    print_row("Module", "Sealift", "Wasmtime", "Time")
    print_row("---", *["---:"] * 3)
    passed = True
    for module in modules:
        ours, theirs = bench.sealift(module), bench.wasmtime(module, 3600)
        ratio = ours.seconds / theirs.seconds
        print_row(module.name, ours, theirs, f"{ratio:.2f}×")
        passed &= ratio <= MOST_TIME_OF_REAL_MODULES and ours.megabytes <= theirs.megabytes
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", type=Path, help="measured instead of the shapes")
    parser.add_argument("--shapes", default=",".join(SHAPES))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--patience", type=int, default=10, help="Wasmtime's CPU seconds for a shape"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.runs)
        if options.modules:
            return 0 if measure_modules(bench, options.modules) else 1
        return 0 if measure_shapes(bench, options.shapes.split(","), options.patience) else 1


if __name__ == "__main__":
    sys.exit(main())
