"""Run the criterion benchmarks of benches/embedding, and pair their engines."""

import re
import subprocess
import sys
import timeit
from collections.abc import Iterator

import wasmtime
from guests import HERE
from rows import Row, Session

CARGO = ["cargo", "bench", "--quiet", "--bench", "embedding", "--"]
# Short runs, since there are several rounds of them.
OPTIONS = "--bench --color never --warm-up-time 0.02 --measurement-time 0.05 --noplot"
OPTIONS += " --sample-size 10 --nresamples 1001 --discard-baseline"
RESULT = re.compile(r"(\S+)/(sealift|wasmtime)\s+time: +\[\S+ \S+ (\S+) (\S+)")
UNITS = {"ps": 1e-12, "ns": 1e-9, "µs": 1e-6, "ms": 1e-3}


def define_wasi() -> float:
    """The `wasmtime` crate has no WASI, so this peer is Python's."""
    engine, count = wasmtime.Engine(), 100
    return timeit.timeit(lambda: wasmtime.Linker(engine).define_wasi(), number=count) / count


def measure(session: Session, binary: str | None) -> Iterator[Row]:
    pattern = f"({session.only.pattern}).*/(sealift|wasmtime)$"
    command = [*([binary] if binary else CARGO), *OPTIONS.split(), pattern]
    times: dict[str, dict[str, list[float]]] = {}
    for _ in range(session.rounds):
        done = subprocess.run(
            command, cwd=HERE.parent / "embedding", capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        for name, engine, number, unit in RESULT.findall(done.stdout):
            seconds = float(number) * UNITS[unit]
            times.setdefault(name, {}).setdefault(engine, []).append(seconds)
        if "linker/wasi" in times:
            times["linker/wasi"].setdefault("wasmtime", []).append(define_wasi())
    for name, engines in times.items():
        yield Row(name, **{engine: min(rounds) for engine, rounds in engines.items()})
