"""`--from`: a run that starts from a stored policy."""

import logging

from sparring.core.data import Tree
from sparring.core.errors import SparringError
from sparring.engine.trainer import Kept, Trainer
from sparring.learners import ALGORITHMS, CLONE, find_algorithm
from sparring.runs import tables
from sparring.runs.config import LEARNER, RunSettings
from sparring.runs.players import Trained, find_player
from sparring.runs.policy_file import Header, PolicyFile
from sparring.runs.roles import Role, algo_of
from sparring.runs.tables import Table, section

log = logging.getLogger("sparring")
FINE_TUNER = "mappo"
"""The algorithm that goes on from a clone, unless the user names another."""


def find_parent(name: str) -> Trained:
    if not isinstance(parent := find_player(name), Trained):
        raise SparringError(f"--from takes a run, a snapshot or a policy file, not {name}.")
    return parent


def heritage(headers: list[Header], wishes: Table) -> Table:
    """The settings that a run takes from its parent's sides, unless the `wishes` say otherwise."""
    run = tables.build(RunSettings, section(wishes, "run"), "run")
    lead = _lead(headers, run.side)
    algo = algo_of(wishes, _successor(lead))
    akin = find_algorithm(algo).continues(find_algorithm(lead.algo))
    sides = {
        other.side: {"algo": {"name": _successor(other)}, "net": other.net}
        for other in headers
        if other is not lead and run.opposition == LEARNER
    }
    own = {"algo": {"name": algo}, "net": lead.net if akin else {}}
    return own | {"run": {"side": lead.side}, "side": sides}


def lineage(headers: list[Header], roles: tuple[Role, ...]) -> list[tuple[Header, Role]]:
    """The leading side takes the parent's policies, and so does any other side that it played."""
    played = {header.side: header for header in headers}
    others = [(played[role.side.name], role) for role in roles[1:] if role.side.name in played]
    return [(_lead(headers, roles[0].side.name), roles[0]), *others]


def check_heir(header: Header, role: Role, parent: str) -> None:
    """Refuse a role whose networks could not hold those that `header` describes."""
    theirs, misfit = find_algorithm(header.algo), f"This run cannot start from {parent}"
    if not find_algorithm(role.algo).continues(theirs):
        able = ", ".join(name for name, one in ALGORITHMS.items() if one.continues(theirs))
        raise SparringError(f"{misfit} with {role.algo}. These can: {able}.")
    net = vars(tables.build(theirs.net, header.net, "net"))
    # A new head may be of any kind, but the encoder has no inputs to spare for a last action.
    for key, value in ({"last_action": False} | net).items():
        if (own := getattr(role.net, key, value)) != value:
            raise SparringError(f"{misfit}, whose net.{key} is {value}, not {own}.")
    spaces = [[(g.observation, g.action) for g in one.groups] for one in (header, role.side)]
    if spaces[0] != spaces[1]:
        raise SparringError(f"{misfit}, whose observations or actions differ from this game's.")


def inherit(trainer: Trainer, roles: tuple[Role, ...], parent: Trained) -> None:
    for header, role in lineage([file.header for file in parent.files], roles):
        side, file = role.side, parent.file(header.side)
        policies = file.seat(trainer.spec, side)
        check_heir(header, role, parent.name)
        critic = inherited_critic(file, trainer.kept()[side.name])
        trainer.inherit(side.name, Kept(policies, critic))


def inherited_critic(file: PolicyFile, own: Kept) -> Tree:
    """The file's critic where it fits, and else the run's own. A clone has none."""
    try:
        return own.critic if file.header.algo == CLONE else file.fill_critic(own.critic)
    except SparringError:
        log.warning("The critics of %s do not fit this run, so they start afresh.", file.path)
        return own.critic


def _lead(headers: list[Header], side: str | None) -> Header:
    """The header of that side, singular or plural, or else the first."""
    names = str(side).lower(), f"{side}s".lower()
    return next((header for header in headers if header.side.lower() in names), headers[0])


def _successor(header: Header) -> str:
    return FINE_TUNER if header.algo == CLONE else header.algo
