"""Time Sealift's commands as processes, on generated modules of several sizes."""

import shlex
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from guests import PEER
from rows import Row, Session

# The last two are ten times apart, which shows a command whose time grows faster than its input.
FUNCTIONS = [1, 1000, 10_000]
DATA_PER_FUNCTION = 100

# The arguments of `sealift`, and those of peer.py.
BESIDE_WASMTIME = {
    "run": ("run --dir . m.wasm", "run m.wasm"),
    "run --invoke": ("run --dir . --invoke step m.wasm 5", "run m.wasm step 5"),
    "run --allow-precompiled": ("run --dir . --allow-precompiled m.sealift", "run m.cwasm"),
    "parse and validate a .wat": ("hints strip m.wat -o out.wasm", "assemble m.wat out.wasm"),
}
ALONE = {
    "wast": "wast m.wast",
    "profile": "profile -o hinted.wasm --invoke step m.wasm 1000000",
    "hints show": "hints show hinted.wasm",
    "hints apply": "hints apply m.wasm hints.txt -o out.wasm",
    "hints merge": "hints merge hinted.wasm hinted.wasm -o out.wasm",
    "hints strip": "hints strip hinted.wasm -o out.wasm",
    "explain": "explain hinted.wasm",
}


def module(functions: int) -> str:
    """`step(n)` calls up to `n` of the functions, which each have a loop, a branch and a call."""
    body = """(func $f{index} (param $n i32) (result i32) (local $i i32)
      (loop $again
        (if (i32.and (i32.load8_u offset={index} (local.get $i)) (i32.const 3))
          (then (i32.store offset={index} (local.get $i) (i32.mul (local.get $n) (local.get $i)))))
        (br_if $again (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1)))
          (i32.and (local.get $n) (i32.const 15)))))
      (if (i32.eqz (local.get $n)) (then (return (local.get $i))))
      (call_indirect (param i32) (result i32)
        (i32.sub (local.get $n) (i32.const 1)) (i32.const {next})))"""
    bodies = (body.format(index=index, next=index + 1) for index in range(functions))
    names = " ".join(f"$f{index}" for index in range(functions))
    return f"""(module (memory (export "memory") 64) (table funcref (elem {names} $end))
      (data (i32.const 0) "{"d" * DATA_PER_FUNCTION * functions}")
      {"".join(bodies)}
      (func $end (param i32) (result i32) (i32.const 0))
      (func (export "zero") (param i32) (result i32) (i32.const 0))
      (func (export "step") (param i32) (result i32) (call $f0 (local.get 0)))
      (func (export "_start") (drop (call $f0 (i32.const 0)))))"""


def wall_time(command: list[str], folder: Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def time_start(session: Session) -> float:
    return wall_time([session.sealift, "--version"], session.scratch)


def time_sealift(session: Session, arguments: str) -> float:
    """The peer's time has no start of a process in it, so that is taken off here too."""
    idle = min(time_start(session) for _ in range(3))
    return wall_time([session.sealift, *shlex.split(arguments)], session.scratch) - idle


def time_peer(session: Session, arguments: str) -> float:
    wall_time([*PEER, *shlex.split(arguments)], session.scratch)
    return float((session.scratch / "seconds").read_text())


def prepare(session: Session, functions: int) -> None:
    folder, text = session.scratch, module(functions)
    assertion = '(assert_return (invoke "zero" (i32.const 1)) (i32.const 0))\n'
    (folder / "m.wat").write_text(text)
    (folder / "m.wast").write_text(text + assertion * functions)
    time_sealift(session, "hints strip m.wat -o m.wasm")
    time_sealift(session, "compile --emit module m.wasm -o m.sealift")
    time_peer(session, "precompile m.wasm m.cwasm")
    time_sealift(session, ALONE["profile"])
    show = [session.sealift, *shlex.split(ALONE["hints show"])]
    (folder / "hints.txt").write_bytes(subprocess.check_output(show, cwd=folder))


def compare_yosys(session: Session, name: str, folder: Path) -> Row:
    """Yosys prints its version, so nearly all of the time is its start."""
    wasm = shlex.quote(str(folder.resolve() / "yosys.wasm"))
    time_sealift(session, f"compile --emit module {wasm} -o yosys.sealift")
    time_peer(session, f"precompile {wasm} yosys.cwasm")
    ours = partial(time_sealift, session, "run --dir . --allow-precompiled yosys.sealift -V")
    return session.compare(name, ours, partial(time_peer, session, "run yosys.cwasm _start -V"))


def measure(session: Session, yosys: Path | None) -> Iterator[Row]:
    if session.only.search("--version"):
        yield session.compare("--version", partial(time_start, session))
    commands = {**BESIDE_WASMTIME, **{name: (ours,) for name, ours in ALONE.items()}}
    for functions in FUNCTIONS:
        named = {f"{name}, size {functions:,}": it for name, it in commands.items()}
        if wanted := list(filter(session.only.search, named)):
            prepare(session, functions)
        for name in wanted:
            timers = zip((time_sealift, time_peer), named[name], strict=False)
            yield session.compare(name, *(partial(timer, session, it) for timer, it in timers))
    if yosys and session.only.search(name := "run --allow-precompiled, Yosys"):
        yield compare_yosys(session, name, yosys)
