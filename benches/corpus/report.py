#!/usr/bin/env python3
"""Build both sets of programs, time them under every engine, and write tables and a chart.

OUT gets `tables.md` and `speed.svg`, and for each set its programs (`first/`,
`second/`) and its measurements (`first.json`, `second.json`). Needs what
build.py and compare.py need, and `pip install matplotlib`.
"""

import json
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from chart import Speeds, draw
from compare import Table, against_wasmtime
from harness import make_parser, markdown_table

HERE = Path(__file__).resolve().parent
MANIFESTS = {"first": "corpus.toml", "second": "second.toml"}
ENGINES = {
    "wasmtime": "Wasmtime",
    "v8": "V8",
    "llvm": "Wasmer LLVM",
    "wasm2c": "wasm2c",
    "sealift": "Sealift",
    "sealift-pgo": "Sealift, profiled",
    "native": "Native",
}
COSTS = {"compile": "Total compile time", "memory": "Total compile memory"}

Measurements = dict[str, Table]  # what `compare.py --json` writes


def measure(name: str, out: Path, runs: int) -> Path:
    """Build and time one set; return the file of its measurements."""
    folder, results = out / name, out / f"{name}.json"
    subprocess.run([sys.executable, HERE / "build.py", folder, HERE / MANIFESTS[name]], check=True)
    options = [f"--engines={','.join(ENGINES)}", f"--runs={runs}", f"--json={results}"]
    subprocess.run([sys.executable, HERE / "compare.py", folder, *options], check=True)
    return results


def load(path: Path) -> Measurements:
    try:
        measurements: Measurements = json.loads(path.read_bytes())
        for kind in ["run", *COSTS]:
            against_wasmtime(measurements[kind], "wasmtime", kind)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot read {path}: {error}")
    except (LookupError, TypeError, AttributeError, ZeroDivisionError):
        sys.exit(f"{path} is not from `compare.py --json` with wasmtime among the engines")
    return measurements


def summarize(measurements: Measurements, kind: str) -> dict[str, float]:
    """Each measured engine's ratio to Wasmtime over a whole set."""
    table = measurements[kind]
    present = {engine for row in table.values() for engine in row}
    return {name: against_wasmtime(table, name, kind) for name in ENGINES if name in present}


def speeds(measurements: Measurements) -> Speeds:
    programs = {
        program: {engine: row["wasmtime"] / seconds for engine, seconds in row.items()}
        for program, row in measurements["run"].items()
    }
    return Speeds(programs, summarize(measurements, "run"))


def markdown(title: str, measurements: Measurements) -> str:
    programs, means = speeds(measurements)

    def cells(ratios: dict[str, float], form: str = "{:.2f}") -> list[str]:
        return [form.format(ratios[engine]) if engine in ratios else "–" for engine in means]

    def table(corner: str, rows: list[list[str]]) -> str:
        return markdown_table([corner, *(ENGINES[engine] for engine in means)], rows)

    speed_rows = [[program, *cells(ratios)] for program, ratios in programs.items()]
    speed_rows.append(["**Geometric mean**", *cells(means, "**{:.2f}**")])
    cost_rows = [[label, *cells(summarize(measurements, kind))] for kind, label in COSTS.items()]
    parts = [
        f"### {title}",
        table("Speed, higher is better", speed_rows),
        table("Cost, lower is better", cost_rows),
    ]
    if any(means.keys() - ratios.keys() for ratios in programs.values()):
        parts.append("An engine's mean and totals cover only the programs that it ran.")
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = make_parser(__doc__, runs=5)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--from-json",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="measure nothing, and render these files of `compare.py --json`, one for each set",
    )
    options = parser.parse_args()
    if len(options.from_json or []) > len(MANIFESTS):
        parser.error(f"--from-json takes at most {len(MANIFESTS)} files")
    options.out.mkdir(parents=True, exist_ok=True)
    files = options.from_json or [measure(name, options.out, options.runs) for name in MANIFESTS]
    sets = {f"{name.title()} set": load(file) for name, file in zip(MANIFESTS, files, strict=False)}
    tables = "\n".join(markdown(title, measurements) for title, measurements in sets.items())
    (options.out / "tables.md").write_text(tables, encoding="utf-8")
    by_set = {title: speeds(measurements) for title, measurements in sets.items()}
    draw(by_set, ENGINES, options.out / "speed.svg")


if __name__ == "__main__":
    main()
