#!/usr/bin/env python3
"""Time the programs in this folder under each engine, side by side.

A program is a .wat or .dart file that imports nothing and exports `run`, which returns a checksum.
Engines: wasmtime (`pip install wasmtime`; it counts references), copying (the wasmtime crate with
its copying collector, which `cargo` builds), v8 (`node` 24 or later), sealift, and sealift-pgo
(`sealift`, with a profile of the same run). A .dart file needs the Dart SDK's `dart`. Commands are
found on PATH.

Engines take turns, and a time is the best one. Those of Wasmtime and V8 are of the
call alone; those of Sealift are of the whole process, compiling included. A wrong checksum stops
the comparison. A program that V8 lacks a feature for takes it `inf` seconds, and is left out of the
last line: the geometric mean of the speeds, relative to the first engine.
"""

import math
import re
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

sys.path.append(str(Path(__file__).parents[1]))

from harness import choose, make_parser, output, print_row, timed

ASSEMBLE = """
import sys, wasmtime as w
open(sys.argv[1], "wb").write(w.wat2wasm(open(sys.argv[2]).read()))
"""
WASMTIME = """
import sys, time, wasmtime as w
config = w.Config(); config.wasm_exceptions = config.wasm_wide_arithmetic = True
store = w.Store(w.Engine(config))
run = w.Instance(store, w.Module.from_file(store.engine, sys.argv[1]), []).exports(store)["run"]
began = time.perf_counter()
print(run(store), time.perf_counter() - began)
"""
V8 = """
const compiled = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
const { run } = new WebAssembly.Instance(compiled).exports, began = performance.now();
console.log(String(run()), (performance.now() - began) / 1000);
"""
V8_ACCEPTS = 'WebAssembly.validate(require("fs").readFileSync(process.argv[1]))'
RUNNER = str(Path(__file__).parents[1] / "embedding" / "Cargo.toml")
SEALIFT = ["sealift", "run", "--invoke", "run"]
# V8 inlines by the counts of its baseline code, so it keeps its tiers.
ENGINES = {
    "copying": ["cargo", "run", "--quiet", "--release", "--manifest-path", RUNNER],
    "wasmtime": [sys.executable, "-c", WASMTIME],
    "v8": ["node", "-e", V8],
    "sealift": SEALIFT,
    "sealift-pgo": SEALIFT,
}


def without_imports(text: str) -> str:
    """Define what a Dart module imports from JavaScript, which only its error messages need."""
    bodies = {"func": "unreachable", "global": "(extern.convert_any (ref.i31 (i32.const 0)))"}
    text = re.sub(r"\(@binaryen[^)]*\)\s*", "", text)
    pattern = r'^ \(import "[^"]*" "(?:[^"\\]|\\.)*" \((\w+) (.*)\)\)$'
    return re.sub(
        pattern, lambda it: f"({it[1]} {it[2]} {bodies.get(it[1], '')})", text, flags=re.MULTILINE
    )


def build(source: Path, folder: Path) -> Path:
    module = folder / f"{source.stem}.wasm"
    if source.suffix == ".wat":
        output(sys.executable, "-c", ASSEMBLE, module, source)
        return module
    dart = Path(shutil.which("dart") or sys.exit(f"{source.name} needs `dart` on PATH")).resolve()
    interop = "-E--enable-experimental-wasm-interop"
    output(dart, "compile", "wasm", "-O2", interop, "-o", module, source)
    features = "gc reference-types exception-handling multivalue bulk-memory sign-ext"
    flags = [f"--enable-{name}" for name in f"{features} nontrapping-float-to-int".split()]
    convert: list[str | Path] = [dart.parent / "utils/wasm-opt", *flags]
    text = module.with_suffix(".wat")
    output(*convert, "-S", "-o", text, module)
    text.write_text(without_imports(text.read_text()))
    # Dart emits the legacy form of exceptions, which Wasmtime refuses.
    output(*convert, "--translate-to-exnref", "-o", module, text)
    return module


def measure(module: Path, engines: list[str], runs: int) -> dict[str, float]:
    modules = dict.fromkeys(engines, module)
    if "sealift-pgo" in engines:
        modules["sealift-pgo"] = module.with_suffix(".hinted.wasm")
        output("sealift", "profile", "-o", modules["sealift-pgo"], "--invoke", "run", module)
    best = dict.fromkeys(engines, math.inf)
    if "v8" in engines and output("node", "-p", V8_ACCEPTS, module).strip() == "false":
        engines = [engine for engine in engines if engine != "v8"]
    checksums = {}
    for engine in engines * runs:
        done = timed([*ENGINES[engine], modules[engine]])
        checksums[engine], *own_time = done.stdout.split()
        seconds = float(own_time[0]) if own_time else done.seconds
        best[engine] = min(best[engine], seconds)
        if len(set(checksums.values())) > 1:
            sys.exit(f"the checksums of {module.stem} differ: {checksums}")
    return best


def main() -> None:
    here = Path(__file__).parent
    sources = {path.stem: path for path in sorted([*here.glob("*.wat"), *here.glob("*.dart")])}
    parser = make_parser(__doc__, runs=3)
    parser.add_argument("--engines", help="names with commas between them; all by default")
    parser.add_argument("--programs", help="likewise")
    options = parser.parse_args()
    engines, programs = choose(options.engines, ENGINES), choose(options.programs, sources)

    print_row("seconds", engines)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for program in programs:
            rows.append(measure(build(sources[program], Path(folder)), engines, options.runs))
            print_row(program, (f"{rows[-1][name]:.3f}" for name in engines))
    rows = [row for row in rows if math.inf not in row.values()] or sys.exit()
    speeds = [geometric_mean(row[engines[0]] / row[name] for row in rows) for name in engines]
    print_row("speed", (f"{speed:.2f}x" for speed in speeds))


if __name__ == "__main__":
    main()
