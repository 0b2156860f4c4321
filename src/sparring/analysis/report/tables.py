"""The tables of results."""

import math

import numpy as np

from sparring.analysis.report.groups import differing
from sparring.analysis.report.overall import Overall
from sparring.analysis.report.results import AXES, TARGET_SHARE, Comparison, Results, arrival
from sparring.analysis.report.sheets import Record, Sheet
from sparring.analysis.report.text import estimate, shown
from sparring.maths.aggregates import percentile_interval
from sparring.maths.comparisons import superiority
from sparring.maths.survival import median_time


def final_scores(games: list[Results]) -> Sheet:
    rows, records = [], []
    for results in games:
        for group in results.ranked:
            (mean, low, high, _), scores, run = results.final(group), group.scores, group.runs[0]
            deviation = float(scores.std(ddof=1)) if len(scores) > 1 else math.nan
            spread = {"median": float(np.median(scores))}
            spread |= {"lowest": float(scores.min()), "highest": float(scores.max())}
            score = estimate(mean, low, high, results.decimals)
            score += " (all seeds)" if len(scores) > 1 and math.isnan(low) else ""
            figures = (f"{value:z.{results.decimals}f}" for value in spread.values())
            rows.append([group.game, group.label, str(len(scores)), score, *figures])
            records.append(
                {"game": group.game, "method": group.label, "algo": run.algo}
                | {"variant": run.variant, "seeds": len(scores), "mean": mean}
                | {"low": low, "high": high, "standard_deviation": deviation, **spread}
            )
    header = ["Game", "Method", "Seeds", "Mean (95% interval)", "Median", "Lowest", "Highest"]
    caption = "Final scores on fresh episodes: the mean over seeds, with Student's interval."
    return Sheet("scores", caption, header, rows, records, range(2, 7))


def differences(games: list[Results]) -> Sheet:
    rows, records = [], []
    for results in games:
        scores = {group.label: [group.scores] for group in results.ranked}
        for one in results.comparisons:
            chance = superiority(scores[one.first], scores[one.second]).value
            gap = estimate(*one.contrast[:3], results.decimals)
            rows.append([results.game, one.first, one.second, gap, f"{chance:.2f}", *_tested(one)])
            record = _record(one, "difference") | {"probability": chance}
            records.append({"game": results.game} | record)
    header = ["Game", "A", "B", "A - B (95% interval)", "P(A beats B)", "Adjusted p", "Verdict"]
    caption = (
        "Differences between final scores, by Welch's test. Each interval is for its pair alone, "
        "while p-values and verdicts have Holm's correction for all pairs on the game."
    )
    return Sheet("comparisons", caption, header, rows, records, range(3, 6))


def times_to_target(games: list[Results]) -> Sheet:
    rows, records = [], []
    for results in games:
        if (target := results.target) is None:
            continue
        for group in results.ranked:
            *spent, reached = map(
                np.array, zip(*(arrival(run, target) for run in group.finished), strict=True)
            )
            row = [group.game, group.label, f"{target:g}", f"{reached.sum()} of {len(reached)}"]
            record: Record = {"game": group.game, "method": group.label, "target": target}
            record |= {"seeds": len(reached), "reached": int(reached.sum())}
            for by, times, form in zip(AXES, spent, (",.0f", ",.1f"), strict=True):
                median = median_time(times, reached)
                fastest = float(times[reached].min(initial=math.inf))
                slowest = float(times.max()) if reached.all() else math.inf
                row.append(_span(median, fastest, slowest, times[~reached], form))
                record |= {f"median_{by}": median, f"fewest_{by}": fastest, f"most_{by}": slowest}
            rows.append(row)
            records.append(record)
    header = ["Game", "Method", "Score", "Reached by", "Steps", "Seconds"]
    caption = (
        "Steps and seconds until an evaluation first reaches a score: the Kaplan-Meier median, "
        "with the range over seeds. A run that ended short of the score counts as needing more."
    )
    if any(results.given_target is None and results.target is not None for results in games):
        caption += (
            " Where no score was given, it is the one at which runs stop, or else "
            f"{TARGET_SHARE:.0%} of the way to the best method's mean."
        )
    return Sheet("time-to-score", caption, header, rows, records, range(2, 6))


def across_games(overall: Overall) -> list[Sheet]:
    return [_interquartile_means(overall), _probabilities(overall), _scales(overall)]


def settings(results: Results, stem: str) -> Sheet:
    tables = [group.settings for group in results.groups]
    keys = dict.fromkeys([*differing(tables), *(key for table in tables for key in table)])
    header = ["Setting", *(group.label for group in results.groups)]
    rows = [[key, *(shown(table.get(key, "")) for table in tables)] for key in keys]
    numbers = ([key, *(_cell(table.get(key, "")) for table in tables)] for key in keys)
    records = [dict(zip(header, row, strict=True)) for row in numbers]
    caption = f"The settings on {results.game}, beginning with those that differ."
    return Sheet(f"settings-{stem}", caption, header, rows, records)


def curve_points(results: Results, metric: str) -> list[Record]:
    return [
        {"game": group.game, "method": group.label, "metric": metric, "by": by}
        | dict(zip(curve._fields, point, strict=True))
        for group in results.ranked
        for by in AXES
        if (curve := results.curve(group, metric, by))
        for point in np.transpose(curve).tolist()
    ]


def _interquartile_means(overall: Overall) -> Sheet:
    rows, records = [], []
    for label, (mean, low, high, _) in overall.means.items():
        scores = overall.scores[label]
        runs, usual = sum(map(len, scores)), percentile_interval(scores)
        narrow = "{:z.3f} to {:z.3f}".format(*usual) if math.isfinite(low) else ""
        rows.append([label, str(runs), estimate(mean, low, high, 3), narrow])
        records.append(
            {"method": label, "runs": runs, "interquartile_mean": mean, "low": low, "high": high}
            | {"percentile_low": usual[0], "percentile_high": usual[1]}
        )
    header = ["Method", "Runs", "Interquartile mean (95% interval)", "Percentile interval"]
    caption = (
        f"The interquartile mean of the scaled scores on {len(overall.scales)} games, with a "
        "stratified bootstrap interval widened for few seeds. The percentile interval is the one "
        "usually published, and is too narrow with fewer than about ten seeds."
    )
    return Sheet("interquartile-means", caption, header, rows, records, range(1, 4))


def _probabilities(overall: Overall) -> Sheet:
    pairs = overall.comparisons
    rows = [[one.first, one.second, estimate(*one.contrast[:3], 2), *_tested(one)] for one in pairs]
    header = ["A", "B", "P(A beats B) (95% interval)", "Adjusted p", "Verdict"]
    caption = (
        "The probability that a run of A beats a run of B, averaged over the games. "
        "P-values and verdicts have Holm's correction for all pairs."
    )
    records = [_record(one, "probability") for one in pairs]
    return Sheet("probabilities", caption, header, rows, records, range(2, 4))


def _scales(overall: Overall) -> Sheet:
    scales = overall.scales.items()
    rows = [[game, f"{zero:.5g}", f"{one:.5g}", source] for game, (zero, one, source) in scales]
    records = [{"game": game, **scale._asdict()} for game, scale in scales]
    caption = (
        "The common scale: the scores that become 0 and 1. Taken from these runs, 0 is the mean "
        "first evaluation or the lowest final score, whichever is lower, and 1 is the highest."
    )
    return Sheet("scales", caption, ["Game", "0", "1", "From"], rows, records, range(1, 3))


def _tested(one: Comparison) -> list[str]:
    p = "" if math.isnan(one.adjusted) else f"{one.adjusted:.3f}"
    return ["< 0.001" if one.adjusted < 0.001 else p, one.verdict]


def _record(one: Comparison, measure: str) -> Record:
    figures = dict(zip((measure, "low", "high", "p"), one.contrast, strict=True))
    verdict = {"adjusted_p": one.adjusted, "verdict": one.verdict}
    return {"first": one.first, "second": one.second} | figures | verdict


def _span(median: float, fastest: float, slowest: float, ended: np.ndarray, form: str) -> str:
    """`ended` has the times of the runs that fell short."""
    middle, low, high = (
        f"{time:{form}}" if math.isfinite(time) else f"> {ended.max():{form}}"
        for time in (median, fastest, slowest)
    )
    if math.isinf(slowest) and math.isfinite(fastest):
        return f"{middle} (from {low})"
    return middle if low == high else f"{middle} ({low} to {high})"


def _cell(setting: object) -> object:
    return setting if type(setting) in (int, float) else shown(setting)
