"""Run the criterion benchmarks of benches/embedding, and pair their engines."""

import ctypes
import re
import subprocess
import sys
import timeit
from collections.abc import Iterator
from functools import partial

import wasmtime
from cases import MEBIBYTE
from guests import HERE
from rows import Row, Session, Timing
from wasmtime import _bindings

CARGO = ["cargo", "bench", "--quiet", "--bench", "embedding", "--"]
STREAMS = HERE.parent / "embedding/benches/embedding/streams.wat"
# Short runs, since there are several rounds of them.
OPTIONS = "--bench --color never --warm-up-time 0.02 --measurement-time 0.05 --noplot"
OPTIONS += " --sample-size 10 --nresamples 1001 --discard-baseline"
RESULT = re.compile(r"(\S+)/(sealift|wasmtime)\s+time: +\[\S+ \S+ (\S+) (\S+)")
UNITS = {"ps": 1e-12, "ns": 1e-9, "µs": 1e-6, "ms": 1e-3}


def define_wasi() -> float:
    engine, count = wasmtime.Engine(), 100
    return timeit.timeit(lambda: wasmtime.Linker(engine).define_wasi(), number=count) / count


def read_from_memory(size: int) -> float:
    """Only the C API under the package offers input from memory. It has no output to memory."""
    engine = wasmtime.Engine()
    linker, store = wasmtime.Linker(engine), wasmtime.Store(engine)
    linker.define_wasi()
    module = wasmtime.Module.from_file(engine, STREAMS)
    drain = linker.instantiate(store, module).exports(store)["drain"]
    assert isinstance(drain, wasmtime.Func)
    data = (ctypes.c_uint8 * MEBIBYTE).from_buffer_copy(b"x" * MEBIBYTE)

    def read() -> None:
        wasi, vector = wasmtime.WasiConfig(), ctypes.byref(_bindings.wasm_byte_vec_t())
        _bindings.wasm_byte_vec_new(vector, MEBIBYTE, data)
        _bindings.wasi_config_set_stdin_bytes(wasi.ptr(), vector)
        store.set_wasi(wasi)
        drain(store, size)

    return min(timeit.repeat(read, number=1, repeat=10))


# The `wasmtime` crate has no WASI, so the peer of these rows is Python's.
IN_PYTHON: dict[str, Timing] = {
    "linker/wasi": define_wasi,
    **{f"wasi/read-1-MiB-by-{size}": partial(read_from_memory, size) for size in (16, MEBIBYTE)},
}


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
        for name in IN_PYTHON.keys() & times.keys():
            times[name].setdefault("wasmtime", []).append(IN_PYTHON[name]())
    for name, engines in times.items():
        yield Row(name, **{engine: min(rounds) for engine, rounds in engines.items()})
