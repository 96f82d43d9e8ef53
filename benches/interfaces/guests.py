"""Run cases in guests that time themselves."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO

from cases import MEBIBYTE, Case
from rows import Row, Session

HERE = Path(__file__).resolve().parent
PEER = [sys.executable, str(HERE / "peer.py"), "seconds"]
Stream = IO[bytes] | int | None


def prepare(folder: Path) -> None:
    """Makes the files that guest.wat names."""
    for name in ("many", "deep/down"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name in ["deep/down/data", *(f"many/{number:04}" for number in range(2000))]:
        (folder / name).touch()
    (folder / "data").write_bytes(bytes(16 * MEBIBYTE))


def streams(kind: str, folder: Path, stack: ExitStack) -> tuple[Stream, Stream]:
    if kind == "null":
        return subprocess.DEVNULL, subprocess.DEVNULL
    if kind == "file":
        source, sink = (folder / "data").open("rb"), (folder / "output").open("wb")
        return stack.enter_context(source), stack.enter_context(sink)
    writer = subprocess.Popen(["cat", "/dev/zero"], stdout=subprocess.PIPE)
    reader = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    return stack.enter_context(writer).stdout, stack.enter_context(reader).stdin


def time_case(case: Case, command: list[str], folder: Path) -> float:
    with ExitStack() as stack:
        stdin, stdout = streams(case.streams, folder, stack)
        subprocess.run([*command, "guest.wat"], stdin=stdin, stdout=stdout, cwd=folder, check=True)
    return int.from_bytes((folder / "time").read_bytes(), "little") / case.count / 1e9


def measure(session: Session, cases: list[Case]) -> Iterator[Row]:
    folder, template = session.scratch, (HERE / "guest.wat").read_text()
    prepare(folder)
    commands = [session.sealift, "run", "--dir", "."], [*PEER, "run"]
    for case in cases:
        if session.only.search(case.name):
            (folder / "guest.wat").write_text(template.format_map(vars(case)))
            yield session.compare(
                case.name, *(partial(time_case, case, command, folder) for command in commands)
            )
