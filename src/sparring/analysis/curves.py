"""A run's learning curves, as one picture."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from sparring.analysis import figures
from sparring.analysis.history import History
from sparring.runs import files

EPISODE_PANELS = {"score": "score", "episode length": "length"}
LEARNER_PANELS = (
    *("held_out_accuracy", "held_out_loss"),
    *("entropy", "kl", "explained_variance"),
    *("td_loss", "value", "exploration"),
)
"""The first three of these that the learner logs are drawn."""
COLUMNS = 3
Panel = dict[str, str]
"""The metric behind each label."""


def draw(history: History, partners: list[str], path: Path) -> None:
    """`partners` are the other sides that learn, which get rows of their own."""
    panels = _panels(history, "")
    for side in partners:
        panels |= {f"{side}: {title}": one for title, one in _panels(history, f"{side}/").items()}
    rows = math.ceil(len(panels) / COLUMNS)
    with figures.style(), files.whole(path) as partial:
        # Fixed margins, since a layout engine would draw everything twice.
        figure = Figure((10.5, 2.9 * rows))
        grid = figure.add_gridspec(
            rows, COLUMNS, left=0.07, right=0.98, top=1 - 0.11 / rows, bottom=0.15 / rows
        )
        grid.update(wspace=0.28, hspace=0.42)
        for index, (title, panel) in enumerate(panels.items()):
            _plot(figure.add_subplot(grid[index]), history, title, panel)
        figure.supxlabel("steps", y=0.02 / rows, fontsize="medium")
        FigureCanvasAgg(figure).print_png(partial, pil_kwargs={"compress_level": 1})


def _panels(history: History, prefix: str) -> dict[str, Panel]:
    names, stem = history.names, f"{prefix}train/reward/"
    stages = {"training": "train", "evaluation": "eval", "final test": "test"}
    panels = {
        title: {label: f"{prefix}{stage}/{name}" for label, stage in stages.items()}
        for title, name in EPISODE_PANELS.items()
    }
    paid = (name for name in names if name.startswith(stem) and history.series(name)[1].any())
    panels["training reward, by term"] = {name.removeprefix(stem): name for name in paid}
    logged = [name for name in LEARNER_PANELS if f"{prefix}algo/{name}" in names][:COLUMNS]
    return panels | {name.replace("_", " "): {"": f"{prefix}algo/{name}"} for name in logged}


def _plot(axes: Axes, history: History, title: str, panel: Panel) -> None:
    lines = []
    for name in panel.values():
        steps, values = history.series(name)
        lines += axes.plot(steps, values, linewidth=1.2, marker="o" if len(steps) < 4 else "")
    axes.set_title(title, loc="left", y=1)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if any(panel):
        axes.legend(lines, list(panel), fontsize="small", ncols=1 + len(panel) // 5)
