"""Draws speeds relative to Wasmtime: for each set of programs, the means above each program's."""

from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

# The background is transparent, so every color is a mid tone that shows on white and on black.
INK = "#7a828c"
STYLES = {  # color and marker; the engines that have none share OTHER
    "sealift": ("#3b8fe0", "o"),
    "sealift-pgo": ("#e8772e", "D"),
    "native": ("#3aa675", "s"),
}
OTHER = (INK, "|")


class Speeds(NamedTuple):
    programs: dict[str, dict[str, float]]  # by program, then by engine
    means: dict[str, float]  # by engine


def draw_means(axes: Axes, means: dict[str, float], labels: dict[str, str]) -> None:
    colors = [STYLES.get(engine, OTHER)[0] for engine in means]
    names = [labels[engine] for engine in means]
    bars = axes.barh(names, list(means.values()), height=0.66, color=colors)
    axes.bar_label(bars, fmt="{:.2f}×", padding=4)
    axes.set_xticks([])
    axes.margins(x=0.15, y=0.03)


def draw_programs(axes: Axes, speeds: Speeds, labels: dict[str, str]) -> None:
    axes.axvline(1, color=INK, linewidth=1)
    # Sealift's marks go on top.
    for engine in sorted(speeds.means.keys() - {"wasmtime"}, key=lambda e: ("sealift" in e, e)):
        color, marker = STYLES.get(engine, OTHER)
        ratios = [row.get(engine, float("nan")) for row in speeds.programs.values()]
        label = labels[engine] if engine in STYLES else "Other engines"
        size = 5.5 if engine in STYLES else 9
        axes.plot(ratios, list(speeds.programs), marker, color=color, markersize=size, label=label)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(LogLocator(base=2))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_ylim(-0.6, len(speeds.programs) - 0.4)
    axes.grid(color=INK, alpha=0.25, linewidth=0.6)


def draw(sets: dict[str, Speeds], labels: dict[str, str], path: Path) -> None:
    """Write the chart in the format that the path's suffix names; equal data gives equal bytes."""
    matplotlib.rcParams["svg.fonttype"] = "none"
    matplotlib.rcParams["svg.hashsalt"] = "speed"
    matplotlib.rcParams["font.sans-serif"] = ["DejaVu Sans", "Helvetica", "Arial"]
    matplotlib.rcParams["text.color"] = INK
    figure = Figure(figsize=(4.6 * len(sets), 6.2), layout="constrained")
    figure.suptitle("Speed relative to Wasmtime (higher is better)", fontweight="bold")
    grid = figure.subplots(2, len(sets), sharex="row", squeeze=False, height_ratios=[2, 3])
    for (title, speeds), (above, below) in zip(sets.items(), grid.T, strict=True):
        above.set_title(f"{title}: geometric mean", loc="left", fontsize=11)
        draw_means(above, speeds.means, labels)
        below.set_title(f"{title}: each program", loc="left", fontsize=11)
        draw_programs(below, speeds, labels)
    for axes in figure.axes:
        axes.invert_yaxis()
        axes.set_frame_on(False)
        axes.tick_params(length=0, labelcolor=INK, pad=6)
    marks = {line.get_label(): line for line in grid[1, 0].get_legend_handles_labels()[0]}
    figure.legend(
        handles=list(marks.values()),
        loc="outside lower center",
        ncols=2 * len(sets),
        frameon=False,
        handletextpad=0.1,
    )
    figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
