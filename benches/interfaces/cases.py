"""Operations of WASI and of the runtime, as code for guest.wat."""

from dataclasses import dataclass

MEBIBYTE = 1 << 20
FILE = "(global.get $file)"
LENGTH = "(global.get $length)"
# The addresses and lengths of the names in guest.wat.
DATA, NEXT, MANY, DEEP = (260, 4), (264, 4), (268, 4), (272, 14)
CREATE, DIRECTORY = 1, 2
READ, WRITE = "(i64.const 0x4002)", "(i64.const 0x40)"
ROOT, OUT, BUFFER, IOVECS = 3, 0, 65536, 1024


@dataclass(frozen=True)
class Case:
    name: str
    # How many operations make a batch.
    count: int
    operation: str
    # Untimed code at the start of each batch, and further fields of the module.
    before: str = ""
    fields: str = ""
    # The standard streams: "pipe" has another process at the other end.
    streams: str = "null"
    batches: int = 5


def op(name: str, *operands: int | str) -> str:
    words = (f"(i32.const {it})" if isinstance(it, int) else it for it in operands)
    return f"({name} {' '.join(words)})"


def wasi(function: str, *operands: int | str) -> str:
    return op("call $check", op(f"call ${function}", *operands))


def open_and_close(path: tuple[int, int], flags: int, rights: str) -> str:
    return wasi("fd_close", op("call $open", *path, flags, rights))


def transfers() -> list[Case]:
    shapes = [("16 B", 1, 16, 200), ("1 MiB", 1, MEBIBYTE, 2), ("256 × 16 B", 256, 16, 2)]
    ends: list[tuple[str, bool, int | str, str]] = [
        ("read a file", False, FILE, "null"),
        ("write a file", True, FILE, "null"),
        ("read a pipe", False, 0, "pipe"),
        ("write a pipe", True, 1, "pipe"),
        ("read stdin from a file", False, 0, "file"),
        ("write stdout to a file", True, 1, "file"),
    ]
    return [
        Case(
            f"{action}, {shape}",
            count,
            op("call $transfer", int(is_write), fd, pieces, size),
            before="(call $rewind)" + op("call $lay_out", pieces, size),
            streams=streams,
        )
        for action, is_write, fd, streams in ends
        for shape, pieces, size, count in shapes
    ]


def subscriptions(*records: tuple[int, int]) -> str:
    """Each record is a kind, and a clock or descriptor. Clocks are due at once."""
    words = (word for kind, subject in records for word in (0, kind, subject, 0, 0, 0))
    text = "".join(f"\\{word:02x}" + "\\00" * 7 for word in words)
    return f'(data (i32.const 512) "{text}")'


AT_ZERO = "(i64.const 0)"
ONE_PAGE = op("call $lay_out", 1, 4096)
WASI = [
    *transfers(),
    Case("seek", 500, "(call $rewind)"),
    Case("pread, 4 KiB", 200, wasi("fd_pread", FILE, IOVECS, 1, AT_ZERO, OUT), ONE_PAGE),
    Case("pwrite, 4 KiB", 200, wasi("fd_pwrite", FILE, IOVECS, 1, AT_ZERO, OUT), ONE_PAGE),
    Case("open and close a file", 100, open_and_close(DATA, 0, READ)),
    Case("open and close a folder", 100, open_and_close(MANY, DIRECTORY, READ)),
    Case("stat a descriptor", 200, wasi("fd_filestat_get", FILE, OUT)),
    Case("fdstat of a file", 200, wasi("fd_fdstat_get", FILE, OUT)),
    Case("fdstat of stdout", 200, wasi("fd_fdstat_get", 1, OUT), streams="pipe"),
    Case("stat a name", 200, wasi("path_filestat_get", ROOT, 1, *DATA, OUT)),
    Case("stat a path", 200, wasi("path_filestat_get", ROOT, 1, *DEEP, OUT)),
    Case(
        "list 2,000 files",
        1,
        f"(call $list {FILE})",
        before=op("global.set $file", op("call $open", *MANY, DIRECTORY, READ)),
        batches=2,
    ),
    Case(
        "create, rename and unlink",
        20,
        open_and_close(NEXT, CREATE, WRITE)
        + wasi("path_rename", ROOT, *NEXT, ROOT, 264, 2)
        + wasi("path_unlink_file", ROOT, 264, 2),
    ),
    Case(
        "make and remove a folder",
        20,
        wasi("path_create_directory", ROOT, *NEXT) + wasi("path_remove_directory", ROOT, *NEXT),
    ),
    Case("clock", 2000, "(drop (call $now))"),
    Case("sizes of the arguments", 2000, wasi("args_sizes_get", OUT, 4)),
    Case("random, 16 B", 1000, wasi("random_get", BUFFER, 16)),
    Case("random, 1 MiB", 1, wasi("random_get", BUFFER, MEBIBYTE)),
    Case(
        "poll a clock",
        200,
        wasi("poll_oneoff", 512, BUFFER, 1, OUT),
        fields=subscriptions((0, 1)),
    ),
    Case(
        "poll stdout and a clock",
        200,
        wasi("poll_oneoff", 512, BUFFER, 2, OUT),
        fields=subscriptions((2, 1), (0, 1)),
        streams="pipe",
    ),
]

ELEMENTS = 10_000
TABLE = f"""(table $table (export "table") {2 * ELEMENTS} funcref)
  (elem $functions func {"$check " * ELEMENTS})"""
SEGMENT = f'(data $segment "{"x" * MEBIBYTE}")'
THROWER = """(tag $tag (param i32))
  (func $throw (export "throw") (param i32) (result i32)
    (if (i32.eqz (local.get 0)) (then (throw $tag (i32.const 1))))
    (i32.rotl (call $throw (i32.sub (local.get 0) (i32.const 1))) (local.get 0)))"""
CATCH = f"""(drop (block $caught (result i32)
  (try_table (result i32) (catch $tag $caught) (call $throw {LENGTH}))))"""
FUNCTION = "(ref.func $check)"


def sized(name: str, operation: str, unit: str, large: int, fields: str = "") -> list[Case]:
    return [
        Case(f"{name}, {size:,} {unit}", count, operation, op("global.set $length", size), fields)
        for size, count in [(16, 20_000), (large, 20)]
    ]


def growth(name: str, operation: str, count: int, fields: str = "") -> Case:
    return Case(name, count, op("call $check", op("i32.eq", operation, -1)), fields=fields)


RUNTIME = [
    growth("memory.grow, 1 page", op("memory.grow", 1), 64),
    growth("memory.grow, 1,000 pages", op("memory.grow", 1000), 8),
    Case(
        "memory.grow and fill, 1 page",
        64,
        op("memory.fill", op("i32.shl", op("memory.grow", 1), 16), 1, 1 << 16),
    ),
    *sized("memory.copy", op("memory.copy", BUFFER + MEBIBYTE, BUFFER, LENGTH), "B", MEBIBYTE),
    *sized("memory.fill", op("memory.fill", BUFFER, 7, LENGTH), "B", MEBIBYTE),
    *sized("memory.init", op("memory.init $segment", BUFFER, 0, LENGTH), "B", MEBIBYTE, SEGMENT),
    growth("table.grow, 1 element", op("table.grow $table", FUNCTION, 1), 5000, TABLE),
    growth("table.grow, 10,000 elements", op("table.grow $table", FUNCTION, ELEMENTS), 20, TABLE),
    *sized("table.fill", op("table.fill $table", 0, FUNCTION, LENGTH), "elements", ELEMENTS, TABLE),
    *sized("table.copy", op("table.copy", ELEMENTS, 0, LENGTH), "elements", ELEMENTS, TABLE),
    *sized("table.init", op("table.init $functions", 0, 0, LENGTH), "elements", ELEMENTS, TABLE),
    Case("throw, through 1 frame", 2000, CATCH, fields=THROWER),
    Case("throw, through 100 frames", 200, CATCH, op("global.set $length", 99), THROWER),
]
