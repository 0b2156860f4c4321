"""What a report says in plain words: who is ahead, and what to beware of."""

from collections import Counter

from sparring.analysis.report.gallery import MOST_DRAWN
from sparring.analysis.report.groups import differing, split
from sparring.analysis.report.overall import Overall
from sparring.analysis.report.results import Comparison, Results
from sparring.analysis.report.runs import Run
from sparring.analysis.report.text import counted, estimate, listed

FEW_SEEDS = 5
_CONDITIONS = (
    "game.",
    "eval.game.",
    "eval.against",
    "run.against",
    "eval.sample",
    "eval.max_steps",
    "versions.game",
)
_BUDGETS = ("run.steps", "run.minutes", "run.stop_at")


def of_game(results: Results) -> str:
    if not results.ranked:
        return f"On {results.game}, no run has finished."
    best = results.ranked[0]
    score = estimate(*results.final(best)[:3], results.decimals)
    if len(best.scores) > 1 and best.scores.min() == best.scores.max():
        score += " (the same for every seed)"
    tied = [group.label for group in results.ranked if group.scores.mean() == best.scores.mean()]
    if len(results.ranked) == 1:
        seeds = counted(len(best.finished), "seed")
        return f"On {results.game}, {best.label} has a mean score of {score} over {seeds}."
    lead = f"{best.label} has {'the' if len(tied) == 1 else 'the joint'} highest mean score"
    return f"On {results.game}, {lead}, {score}.{_against(best.label, results.comparisons)}"


def of_all_games(overall: Overall) -> str:
    if not overall.means:
        return "No method has a finished run on every game, so the games are not combined."
    best, mean = next(iter(overall.means.items()))
    rank = "the highest interquartile mean," if overall.comparisons else "an interquartile mean of"
    return (
        f"Across {len(overall.scales)} games, {best} has {rank} {estimate(*mean[:3], 3)}."
        + _against(best, overall.comparisons)
    )


def cautions(runs: list[Run], games: list[Results], overall: Overall | None) -> list[str]:
    notes = []
    statuses = Counter(run.status for run in runs if run.status != "finished")
    if statuses:
        counts = listed(f"{count:,} {status}" for status, count in statuses.items())
        bias = " A method whose runs failed may look better than it is." * ("failed" in statuses)
        notes.append(f"Runs left out of the scores: {counts}.{bias}")
    groups = [group for results in games for group in results.ranked]
    if few := sum(len(group.finished) < FEW_SEEDS for group in groups):
        notes.append(
            f"Results from fewer than {FEW_SEEDS} seeds: {few:,} of {len(groups):,}. So few show "
            "only large differences, and can miss that a method sometimes fails."
        )
    notes += [note for results in games for note in _uneven(results)]
    if mixed := differing([run.versions for run in runs if run.status == "finished"]):
        packages = [name for name in mixed if name not in ("game", "cores")]
        notes += [f"The runs used different versions of {listed(packages)}."] * bool(packages)
        notes += ["The machines differ in cores, so seconds may not compare."] * ("cores" in mixed)
    if overall and overall.means and overall.left_out:
        left_out = listed(overall.left_out)
        notes.append(f"Not combined across games, for lack of a finished run on each: {left_out}.")
    return notes


def _against(best: str, comparisons: list[Comparison]) -> str:
    own = [one for one in comparisons if one.first == best]
    forms = {
        f"{best} is better": " It is better than {}.",
        "within noise": " Its difference from {} is within noise.",
        "too few seeds": " There are too few seeds to compare it with {}.",
    }
    others = {verdict: [one.second for one in own if one.verdict == verdict] for verdict in forms}
    said = [forms[verdict].format(listed(names, 6)) for verdict, names in others.items() if names]
    if winners := [one.second for one in own if one.clear and one.ahead != best]:
        said.append(f" Run against run, though, it loses to {listed(winners)}.")
    return "".join(said)


def _uneven(results: Results) -> list[str]:
    keys, notes = differing([group.settings for group in results.ranked]), []
    if conditions := listed(key for key in keys if key.startswith(_CONDITIONS)):
        notes.append(f"the methods differ in {conditions}, so they may not face the same test")
    if budgets := listed(key for key in keys if key in _BUDGETS):
        notes.append(f"the methods have different budgets ({budgets})")
    for alike in split(results.groups, lambda group: (group.runs[0].algo, group.runs[0].variant)):
        if len(alike) > 1:
            changed = listed(differing([group.settings for group in alike]))
            notes.append(
                f"runs of {alike[0].runs[0].algo.upper()} differ in {changed}, and are kept apart"
            )
    if any(key.startswith("stage.") for group in results.groups for key in group.settings):
        notes.append("the steps and seconds of a run in stages are those of its last stage")
    if len(results.groups) > MOST_DRAWN:
        notes.append(f"only the best {MOST_DRAWN} of {len(results.groups):,} methods are drawn")
    return [f"On {results.game}, {note}." for note in notes]
