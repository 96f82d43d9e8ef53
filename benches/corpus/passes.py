#!/usr/bin/env python3
"""Show what each optimization contributes: the speed with it, divided by the speed without.

Each program that build.py made is profiled on `train` and timed on `ref`, as
an executable, with everything on and with each optimization off in turn. The
output is a Markdown table. Needs `sealift` on PATH.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from compare import timed

OPTIMIZATIONS = [
    "speculate",
    "prune",
    "hoist-guards",
    "devirtualize",
    "inline",
    "thread-jumps",
    "canonicalize",
    "eliminate-loads",
    "fold-branches",
    "dead-code",
    "vectorize",
    "unroll",
    "peel-cases",
    "defer",
]
ALL_ON = "all on"


def measure(wasm: Path, runs: int, scratch: Path) -> dict[str, float]:
    profiled = scratch / wasm.name
    timed(["sealift", "profile", "-o", profiled, wasm, "train"])
    options = {ALL_ON: [], **{name: [f"--disable-pass={name}"] for name in OPTIMIZATIONS}}
    for name, arguments in options.items():
        timed(["sealift", "compile", *arguments, profiled, "-o", scratch / name])
    # Where an optimization changes no byte, timing would show only noise.
    whole = (scratch / ALL_ON).read_bytes()
    best = {name: float("inf") for name in OPTIMIZATIONS if (scratch / name).read_bytes() != whole}
    best[ALL_ON] = float("inf")
    outputs = set()
    for name in list(best) * runs:
        done = timed([scratch / name, "ref"])
        best[name] = min(best[name], done.seconds)
        outputs.add(done.stdout)
    if len(outputs) > 1:
        sys.exit(f"{wasm.stem}: results differ: {outputs}")
    return {name: seconds / best[ALL_ON] for name, seconds in best.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    modules = sorted(options.folder.resolve().glob("*.wasm"))
    if not modules or options.runs < 1:
        parser.error("needs a folder that build.py filled, and at least one run")
    gains = []
    for wasm in modules:
        with tempfile.TemporaryDirectory() as scratch:
            gains.append(measure(wasm, options.runs, Path(scratch)))

    rows = [["Optimization", *(wasm.stem for wasm in modules), "Mean"]]
    rows.append(["---"] + ["---:"] * (len(modules) + 1))
    for name in OPTIMIZATIONS:
        cells = [f"{gain[name]:.2f}" if name in gain else "–" for gain in gains]
        mean = geometric_mean(gain.get(name, 1.0) for gain in gains)
        rows.append([f"`{name}`", *cells, f"**{mean:.2f}**"])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
