#!/usr/bin/env python3
"""Run the WASI 0.1 tests of a built WebAssembly/wasi-testsuite checkout with Sealift."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = "tests/*/testsuite/wasm32-wasip1/*.wasm"
KNOWN_KEYS = {"args", "env", "root", "exit_code", "stdout", "stderr"}
TIMEOUT_SECONDS = 60


def find_failure(sealift: str, module: Path) -> str | None:
    """Run one test on a copy of its folder, and say what went wrong, if anything."""
    description = module.with_suffix(".json")
    test = json.loads(description.read_bytes()) if description.exists() else {}
    if unknown := test.keys() - KNOWN_KEYS:
        return f"unknown keys in {description.name}: {sorted(unknown)}"

    with tempfile.TemporaryDirectory() as scratch:
        command = [sealift, "run"]
        if "root" in test:
            root = Path(scratch, "root")
            shutil.copytree(module.parent / test["root"], root, symlinks=True)
            command += ["--dir", f"{root}::/"]
        for name, value in test.get("env", {}).items():
            command += ["--env", f"{name}={value}"]
        command += [str(module), *test.get("args", [])]
        try:
            run = subprocess.run(
                command,
                input=b"",
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return f"still running after {TIMEOUT_SECONDS} s"

    expected_code = test.get("exit_code", 0)
    if run.returncode != expected_code:
        return f"exit code {run.returncode}, expected {expected_code}; {run.stderr!r}"
    for stream, output in (("stdout", run.stdout), ("stderr", run.stderr)):
        if stream in test and output != test[stream].encode():
            return f"{stream} was {output!r}, expected {test[stream]!r}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, metavar="SUITE_DIR", help="the checkout")
    parser.add_argument("--sealift", default="sealift", help="the binary to test")
    options = parser.parse_args()

    modules = sorted(options.suite.resolve().glob(TESTS))
    if not modules:
        parser.error(f"nothing matches {options.suite / TESTS}")
    if shutil.which(options.sealift) is None:
        parser.error(f"cannot run {options.sealift!r}; name the binary with --sealift")

    failed = 0
    for module in modules:
        if failure := find_failure(options.sealift, module):
            print(f"{module}: {failure}")
            failed += 1
    print(f"{len(modules) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
