#!/usr/bin/env python3
"""Time how long executables take to start, beside a native hello world.

The first two rows print a line, from C and from examples/hello.wat. Each given
module is changed so that its `_start` returns at once, while all its code and
data stay. That times everything but the guest's own work: loading,
instantiating and exiting. The programs take turns, and a time is the median.
Needs `sealift` and `cc` on PATH.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1]))

from harness import make_parser, output

HELLO_C = '#include <stdio.h>\nint main(void) { puts("Hello, world!"); }'
HELLO_WAT = Path(__file__).parents[2] / "examples/hello.wat"

# (br_if 0 (i32.eqz (i32.load (i32.const 0)))): the compiler cannot know that it is always taken.
RETURN_AT_ONCE = bytes.fromhex("4100 280200 45 0d00")
HEADER_BYTES = 8
IMPORT_SECTION, EXPORT_SECTION, CODE_SECTION = 2, 7, 10


class Reader:
    """Takes the parts of a Wasm binary from its front."""

    def __init__(self, data: bytes | memoryview) -> None:
        self.rest = memoryview(data)

    def take(self, count: int) -> memoryview:
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def number(self) -> int:
        length = next(index for index, byte in enumerate(self.rest) if byte < 0x80) + 1
        return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(self.take(length)))

    def sized(self) -> memoryview:
        return self.take(self.number())

    def sections(self) -> Iterator[tuple[int, memoryview]]:
        while self.rest:
            yield self.number(), self.sized()


def encode(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + encode(number >> 7)


def sized(data: bytes | memoryview) -> bytes:
    return encode(len(data)) + data


def returning_at_once(command: bytes) -> bytes:
    """A WASI command imports only functions."""
    sections = list(Reader(command[HEADER_BYTES:]).sections())
    imports, exports, code = (
        Reader(dict(sections)[kind]) for kind in (IMPORT_SECTION, EXPORT_SECTION, CODE_SECTION)
    )
    items = [(exports.sized(), exports.number(), exports.number()) for _ in range(exports.number())]
    start = next(index for name, _, index in items if bytes(name) == b"_start") - imports.number()

    bodies = [bytes(code.sized()) for _ in range(code.number())]
    body = Reader(bodies[start])
    for _ in range(2 * body.number()):  # the locals' counts and types
        body.number()
    bodies[start] = bodies[start][: -len(body.rest)] + RETURN_AT_ONCE + body.rest
    changed = encode(len(bodies)) + b"".join(map(sized, bodies))
    return command[:HEADER_BYTES] + b"".join(
        bytes([kind]) + sized(changed if kind == CODE_SECTION else old) for kind, old in sections
    )


def build(modules: list[Path], folder: Path) -> list[Path]:
    native, hello = folder / "hello (C)", folder / "hello"
    subprocess.run(["cc", "-O2", "-xc", "-", "-o", native], input=HELLO_C, text=True, check=True)
    output("sealift", "compile", HELLO_WAT, "-o", hello)
    for module in modules:
        changed = folder / module.name
        changed.write_bytes(returning_at_once(module.read_bytes()))
        output("sealift", "compile", changed, "-o", folder / module.stem)
    return [native, hello, *(folder / module.stem for module in modules)]


def milliseconds(executable: Path) -> float:
    discard_output = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(executable, ["x"], {}, file_actions=discard_output), 0)
    elapsed = time.perf_counter() - began
    if status:
        sys.exit(f"{executable.name} failed")
    return 1000 * elapsed


def report(executables: list[Path], runs: int) -> None:
    rounds = [[milliseconds(executable) for executable in executables] for _ in range(runs)]
    times = [median(column) for column in zip(*rounds, strict=True)]
    print(f"{'':12}{'MB':>8}{'ms':>8}{'× C':>8}{'ms more than hello':>20}")
    for executable, taken in zip(executables, times, strict=True):
        size, ratio, more = executable.stat().st_size / 1e6, taken / times[0], taken - times[1]
        print(f"{executable.name:12}{size:8.2f}{taken:8.2f}{ratio:8.2f}{more:20.2f}")


def main() -> None:
    parser = make_parser(__doc__, runs=200)
    parser.add_argument("modules", nargs="*", type=Path, help="WASI commands, as .wasm files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report(build(arguments.modules, Path(folder)), arguments.runs)


if __name__ == "__main__":
    main()
