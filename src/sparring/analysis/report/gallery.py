"""Which figures a report has, and their captions."""

import math

import numpy as np

from sparring.analysis.figures import COLOURS
from sparring.analysis.report import plots
from sparring.analysis.report.groups import Group
from sparring.analysis.report.overall import Overall
from sparring.analysis.report.plots import Looks, Plot
from sparring.analysis.report.results import AXES, Results

MOST_DRAWN = 32
"""The methods that are drawn for a game. The tables have them all."""


def shared_looks(games: list[Results]) -> Looks:
    """Each method keeps its colour through the report, if there are enough colours."""
    labels = dict.fromkeys(group.label for results in games for group in results.groups)
    fits = len(labels) <= len(COLOURS)
    return {label: number for number, label in enumerate(labels)} if fits else {}


def main_score(groups: list[Group]) -> str:
    """Runs that are evaluated only at their end have no other curve than that of training."""
    series = [run.series.get("eval/score") for group in groups for run in group.runs]
    return "eval/score" if any(s is not None and s.shape[1] > 1 for s in series) else "train/score"


def of_game(results: Results, stem: str, shared: Looks) -> list[Plot]:
    best = [*results.ranked, *(group for group in results.groups if not group.finished)]
    chosen = set(best[:MOST_DRAWN])
    groups = [group for group in results.groups if group in chosen]
    size = math.ceil(len(groups) / math.ceil(len(groups) / len(COLOURS)))
    looks = shared or {group.label: number % size for number, group in enumerate(groups)}
    drawn = []
    for start in range(0, len(groups), size):
        name = stem if size == len(groups) else f"{stem}_{start // size + 1}"
        drawn += _curves(results, groups[start : start + size], looks, name)
    if ranked := results.ranked[:MOST_DRAWN]:
        rows = {group.label: (results.final(group), group.scores) for group in ranked}
        caption = (
            f"Final scores on {results.game}: the mean over seeds and its 95% interval, "
            "above a dot for each seed."
        )
        figure = plots.intervals(rows, looks, results.game, "final score")
        drawn.append(Plot.of(figure, f"scores-{stem}", caption))
    return drawn


def of_all_games(overall: Overall, shared: Looks) -> list[Plot]:
    best = list(overall.means.items())[:MOST_DRAWN]
    rows = {label: (mean, np.concatenate(overall.scores[label])) for label, mean in best}
    caption = "The interquartile mean across games and its 95% interval, above a dot for each run."
    figure = plots.intervals(rows, shared, f"{len(overall.scales)} games", "scaled score")
    return [Plot.of(figure, "interquartile-means", caption)]


def _curves(results: Results, groups: list[Group], looks: Looks, name: str) -> list[Plot]:
    runs = [run for one in groups for run in one.runs if run.status not in ("damaged", "repeat")]
    metrics = dict.fromkeys(metric for run in runs for metric in run.series)
    score, drawn = main_score(results.groups), []
    key = "Thick lines are means over seeds, with 95% bands, and thin lines are single seeds."
    if any(run.status != "finished" and run.series for run in runs):
        key += " Dotted runs did not finish, and are not in the means."
    if score in metrics:
        figure = plots.curves(results, groups, looks, [(score, by) for by in AXES])
        timed = score == "eval/score" and results.target is not None
        target = f" The dashed line is the score to reach, {results.target:g}." if timed else ""
        caption = f"Learning curves on {results.game}. {key}{target}"
        drawn.append(Plot.of(figure, f"curves-{name}", caption))
    if others := [metric for metric in metrics if metric not in (score, "eval/score")]:
        figure = plots.curves(results, groups, looks, [(metric, "steps") for metric in others])
        drawn.append(Plot.of(figure, f"losses-{name}", f"Training on {results.game}. {key}"))
    return drawn
