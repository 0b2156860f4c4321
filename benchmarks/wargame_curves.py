"""Draws the periodic evaluations of four wargame runs, for docs/wargame.md.

python benchmarks/wargame_curves.py CLONE TUNED SCRATCH MODELLING
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from sparring.analysis import figures
from sparring.analysis.history import History
from sparring.runs.folder import Folder

LABELS = ("clone", "clone, then RL", "RL from scratch", "the same, with opponent modelling")

if __name__ == "__main__":
    with figures.style():
        figure = Figure((7, 3.2), layout="constrained")
        axes = figure.subplots(subplot_kw=dict(xscale="log", xlim=(1e4, 4e7), ylim=(0, 0.8)))
        for label, run in zip(LABELS, sys.argv[1:], strict=True):
            axes.plot(*History.read(Folder(run)).series("eval/score"), label=label, linewidth=1.2)
        axes.set(xlabel="steps", ylabel="wins against tactician")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(loc="lower right")
        figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "wargame-curves.png")
