#!/usr/bin/env python3
"""Check executables that were cross-compiled for aarch64, under qemu.

Each program that corpus/build.py made must print the native build's checksum on
`train`: without a profile, with one, and while guards fail on purpose. With
--huge, so must a generated module whose calls cannot span its 128 MiB of code.
Emulated times mean nothing, so none are shown. Needs `sealift` and
`qemu-aarch64` on PATH, and `sealift target add aarch64`.
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from harness import make_parser, output

QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
BRANCH_RANGE = 128 << 20

# Each step takes a dozen instructions on aarch64, and little time to compile.
FILLER = "(func $filler{index} (type $step) local.get 0 {steps} i32.const {index} i32.xor)"
FILLER_STEPS = "i8x16.splat i8x16.bitmask " * 1000
FILLERS = 3200

# Every way to reach code crosses the fillers, forwards and backwards.
HUGE = """
(type $step (func (param i32) (result i32)))
(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
(tag $thrown (param i32))
(table funcref (elem {fillers}))
(func $first (type $step) (i32.add (local.get 0) (i32.const 1)))
(func $throw (type $step) (throw $thrown (call $last (local.get 0))))
(func $jump_forwards (type $step) (return_call $jump_backwards (local.get 0)))
(func (export "_start") (local $index i32) (local $sum i32)
  (loop $next
    (local.set $sum (i32.add (local.get $sum)
      (call_indirect (type $step) (i32.const 0) (local.get $index))))
    (local.set $index (i32.add (local.get $index) (i32.const 1)))
    (br_if $next (i32.lt_u (local.get $index) (table.size))))
  (call $exit (i32.ne (call $catch (local.get $sum)) (i32.const {expected}))))
{bodies}
(func $last (type $step) (call $jump_forwards (call $first (local.get 0))))
(func $jump_backwards (type $step) (return_call $first (local.get 0)))
(func $catch (type $step)
  (try_table (catch $thrown 0) (drop (call $throw (local.get 0))))
  (unreachable))
"""


def cross_compile(module: Path, scratch: Path, *options: str) -> Path:
    executable = scratch / "executable"
    output("sealift", "compile", "--target", "aarch64", *options, module, "-o", executable)
    return executable


def check_program(wasm: Path, scratch: Path) -> None:
    expected = output(wasm.with_suffix(".native"), "train")
    hinted = scratch / "hinted.wasm"
    output("sealift", "profile", "-o", hinted, wasm, "train")
    for name, module, options in [
        ("without a profile", wasm, []),
        ("with a profile", hinted, []),
        ("with failing guards", hinted, ["--fail-guards=97"]),
    ]:
        found = output(*QEMU, cross_compile(module, scratch, *options), "train")
        if found != expected:
            sys.exit(f"{wasm.stem} {name}: printed {found!r} instead of {expected!r}")
    print(f"{wasm.stem}: right", flush=True)


def check_huge(scratch: Path) -> None:
    indices = range(FILLERS)
    module = scratch / "huge.wat"
    module.write_text(
        HUGE.format(
            fillers=" ".join(f"$filler{index}" for index in indices),
            bodies="\n".join(FILLER.format(index=index, steps=FILLER_STEPS) for index in indices),
            expected=sum(indices) + 2,
        )
    )
    executable = cross_compile(module, scratch, "--disable-pass=inline")
    size = executable.stat().st_size
    if size < 1.05 * BRANCH_RANGE:
        sys.exit(f"the executable has only {size} bytes; raise FILLERS")
    output(*QEMU, executable)
    print(f"huge: right, with {size / 1e6:.0f} MB")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("programs", nargs="*", type=Path, help="the corpus's .wasm files")
    parser.add_argument("--huge", action="store_true")
    arguments = parser.parse_args()
    if not arguments.programs and not arguments.huge:
        parser.error("give programs or --huge")
    with tempfile.TemporaryDirectory() as scratch:
        for wasm in arguments.programs:
            check_program(wasm, Path(scratch))
        if arguments.huge:
            check_huge(Path(scratch))


if __name__ == "__main__":
    main()
