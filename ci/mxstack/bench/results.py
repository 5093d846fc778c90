"""Benchmark results, and their rendering as a table or a chart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from mxstack import table


@dataclass
class Row:
    """`ours` and `theirs` have one figure for each round. Less is better."""

    work: str
    threads: int
    peer: str
    unit: str
    ours: list[float]
    theirs: list[float]
    goal: float
    # The target for the geometric mean of all rows with this peer, target and group.
    mean_goal: float | None = None
    group: str = ""

    @property
    def ratios(self) -> list[float]:
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def ratio(self) -> float:
        return median(self.ratios)


def render(rows: Sequence[Row]) -> str:
    header = ("work", "threads", "peer", "ours", "peer's", "ratio", "spread", "goal")
    cells = (
        (
            row.work,
            str(row.threads),
            row.peer,
            *(f"{median(side):.4g} {row.unit}" for side in (row.ours, row.theirs)),
            f"{row.ratio:.2f}",
            f"{min(row.ratios):.2f}-{max(row.ratios):.2f}" if len(row.ours) > 1 else "",
            f"{row.goal:.3g} {'met' if row.ratio >= row.goal else 'missed'}",
        )
        for row in rows
    )
    return "\n".join([table.render(header, cells), *means(rows)])


def means(rows: Sequence[Row]) -> Iterator[str]:
    groups: dict[tuple[str, float, str], list[float]] = {}
    for row in rows:
        if row.mean_goal:
            groups.setdefault((row.peer, row.mean_goal, row.group), []).append(row.ratio)
    for (peer, goal, group), ratios in groups.items():
        mean, among = geometric_mean(ratios), f"{len(ratios)} ({group})" if group else len(ratios)
        verdict = f"{goal:.3g} {'met' if mean >= goal else 'missed'}"
        yield f"Geometric mean of {among} against {peer}: {mean:.2f}, goal {verdict}"


def place_of(row: Row) -> tuple[str, str]:
    """The chart's panel for this row, and its line: the network or operator, at any size."""
    first, *rest = row.work.split(", ")
    measured, line = (first, rest[0]) if first in ("error", "peak memory") else ("", first)
    kind, _, subset = row.group.partition(", ")
    panel = " ".join(filter(None, (kind, measured)))
    return f"{panel}\nagainst {row.peer}", line if subset in ("", "tuned") else f"{line} ({subset})"


def draw(rows: Sequence[Row], title: str, file: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    places = list(map(place_of, rows))
    panels, lines = (list(dict.fromkeys(names)) for names in zip(*places, strict=True))
    size = 3 + 2.6 * len(panels), 1.8 + 0.22 * len(lines)
    figure = Figure(figsize=size, layout="constrained")
    [every] = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    labels = {}
    for row, (panel, line) in zip(rows, places, strict=True):
        axes, height = every[panels.index(panel)], lines.index(line)
        colour = "C0" if row.threads == 1 else "C1"
        axes.plot([min(row.ratios), max(row.ratios)], [height] * 2, colour, linewidth=0.6)
        [labels[f"threads: {row.threads}"]] = axes.plot(row.ratio, height, f"{colour}.")
        [labels["goal"]] = axes.plot(row.goal, height, "k|", markersize=10)
    for axes, panel in zip(every, panels, strict=True):
        axes.set_title(panel, fontsize="medium")
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_locator(LogLocator(base=2, subs=(1, 1.5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(linewidth=0.3)
    every[0].set_yticks(range(len(lines)), lines)
    every[0].set_ylim(len(lines), -1)
    figure.legend(labels.values(), labels, loc="outside lower left", ncols=len(labels))
    figure.suptitle(title)
    figure.supxlabel("the peer's figure divided by ours", x=0.98, ha="right", fontsize="medium")
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(file)
