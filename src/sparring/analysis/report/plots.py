"""The figures, sized for the width of a thesis page."""

import io
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator

from sparring.analysis.figures import COLOURS
from sparring.analysis.report.groups import Group
from sparring.analysis.report.results import AXES, Results
from sparring.analysis.report.text import has_chinese
from sparring.maths.comparisons import Contrast

WIDTH, DOTS_PER_INCH = 6.3, 200
MARKERS = "osD^vPX*"
"""They tell the curves apart in black and white."""
Looks = dict[str, int]
"""The number of each label's colour and marker."""


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    png: bytes
    pdf: bytes

    @staticmethod
    def of(figure: Figure, name: str, caption: str) -> "Plot":
        png, pdf = io.BytesIO(), io.BytesIO()
        # A figure that has a layout engine is drawn twice for each file.
        FigureCanvasAgg(figure)
        ConstrainedLayoutEngine(wspace=0.04).execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(png, format="png", dpi="figure")
        # Publishers ask for TrueType, but Matplotlib cannot embed most Chinese fonts as that.
        chinese = has_chinese("".join(text.get_text() for text in figure.findobj(Text)))
        with matplotlib.rc_context({"pdf.fonttype": 3 if chinese else 42}):
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return Plot(name, caption, png.getvalue(), pdf.getvalue())

    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.name}.png": self.png, f"figures/{self.name}.pdf": self.pdf}


def curves(
    results: Results, groups: list[Group], looks: Looks, panels: list[tuple[str, str]]
) -> Figure:
    """A panel for each pair of a metric and what it is drawn against."""
    columns = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3
    rows = math.ceil(len(panels) / columns)
    labels = [_wrapped(group.label, 80) for group in groups]
    across = int(np.clip(90 // (max(map(_width, labels)) + 8), 1, 4))
    legend_lines = math.ceil(len(labels) / across) + sum(label.count("\n") for label in labels)
    height = rows * (2.4 if rows == 1 and columns < 3 else 1.9) + 0.3 + 0.19 * legend_lines
    figure = Figure((WIDTH, height), dpi=DOTS_PER_INCH, layout="constrained")
    for number, (metric, by) in enumerate(panels, 1):
        _panel(figure.add_subplot(rows, columns, number), results, groups, looks, metric, by)
    figure.suptitle(_wrapped(results.game, 70), fontsize=10)
    handles = [Line2D([], [], **_look(looks[group.label])) for group in groups]
    figure.legend(handles, labels, loc="outside lower center", ncols=across, fontsize=8)
    return figure


def intervals(
    rows: dict[str, tuple[Contrast, np.ndarray]], looks: Looks, title: str, measure: str
) -> Figure:
    """An estimate and its interval on each row, over a dot for each run."""
    labels = [_wrapped(label, 40) for label in rows]
    pitch = 0.2 + 0.13 * max(label.count("\n") + 1 for label in labels)
    figure = Figure((WIDTH, 0.9 + pitch * len(rows)), dpi=DOTS_PER_INCH, layout="constrained")
    axes = figure.add_subplot()
    for row, (label, ((value, low, high, _), runs)) in enumerate(rows.items()):
        look = _look(looks.get(label, row), size=6)
        axes.plot([low, high], [row - 0.15] * 2, color=look["color"], linewidth=2)
        axes.plot(value, row - 0.15, **look)
        below = row + 0.12 + 0.1 * (np.arange(len(runs)) % 3)  # So that equal scores show.
        axes.plot(np.sort(runs), below, ".", color=look["color"], alpha=0.55, markeredgewidth=0)
    axes.set_yticks(range(len(rows)), labels)
    axes.set(xlabel=measure, ylim=(len(rows) - 0.4, -0.6))
    axes.tick_params("y", length=0)
    axes.grid(axis="x", color="0.9", linewidth=0.5)
    figure.suptitle(_wrapped(title, 70), fontsize=10)
    return figure


def _panel(
    axes: Axes, results: Results, groups: list[Group], looks: Looks, metric: str, by: str
) -> None:
    values = []
    for group in groups:
        look = _look(looks[group.label])
        for style, seeds in _seeds(group, metric, by):
            thin: Any = {"color": look["color"], "linestyle": style, "linewidth": 0.5}
            axes.add_collection(LineCollection(seeds, alpha=0.35 if style == "-" else 0.8, **thin))
            values += [seed[:, 1] for seed in seeds]
        if curve := results.curve(group, metric, by):
            band: Any = {"color": look["color"], "alpha": 0.14, "linewidth": 0}
            axes.fill_between(curve.at, curve.low, curve.high, **band)
            spacing = (0.03 * looks[group.label], 0.25) if len(curve.at) > 2 else None
            axes.plot(curve.at, curve.mean, markevery=spacing, zorder=3, **look)
    if metric == "eval/score" and results.target is not None:
        axes.axhline(results.target, color="0.4", linewidth=0.6, linestyle=(0, (5, 4)))
    _frame(axes, np.concatenate(values), is_loss=metric.startswith("algo/"))
    axes.set(xlabel="environment steps" if by == "steps" else by, ylabel=_title(metric))
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    if by == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(color="0.92", linewidth=0.5)
    axes.set_axisbelow(True)


def _seeds(group: Group, metric: str, by: str) -> Iterator[tuple[str, list[np.ndarray]]]:
    for style, statuses in (("-", ("finished",)), (":", ("unfinished", "failed"))):
        runs = [run for run in group.runs if run.status in statuses and metric in run.series]
        if runs:
            yield style, [run.series[metric][[AXES.index(by), 2]].T for run in runs]


def _frame(axes: Axes, values: np.ndarray, is_loss: bool) -> None:
    """Fit the seeds and not the bands, which with two or three seeds would flatten the curves."""
    low, high = values.min(), values.max()
    if is_loss and low > 0 and high > 100 * low:
        axes.set(yscale="log", ylim=(low / 1.5, high * 1.5))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        margin = 0.06 * (high - low or abs(high) or 1)
        axes.set_ylim(low - margin, high + margin)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))


def _title(metric: str) -> str:
    scores = {"eval/score": "evaluation score", "train/score": "training score"}
    return scores.get(metric) or metric.removeprefix("algo/").replace("_", " ").replace(
        "td ", "TD "
    )


def _look(number: int, size: float = 3.5) -> dict[str, Any]:
    colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": size, "linewidth": 1.4}


def _wrapped(label: str, letters: int) -> str:
    letters //= 2 if has_chinese(label) else 1
    return textwrap.fill(label, letters, max_lines=3, placeholder="...")


def _width(label: str) -> int:
    return max(len(line) + sum(map(has_chinese, line)) for line in label.split("\n"))
