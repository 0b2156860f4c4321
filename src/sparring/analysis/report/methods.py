"""The methods section, written from the runs' resolved configs."""

from sparring.analysis.report.groups import Group, differing, split
from sparring.analysis.report.overall import Overall
from sparring.analysis.report.results import LEVEL, Results
from sparring.analysis.report.runs import Run
from sparring.analysis.report.text import counted, listed, shown
from sparring.maths.aggregates import RESAMPLES
from sparring.runs.tables import Table

DESCRIBED = 8
"""With more recipes than this on a game, what differs is left to the table of settings."""
_PHRASES = {
    "run.steps": "a budget of {} environment steps",
    "run.minutes": "a budget of {} minutes",
    "run.stop_at": "a stop at a score of {}",
    "run.preset": "the {} preset",
    "run.copies": "{} parallel copies of the game",
    "run.against": "{} as the opponent",
    "run.start_from": "a start from {}",
    "run.dataset": "the dataset {}",
    "net.hidden": "hidden layers of {} units",
    "net.memory": "recurrent memory ({})",
    "algo.learning_rate": "a learning rate of {}",
    "algo.minibatch": "minibatches of {}",
    "algo.gamma": "a discount of {}",
}
_STAND_INS = {"battle": "StarCraft II", "realm": "Kaiwu", "wargame": "Miaosuan"}


def paragraphs(games: list[Results], overall: Overall | None) -> list[str]:
    games = [results for results in games if results.finished]
    if not games:
        return []
    runs = [run for results in games for run in results.finished]
    return [*map(_training, games), _evaluation(runs), _statistics(games, overall)]


def _training(results: Results) -> str:
    groups = [group for group in results.groups if group.finished]
    seeds = _range([len(group.finished) for group in groups], "seed")
    varied = {
        alike[0].runs[0].algo: differing([group.settings for group in alike])
        for alike in split(groups, lambda group: group.runs[0].algo)
    }
    own = [_phrases(group.settings, varied[group.runs[0].algo]) for group in groups]
    common = [phrase for phrase in own[0] if all(phrase in others for others in own)]
    text = f"On {results.game}, we trained {listed(group.label for group in groups)} with {seeds}"
    text += " each." if len(groups) > 1 else "."
    lost = sum(
        run.status not in ("finished", "repeat") for one in results.groups for run in one.runs
    )
    text += f" We left out {counted(lost, 'run')} with no final score." if lost else ""
    text += f" All runs had {listed(common, 20)}." if common else ""
    rests = [
        (one.label, tuple(p for p in its if p not in common))
        for one, its in zip(groups, own, strict=True)
    ]
    recipes = split((rest for rest in rests if rest[1]), lambda rest: rest[1])
    for alike in recipes if len(recipes) <= DESCRIBED else []:
        text += f" {listed(label for label, _ in alike)} had {listed(alike[0][1], 20)}."
    for staged in split(filter(_stages, groups), _stages):
        earlier = counted(_stages(staged[0]), "earlier stage")
        text += f" {listed(group.label for group in staged)} began with {earlier}."
    if platform := _STAND_INS.get(groups[0].settings["game.name"].partition("/")[0]):
        text += f" The game is sparring's own, and its scores are not results on {platform}."
    return text + " The table of settings has the rest."


def _stages(group: Group) -> int:
    return len({key.split(".")[1] for key in group.settings if key.startswith("stage.")})


def _phrases(settings: Table, varied: list[str]) -> list[str]:
    """The main settings in words, then those that set the variants of an algorithm apart."""
    main = [
        phrase.format(_spelled(settings[key]))
        for key, phrase in _PHRASES.items()
        if settings.get(key, "none") != "none"
    ]
    others = (key for key in varied if key not in _PHRASES and key in settings)
    return main + [f"{key} = {shown(settings[key])}" for key in others]


def _evaluation(runs: list[Run]) -> str:
    def each(key: str) -> list[str]:
        return sorted({shown(run.versions[key]) for run in runs if key in run.versions})

    tested = [round(run.last["test/episodes"]) for run in runs if "test/episodes" in run.last]
    sampled = {bool(run.settings.get("eval.sample")) for run in runs}
    actions = " or ".join("sampled" if sample else "greedy" for sample in sorted(sampled))
    packages = {"sparring": each("sparring"), "JAX": each("jax")}
    used = listed(f"{name} {' or '.join(found)}" for name, found in packages.items() if found)
    return (
        "Each run kept the policy that did best in evaluations during training. Its final score "
        f"is that policy's mean over {_range(tested, 'episode') if tested else 'episodes'} with "
        f"{actions} actions, on episode seeds used neither in training nor in picking the policy. "
        "Reward weights do not enter the score. Seconds are wall-clock time, with compilation and "
        "evaluation." + (f" The software was {used}." if used else "")
    )


def _statistics(games: list[Results], overall: Overall | None) -> str:
    text = (
        "The unit of analysis is the training seed. Final scores and curves are means over seeds "
        "with Student's 95% intervals. Curves are interpolated linearly and are not smoothed."
    )
    if any(results.comparisons for results in games):
        text += (
            " Methods are compared by Welch's two-sided t-test, or by a permutation test where "
            "neither varies, with Holm's correction for all pairs on a game. A difference is "
            f"called within noise if its adjusted p-value is {LEVEL} or more."
        )
    if any(results.target is not None for results in games):
        text += (
            " The time to a score is the Kaplan-Meier median of the first evaluation that reaches "
            "it, with runs that never do censored at their end."
        )
    if overall and overall.means:
        text += (
            " Across games, scores are scaled linearly as in the table of scales. We report their "
            "interquartile mean, with equal weight for each game, and a t interval from the "
            f"standard error of a bootstrap stratified by game ({RESAMPLES:,} resamples)."
        )
    if overall and overall.comparisons:
        text += (
            " The probability that one method beats another is the Mann-Whitney statistic "
            "averaged over games, with Newcombe's score interval and Holm's correction."
        )
    return text


def _range(counts: list[int], thing: str) -> str:
    start = f"{min(counts):,} to " if min(counts) < max(counts) else ""
    return start + counted(max(counts), thing)


def _spelled(setting: object) -> str:
    if isinstance(setting, list):
        return listed(map(shown, setting)) or "none"
    return f"{setting:,}" if isinstance(setting, int) else shown(setting)
