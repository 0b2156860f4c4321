"""Every finding that needs fresh episodes of a run's policy."""

from collections.abc import Iterator

from sparring.analysis.doctor import behaviour, probes, symptoms
from sparring.analysis.doctor.case import Case
from sparring.analysis.doctor.finding import Finding
from sparring.analysis.doctor.sample import OWN, Sampler, sampling
from sparring.core.specs import SideSpec
from sparring.runs.fixture import Fixture


def examine(case: Case, fixture: Fixture) -> tuple[list[Finding], int]:
    """The findings, and the steps that the policy played."""
    side = fixture.side
    with sampling(fixture.venue.arena, fixture.policies, (side,)) as sampler:
        own = sampler.play({side: OWN})
        found = [*_of_the_game(case, sampler, side)]
    found.append(symptoms.scaling(case, *probes.extremes(own, side)))
    # A policy that wins may move as it likes, and one that has hardly trained does.
    if not (case.solved or symptoms.too_short(case)):
        rules = ((rule, group) for rule in behaviour.RULES for group in side.groups)
        found += [rule(case, own, sampler.random, group) for rule, group in rules]
    return list(symptoms.about(case, found)), own.steps


def _of_the_game(case: Case, sampler: Sampler, side: SideSpec) -> Iterator[Finding | None]:
    yield (unseeded := probes.unseeded(sampler))
    # Training has played far more than this sample, so it knows better what can be earned.
    earned = case.trend("train/return")
    for found in filter(None, probes.probe(sampler, side, repeats=unseeded is None)):
        if found.id != "constant-reward" or earned.constant or not earned:
            yield found
