#!/usr/bin/env python3
"""Counts how often `sealift bench`, with its defaults, cries wolf or misses a 10% slowdown."""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))

from harness import count, make_parser, output

SIEVE = Path(__file__).with_name("sieve.wat")
MOST_FALSE_ALARMS = 0.1
FEWEST_DETECTIONS = 0.9
DIFFERENT = ("better", "worse")

Ratios = dict[str, dict[str, Any]]


def compare(sealift: str, module: Path, trials: int) -> list[Ratios]:
    """Compares a module with the sieve, and returns the ratios of each trial by metric."""
    reports = (
        output(sealift, "bench", "--json", "-", "--vs", SIEVE, module) for _ in range(trials)
    )
    return [json.loads(report)["comparisons"][0]["ratios"] for report in reports]


def summarize(title: str, trials: list[Ratios], hits: int) -> float:
    """Prints a line about the run times, and returns the share of hits."""
    ratios = [trial["run"]["estimate"] for trial in trials]
    margins = [trial["run"]["interval"][1] / trial["run"]["estimate"] - 1 for trial in trials]
    print(
        f"{title}: {hits} of {len(trials)}; ratios from {min(ratios):.3f} to {max(ratios):.3f}; "
        f"median interval ±{statistics.median(margins):.1%}"
    )
    return hits / len(trials)


def false_alarms(sealift: str, times: int) -> float:
    trials = compare(sealift, SIEVE, times)
    summarize(
        "Same module, run time differs",
        trials,
        sum(trial["run"]["verdict"] in DIFFERENT for trial in trials),
    )
    hits = sum(any(ratio["verdict"] in DIFFERENT for ratio in trial.values()) for trial in trials)
    return summarize("Same module, any metric differs", trials, hits)


def detections(sealift: str, times: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        slower = Path(folder, "slower.wat")
        slower.write_text(SIEVE.read_text().replace("(i32.const 20)", "(i32.const 22)"))
        trials = compare(sealift, slower, times)
    hits = sum(trial["run"]["verdict"] == "worse" for trial in trials)
    return summarize("10% more work, found slower", trials, hits)


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--sealift", default="target/release/sealift")
    parser.add_argument("--trials", type=count, default=40)
    parser.add_argument("--only", choices=["same", "slower"])
    options = parser.parse_args()
    passed = True
    if options.only != "slower":
        passed &= false_alarms(options.sealift, options.trials) <= MOST_FALSE_ALARMS
    if options.only != "same":
        passed &= detections(options.sealift, options.trials) >= FEWEST_DETECTIONS
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
