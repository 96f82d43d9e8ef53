#!/usr/bin/env python3
"""Check that wrong profiles change no result, and show what they cost.

Each program that build.py made is profiled on `train`. Its branch counts are
then inverted, or replaced by random ones, and the standard hints are derived
from them again. With each wrong profile the program must print the native
build's checksum on `ref`, and on `train` while guards fail on purpose. The
table gives the best run time on `ref` divided by that without a profile.
Sealift notices that such counts cannot be true and ignores them; the columns
marked * show what they would cost if it believed them. The interpreters also
get a true profile of other work, from a copy whose script is replaced.
Needs `sealift` on PATH.
"""

import random
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

sys.path.append(str(Path(__file__).parents[1]))

from harness import (
    Command,
    Finished,
    best_of,
    corpus,
    expect_same,
    make_parser,
    output,
    print_row,
    timed,
)

BRANCH_COUNTS = re.compile(r"^( *\d+ (?:if|br_\w+) .*#\[counts\()([\d, ]+)", re.MULTILINE)
FAIL_GUARDS = "--fail-guards=97"
BELIEVE = "--disable-pass=check-profile"

PROGRAMS = Path(__file__).with_name("programs")
# For each interpreter, how its script begins and what to run instead.
OTHER_WORK = {
    "lua": (
        (PROGRAMS / "workload.lua").read_bytes(),
        b"local s=0.5 for i=1,3000000 do s=s*0.999+math.sqrt(i) end return math.floor(s)",
    ),
    "quickjs": (
        (PROGRAMS / "workload.js").read_bytes(),
        b"(function(n){let s=0.5;for(let i=0;i<2000000;i++)s=s*0.999+Math.sqrt(i);return s|0})",
    ),
    "sqlite": (b"SELECT region, count", b"SELECT 1"),
    "wren": (
        (PROGRAMS / "workload.wren").read_bytes(),
        b"class Workload {\nstatic run(n) { (1..2000000).reduce {|s, i| s*0.999+i.sqrt } }\n}",
    ),
}

Distortion = Callable[[list[int], random.Random], list[int]]


def invert(counts: list[int], _: random.Random) -> list[int]:
    """Give the rarest way the largest count, and so on."""
    rarest_first = sorted(range(len(counts)), key=counts.__getitem__)
    inverted = dict(zip(rarest_first, sorted(counts, reverse=True), strict=True))
    return [inverted[way] for way in range(len(counts))]


def randomize(counts: list[int], generator: random.Random) -> list[int]:
    """Zeros are frequent because they make the compiler speculate."""
    return generator.choices([0, 0, 1, 1000, 10_000_000], k=len(counts))


DISTORTIONS: dict[str, Distortion] = {"inverted": invert, "random": randomize}
COLUMNS = [name + mark for mark in ("", "*") for name in DISTORTIONS] + ["other"]


def write_distorted(profiled: Path, distortion: Distortion, out: Path) -> None:
    generator = random.Random(1)

    def replace(branch: re.Match[str]) -> str:
        counts = [int(count) for count in branch[2].split(",")]
        return branch[1] + ", ".join(map(str, distortion(counts, generator)))

    text, branches = BRANCH_COUNTS.subn(replace, output("sealift", "hints", "show", profiled))
    if not branches:
        sys.exit(f"{profiled.name}: the profile has no branch counts")
    hints = out.with_suffix(".hints")
    hints.write_text(text, encoding="utf-8")
    timed(["sealift", "hints", "apply", profiled, hints, "-o", out])
    # Merging derives the standard hints from the counts; the compiler ignores counts that disagree.
    timed(["sealift", "hints", "merge", out, "-o", out])


def write_trained_on_other_work(wasm: Path, out: Path) -> None:
    """The script keeps its length, so that the code stays the same and the hints fit it."""
    script, other = OTHER_WORK[wasm.stem]
    module = wasm.read_bytes()
    start = module.index(script)
    end = module.index(b"\0", start)
    out.write_bytes(module[:start] + other.ljust(end - start) + module[end:])
    timed(["sealift", "profile", "-o", out, out, "train"])
    hints = out.with_suffix(".hints")
    hints.write_text(output("sealift", "hints", "show", out), encoding="utf-8")
    timed(["sealift", "hints", "apply", wasm, hints, "-o", out])


def measure(wasm: Path, runs: int, scratch: Path) -> dict[str, float]:
    """Check every checksum; return each wrong profile's run time relative to no profile."""
    native = wasm.with_suffix(".native")
    expected = {data: timed([native, data]) for data in ("train", "ref")}

    def check(data: str, runs: dict[str, Finished]) -> None:
        expect_same(f"{wasm.stem} on {data}", {"native": expected[data], **runs})

    profiled = scratch / wasm.name
    check("train", {"profiling": timed(["sealift", "profile", "-o", profiled, wasm, "train"])})
    modules: dict[str, Command] = {"plain": [wasm]}
    for name, distortion in DISTORTIONS.items():
        distorted = scratch / f"{wasm.stem}.{name}.wasm"
        write_distorted(profiled, distortion, distorted)
        modules |= {name: [distorted], f"{name}*": [BELIEVE, distorted]}
        done = timed(["sealift", "run", FAIL_GUARDS, BELIEVE, distorted, "train"])
        check("train", {f"{name}, {FAIL_GUARDS}": done})
        if not re.match(r"[1-9]\d* frames", done.stderr):
            sys.exit(f"{wasm.stem}, {name}: no guard failed: {done.stderr!r}")
    if wasm.stem in OTHER_WORK:
        other = scratch / f"{wasm.stem}.other.wasm"
        write_trained_on_other_work(wasm, other)
        modules["other"] = [other]
    executables = {name: scratch / f"{wasm.stem}.{name}" for name in modules}
    for name, arguments in modules.items():
        timed(["sealift", "compile", *arguments, "-o", executables[name]])
    best = best_of(runs, {name: [executable, "ref"] for name, executable in executables.items()})
    check("ref", best)
    return {name: best[name].seconds / best["plain"].seconds for name in COLUMNS if name in best}


def main() -> None:
    parser = make_parser(__doc__, runs=3)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", help="names with commas between them; all by default")
    options = parser.parse_args()
    modules = corpus(options.folder, options.programs)

    print_row("run time, x", COLUMNS)
    rows = []
    for wasm in modules:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(wasm, options.runs, Path(scratch)))
        print_row(wasm.stem, [f"{ratio:.2f}" for ratio in rows[-1].values()])
    means = (geometric_mean(row[name] for row in rows) for name in COLUMNS[:-1])
    print_row("geometric mean", [f"{mean:.2f}" for mean in means])


if __name__ == "__main__":
    main()
