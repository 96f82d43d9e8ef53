"""What the benchmark scripts share: timing commands, choosing programs and printing tables."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

Command = list[str | Path]

EMPTY_MODULE = bytes.fromhex(  # exports a memory and a `_start` that returns; imports proc_exit
    "0061736d01000000 0108026000006001 7f00 0224 01 16776173695f736e617073686f745f7072657669657731"
    "0970726f635f65786974 0001 03020100 0503010001 071302066d656d6f72790200065f73746172740001"
    "0a040102000b"
)
# Takes `--dir HOST::GUEST` and a module as `sealift run` does. One that does not end in .wasm is
# the output of `Module.serialize`.
WASMTIME_RUN = """
import sys, wasmtime as w
engine = w.Engine(); store = w.Store(engine); linker = w.Linker(engine); linker.define_wasi()
wasi = w.WasiConfig(); wasi.inherit_stdout(); args = sys.argv[1:]
while args[0] == "--dir": wasi.preopen_dir(*args[1].split("::")); args = args[2:]
wasi.argv = args; store.set_wasi(wasi)
load = w.Module.from_file if args[0].endswith(".wasm") else w.Module.deserialize_file
instance = linker.instantiate(store, load(engine, args[0]))
try: instance.exports(store)["_start"](store)
except w.ExitTrap as exit: sys.exit(exit.code)
"""
WASMTIME: Command = [sys.executable, "-c", WASMTIME_RUN]


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    stdout: str
    stderr: str = ""

    @property
    def compiling(self) -> float:
        """The part of `seconds` that the command says it spent compiling."""
        reported = re.search(r"^compile_seconds (\S+)", self.stderr, re.MULTILINE)
        return float(reported[1]) if reported else 0

    @property
    def running(self) -> float:
        return self.seconds - self.compiling


def timed(command: Command) -> Finished:
    """Run a command; its failure ends the script."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        began = time.perf_counter()
        try:
            process = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        except OSError as error:
            sys.exit(f"cannot start {command[0]}: {error.strerror}")
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        done = Finished(seconds, usage.ru_maxrss / 1024, stdout.read(), stderr.read())
    if process.returncode:
        words = " ".join("SCRIPT" if "\n" in word else word for word in map(str, command))
        sys.exit(f"{words} ended with {process.returncode}:\n{(done.stdout + done.stderr)[-500:]}")
    return done


def output(*command: str | Path) -> str:
    return timed(list(command)).stdout


def best_of(runs: int, commands: dict[str, Command]) -> dict[str, Finished]:
    """Run the commands in turns; each must print the same every time."""
    rounds = [{name: timed(command) for name, command in commands.items()} for _ in range(runs)]
    for name in commands:
        expect_same(name, {f"run {n}": turn[name] for n, turn in enumerate(rounds, 1)})
    return {
        name: min((turn[name] for turn in rounds), key=lambda done: done.running)
        for name in commands
    }


def expect_same(title: str, runs: dict[str, Finished]) -> None:
    outputs = {name: done.stdout for name, done in runs.items()}
    if len(set(outputs.values())) > 1:
        sys.exit(f"{title}: results differ: {outputs}")


def make_parser(description: str | None, runs: int | None = None) -> argparse.ArgumentParser:
    """A parser whose help keeps the description's lines, with --runs if that has a default."""
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=formatter)
    if runs is not None:
        parser.add_argument("--runs", type=count, default=runs, help=f"{runs} by default")
    return parser


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def choose(names: str | None, known: Collection[str]) -> list[str]:
    """The names between commas, or else all that are known."""
    chosen = names.split(",") if names else list(known)
    if unknown := [name for name in chosen if name not in known]:
        sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join(known)}")
    return chosen


def corpus(folder: Path, names: str | None) -> list[Path]:
    """The chosen modules in a folder that corpus/build.py filled."""
    modules = {path.stem: path for path in sorted(folder.resolve().glob("*.wasm"))}
    if not modules:
        sys.exit(f"{folder} has no programs; corpus/build.py makes them")
    return [modules[name] for name in choose(names, modules)]


def print_row(label: str, cells: Iterable[str]) -> None:
    print(f"{label:<20}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    """All columns but the first hold numbers."""
    rule = ["---"] + ["---:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
