#!/usr/bin/env python3
"""Time the programs that build.py made under each engine, side by side.

Engines: native, wasmtime (`pip install wasmtime`), v8 (`node` 24 or later),
llvm (`wasmer`), wasm2c (Debian's `wabt` and `clang-19`), sealift, sealift-pgo
(`sealift`, profiled on `train`). Commands are found on PATH. Each engine
compiles ahead where it can, on all cores; `ref` then runs as a whole process,
engines taking turns. A time is the best one, less that engine's best on an
empty module. Memory is the compiling process's peak resident size. A wrong
checksum stops the comparison. llvm and wasm2c compile once, and skip large
modules, because they are slow. wasm2c 1.0.32 skips modules with SIMD, which it
cannot translate.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

sys.path.append(str(Path(__file__).parents[1]))

from harness import (
    EMPTY_MODULE,
    WASMTIME,
    Command,
    Finished,
    best_of,
    choose,
    corpus,
    expect_same,
    make_parser,
    print_row,
    timed,
)

ENGINES = ["native", "wasmtime", "v8", "llvm", "wasm2c", "sealift", "sealift-pgo"]
WASMTIME_COMPILE = """
import sys, time, wasmtime as w
engine = w.Engine(); began = time.perf_counter()
open(sys.argv[2], "wb").write(w.Module.from_file(engine, sys.argv[1]).serialize())
print("compile_seconds", time.perf_counter() - began, file=sys.stderr)
"""
# V8 cannot compile ahead: it runs optimized code only and reports the time spent compiling.
V8_RUN = """
const args = process.argv.slice(1), began = performance.now();
const compiled = new WebAssembly.Module(require("fs").readFileSync(args[0]));
console.error("compile_seconds", (performance.now() - began) / 1000);
const wasi = new (require("wasi").WASI)({ version: "preview1", args });
wasi.start(new WebAssembly.Instance(compiled, wasi.getImportObject()));
"""
V8 = ["node", "--no-warnings", "--no-liftoff", "--no-wasm-lazy-compilation", "-e", V8_RUN]
EMPTY = "empty.wasm"
SLOW_COMPILERS = {"llvm", "wasm2c"}
LARGE_MODULE_BYTES = 4 << 20

Table = dict[str, dict[str, float]]  # by program, then by engine


def prepare(engine: str, wasm: Path, scratch: Path) -> tuple[Command, Finished]:
    """Compile ahead; return the command that runs the result, and what compiling cost."""
    out = scratch / f"{wasm.stem}.{engine}"
    match engine:
        case "native":
            return ["true" if wasm.name == EMPTY else wasm.with_suffix(".native")], Finished(
                0, 0, ""
            )
        case "wasmtime":
            cost = timed([sys.executable, "-c", WASMTIME_COMPILE, wasm, out])
            return [*WASMTIME, out], cost._replace(seconds=cost.compiling)
        case "v8":
            cost = timed([*V8, wasm, "train"])
            return [*V8, wasm], cost._replace(seconds=cost.compiling)
        case "llvm":
            out = out.with_suffix(".wasmu")
            cost = timed(["wasmer", "compile", "--llvm", wasm, "-o", out])
            return ["wasmer", "run", "--llvm", out, "--"], cost
        case "wasm2c":
            return [out], compile_through_c(wasm, out)
        case "sealift":
            return [out], timed(["sealift", "compile", wasm, "-o", out])
        case "sealift-pgo":
            hinted = scratch / f"{wasm.stem}.hinted.wasm"
            if not hinted.exists():
                timed(["sealift", "profile", "-o", hinted, wasm, "train"])
            return [out], timed(["sealift", "compile", hinted, "-o", out])
    raise ValueError(engine)


def compile_through_c(wasm: Path, out: Path) -> Finished:
    source, stubs = out.with_name("m.c"), out.with_name("stubs.c")
    translating = timed(["wasm2c", wasm, "-n", "m", "-o", source])
    runtime = Path(shutil.which("wasm2c") or "").resolve().parents[1] / "share/wabt/wasm2c"
    header = source.with_suffix(".h").read_text()
    imports = set(re.findall(r"Z_wasi_snapshot_preview1Z_\w+", header))
    stubs.write_text(
        "".join(f"__attribute__((weak)) int {name}() {{ return 52; }}\n" for name in imports)
    )
    sources = [source, stubs, Path(__file__).with_name("wasm2c_host.c"), runtime / "wasm-rt-impl.c"]
    flags = ["-O2", "-march=native", "-ffp-contract=off", "-w", f"-I{out.parent}", f"-I{runtime}"]
    compiling = timed(["clang-19", *flags, *sources, "-lm", "-o", out])
    return compiling._replace(seconds=translating.seconds + compiling.seconds)


def uses_simd(wasm: Path) -> bool:
    command: Command = ["wasm-validate", "--disable-simd", wasm]
    return subprocess.run(command, check=False, capture_output=True).returncode != 0


def measure(
    wasm: Path, engines: list[str], runs: int, scratch: Path
) -> dict[str, dict[str, float]]:
    """Return each engine's run time, compile time and compile memory."""
    if wasm.stat().st_size > LARGE_MODULE_BYTES:
        engines = [engine for engine in engines if engine not in SLOW_COMPILERS]
    if "wasm2c" in engines and uses_simd(wasm):
        engines = [engine for engine in engines if engine != "wasm2c"]
    commands, costs = {}, {}
    for engine in engines:
        tries = [
            prepare(engine, wasm, scratch) for _ in range(1 if engine in SLOW_COMPILERS else 3)
        ]
        commands[engine], costs[engine] = min(tries, key=lambda attempt: attempt[1].seconds)
    best = best_of(runs, {engine: [*command, "ref"] for engine, command in commands.items()})
    expect_same(wasm.stem, best)
    costs.pop("native", None)
    return {
        "run": {engine: done.running for engine, done in best.items()},
        "compile": {engine: cost.seconds for engine, cost in costs.items()},
        "memory": {engine: cost.megabytes for engine, cost in costs.items()},
    }


def against_wasmtime(table: Table, engine: str, kind: str) -> float:
    """Speed by geometric mean for runs; otherwise total cost, over the programs that both ran."""
    pairs = [(row["wasmtime"], row[engine]) for row in table.values() if engine in row]
    if kind == "run":
        return geometric_mean(theirs / ours for theirs, ours in pairs)
    return sum(ours for _, ours in pairs) / sum(theirs for theirs, _ in pairs)


def print_table(kind: str, table: Table) -> None:
    engines = list(dict.fromkeys(engine for row in table.values() for engine in row))
    title, summary = {
        "run": ("run, s", "speed, x"),
        "compile": ("compile, s", "total, x"),
        "memory": ("memory, MB", "total, x"),
    }[kind]
    if "wasmtime" in engines:
        ratios = {engine: against_wasmtime(table, engine, kind) for engine in engines}
        table = table | {summary: ratios}
    print()
    print_row(title, engines)
    for name, row in table.items():
        print_row(name, (f"{row[engine]:.3f}" if engine in row else "-" for engine in engines))


def main() -> None:
    parser = make_parser(__doc__, runs=3)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engines", default="native,wasmtime,sealift,sealift-pgo")
    parser.add_argument("--programs")
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()
    engines = choose(options.engines, ENGINES)
    modules = corpus(options.folder, options.programs)

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        (scratch / EMPTY).write_bytes(EMPTY_MODULE)
        idle = measure(scratch / EMPTY, engines, options.runs + 2, scratch)
        results = {wasm.stem: measure(wasm, engines, options.runs, scratch) for wasm in modules}

    idle["memory"] = dict.fromkeys(engines, 0)
    tables = {
        kind: {
            name: {
                engine: max(value - idle[kind][engine], 0.001)
                for engine, value in result[kind].items()
            }
            for name, result in results.items()
        }
        for kind in idle
    }
    for kind, table in tables.items():
        print_table(kind, table)
    if options.json:
        options.json.write_text(json.dumps(tables, indent=1))


if __name__ == "__main__":
    main()
