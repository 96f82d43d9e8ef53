#!/usr/bin/env python3
"""Show what each optimization contributes: the speed with it, divided by the speed without.

Each program that build.py made is profiled on `train` and timed on `ref`, as
an executable, with everything on and with each optimization off in turn. The
output is a Markdown table. Needs `sealift` on PATH.
"""

import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

sys.path.append(str(Path(__file__).parents[1]))

from harness import best_of, corpus, expect_same, make_parser, markdown_table, timed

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
    changed = [name for name in OPTIMIZATIONS if (scratch / name).read_bytes() != whole]
    best = best_of(runs, {name: [scratch / name, "ref"] for name in [*changed, ALL_ON]})
    expect_same(wasm.stem, best)
    return {name: done.seconds / best[ALL_ON].seconds for name, done in best.items()}


def main() -> None:
    parser = make_parser(__doc__, runs=5)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", help="names with commas between them; all by default")
    options = parser.parse_args()
    modules = corpus(options.folder, options.programs)
    gains = []
    for wasm in modules:
        with tempfile.TemporaryDirectory() as scratch:
            gains.append(measure(wasm, options.runs, Path(scratch)))

    rows = []
    for name in OPTIMIZATIONS:
        cells = [f"{gain[name]:.2f}" if name in gain else "–" for gain in gains]
        mean = geometric_mean(gain.get(name, 1.0) for gain in gains)
        rows.append([f"`{name}`", *cells, f"**{mean:.2f}**"])
    print(markdown_table(["Optimization", *(wasm.stem for wasm in modules), "Mean"], rows))


if __name__ == "__main__":
    main()
