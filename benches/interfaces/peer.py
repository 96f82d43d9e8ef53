"""Do in Wasmtime what one of Sealift's commands does, and write the seconds that it took to a file.

Python's own start is left out.
"""

import sys
import time
from pathlib import Path

import wasmtime


def new_engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.wasm_exceptions = True
    return wasmtime.Engine(config)


def run(path: str, export: str = "_start", *arguments: str) -> None:
    """Like `sealift run --allow-precompiled --dir . --invoke EXPORT`."""
    engine = new_engine()
    is_precompiled = path.endswith(".cwasm")
    load = wasmtime.Module.deserialize_file if is_precompiled else wasmtime.Module.from_file
    module = load(engine, path)
    linker, store, wasi = wasmtime.Linker(engine), wasmtime.Store(engine), wasmtime.WasiConfig()
    linker.define_wasi()
    wasi.argv = [path, *arguments]
    wasi.inherit_stdin()
    wasi.inherit_stdout()
    wasi.preopen_dir(".", ".")
    store.set_wasi(wasi)
    function = linker.instantiate(store, module).exports(store)[export]
    assert isinstance(function, wasmtime.Func)
    try:
        function(store, *map(int, arguments if export != "_start" else []))
    except wasmtime.ExitTrap as end:
        if end.code != 0:
            raise


def precompile(path: str, out: str) -> None:
    Path(out).write_bytes(wasmtime.Module.from_file(new_engine(), path).serialize())


def assemble(path: str, out: str) -> None:
    """Parses and validates, as Sealift's `hints strip` does with a text."""
    binary = wasmtime.wat2wasm(Path(path).read_bytes())
    wasmtime.Module.validate(new_engine(), binary)
    Path(out).write_bytes(binary)


if __name__ == "__main__":
    report, action, *operands = sys.argv[1:]
    began = time.perf_counter()
    globals()[action](*operands)
    Path(report).write_text(str(time.perf_counter() - began))
