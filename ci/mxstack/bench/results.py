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


def draw(rows: Sequence[Row], title: str, file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.2 + 0.25 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    spread = [[r.ratio - min(r.ratios) for r in rows], [max(r.ratios) - r.ratio for r in rows]]
    axes.errorbar([row.ratio for row in rows], places, xerr=spread, fmt="o", label="measured")
    axes.plot([row.goal for row in rows], places, "k|", markersize=10, label="goal")
    axes.axvline(1, color="grey", linewidth=0.5)
    axes.set_yticks(places, [f"{r.work}, {r.threads} thr., against {r.peer}" for r in rows])
    axes.set(xscale="log", xlabel="the peer's time or memory divided by ours", title=title)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.legend()
    figure.savefig(file)
