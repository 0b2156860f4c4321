"""Symptoms of a goal that is never reached, or that the rewards lead away from."""

from sparring.analysis.doctor import common
from sparring.analysis.doctor.case import USUAL_RATE, Case
from sparring.analysis.doctor.finding import NOTE, SERIOUS, WARNING, Finding, figure, rounded
from sparring.analysis.doctor.trend import Trend
from sparring.runs.tables import Table

NEVER = 0.01
"""A rate of success that is luck."""


def same_return(case: Case) -> Finding | None:
    paid = case.trend("train/return")
    if not paid.constant or (paid.first and case.setting("run.start_from")):
        return None
    evidence = (
        f"The return is {figure(paid.first)} from the first episodes to the last, over "
        f"{case.total('episodes'):,.0f} of them."
    )
    unpaid = {key: 1.0 for key, weight in case.table("reward").items() if not weight}
    wishes = unpaid if len(unpaid) == len(case.table("reward")) else case.bolder
    return common.no_reward(SERIOUS, evidence, case.changes(wishes))


def never_ends(case: Case) -> Finding | None:
    timeouts = case.trend("train/end/timeout").parts.mean()
    if not timeouts >= 1 - NEVER or (case.scored and not _scoreless(case)):
        return None
    evidence = (
        f"{timeouts:.0%} of {case.total('episodes'):,.0f} episodes ended at the time limit, after "
        f"{figure(case.trend('train/length').late)} steps"
    )
    cause = "The goal test never fires, or the goal cannot be reached in time."
    remedy = "Check the goal's radius and coordinate frame, and that a script can reach it."
    if case.scored:
        evidence += ", and the score stayed at zero."
        return _unless_hurried(case, "never-succeeds", evidence, cause, remedy, {})
    if case.setting("run.start_from") or not case.steady:
        return None
    evidence += "." if case.improved else ", and the return did not rise."
    cause = f"If the game has a goal: {cause[0].lower()}{cause[1:]}"
    return Finding("never-succeeds", NOTE if case.improved else WARNING, evidence, cause, remedy)


def stuck(case: Case) -> Finding | None:
    paid, score = case.trend("train/return"), case.trend("train/score")
    loss = case.trend("algo/td_loss") or case.trend("algo/value_loss")
    if not (case.steady and loss and paid.settled) or paid.constant:
        return None
    if _scoreless(case) and not never_ends(case):
        evidence = "The score stayed at zero"
    elif (
        not case.scored
        and not case.improved
        and not case.trend("eval/score").high > (score.high + score.margin)
    ):
        evidence = f"The score went nowhere, from {figure(score.early)} to {figure(score.late)},"
    else:
        return None
    evidence += (
        f" over {case.total('episodes'):,.0f} episodes. The return has settled at "
        f"{figure(paid.late)}, with a loss of {figure(loss.late)}."
    )
    cause = "A local optimum: exploration ended before anything better was found."
    entropy, wishes = case.trend("algo/entropy"), case.bolder
    if entropy.late > 0.8 * entropy.first > 0:
        cause = "The policy is still random: it cannot see what pays, or its steps are too small."
        wishes = {"algo.learning_rate": max(case.number("algo.learning_rate"), USUAL_RATE)}
    return _unless_hurried(case, "stuck", evidence, cause, "", case.changes(wishes))


def farmed_shaping(case: Case) -> Finding | None:
    terms, paid = case.family("train/reward/"), case.trend("train/return")
    score = case.trend("train/score")
    failing = score.late < 0.5 if case.rate else score.late <= score.high / 2
    # Farming takes time, which tells it from the first successes of honest shaping.
    lingering = case.trend("train/end/timeout").late >= 0.5
    if not (case.scored and len(terms) > 1 and paid.rose and failing and lingering):
        return None
    name = max(terms, key=lambda name: terms[name].late)
    term, key = terms.pop(name), f"reward.{name}"
    weights = [abs(case.number(f"reward.{other}")) for other in terms]
    rest = max([*(other.high for other in terms.values()), *weights])
    rising = score.rose and score.late >= score.high - score.margin
    if rising or not (term.rose and term.late > rest > 0):
        return None
    return _farmed(
        f"The return rose from {figure(paid.early)} to {figure(paid.late)} while the score went "
        f"from {figure(score.early)} to {figure(score.late)}. The term {name} pays "
        f"{figure(term.late)} an episode, and no other pays or weighs more than {figure(rest)}.",
        case.changes({key: rounded(case.number(key) * rest / term.late / 10)}),
    )


def farmed_function(case: Case) -> Finding | None:
    """The same of the reward that `run.shaping` adds, which is logged by the decision."""
    added, paid = case.trend("algo/shaping"), case.trend("train/return")
    total = added.late * case.trend("train/length").late
    if case.improved or not (added.rose and total > abs(paid.late)):
        return None
    evidence = (
        f"What run.shaping adds rose to {figure(total)} an episode, while the game's own return "
        f"went from {figure(paid.early)} to {figure(paid.late)}."
    )
    return _farmed(evidence, {})


def quits_early(case: Case) -> Finding | None:
    length, score = case.trend("train/length"), case.trend("train/score")
    longest = max(length.first, length.high)
    if not (case.scored and case.steady and length.late < longest / 2):
        return None
    terms = case.family("train/reward/")
    costs = {name: term for name, term in terms.items() if _paid_by_the_step(term, length)}
    before = max(score.first, score.high)
    failing = _scoreless(case) or (case.rate and score.late < 0.5 and not score.rose)
    if not costs or not (failing or score.late < 0.7 * before - score.margin):
        return None
    name = min(costs, key=lambda name: costs[name].low)
    cost, key = costs[name], f"reward.{name}"
    evidence = (
        f"Episodes shortened from {figure(longest)} steps to {figure(length.late)} while the "
        f"score went from {figure(before)} to {figure(score.late)}. That cut the cost of the term "
        f"{name} from {figure(-min(cost.first, cost.low))} to {figure(-cost.late)}."
    )
    return common.quits_early(
        SERIOUS, evidence, case.changes({key: rounded(case.number(key) / 10)})
    )


def _farmed(evidence: str, settings: Table) -> Finding:
    cause = "The shaping is being farmed: collecting it pays better than reaching the goal."
    remedy = "Pay for a change of position, which sums to little, and not for holding one."
    return Finding("shaping-farmed", SERIOUS, evidence, cause, remedy, settings)


def _paid_by_the_step(term: Trend, length: Trend) -> bool:
    if len(term.parts) != len(length.parts):
        return False
    each = term.parts / length.parts.clip(1)
    return bool(each.max() < 0 and each.min() > 1.5 * each.max())


def _scoreless(case: Case) -> bool:
    """Whether luck explains what little it has scored lately, exploring or not."""
    trends, luck = (case.trend("train/score"), case.trend("eval/score")), NEVER * case.rate
    return case.scored and all(
        abs(trend.late) <= luck and trend.high <= 5 * luck for trend in trends
    )


def _unless_hurried(
    case: Case, kind: str, evidence: str, cause: str, remedy: str, settings: Table
) -> Finding:
    """Nothing learned in a small part of the usual budget says little."""
    if not case.hurried:
        return Finding(kind, SERIOUS if case.scored else WARNING, evidence, cause, remedy, settings)
    cause += f" Or the run is too short: its preset has {case.usual_steps:,} steps."
    return Finding(
        kind, WARNING, evidence, cause, remedy, settings | {"run.steps": case.usual_steps}
    )


RULES = same_return, never_ends, stuck, farmed_shaping, farmed_function, quits_early
