"""`--from`: a run that starts from a stored policy."""

import logging

from sparring.core.errors import SparringError
from sparring.engine.trainer import Kept, Trainer
from sparring.learners import ALGORITHMS
from sparring.runs import tables
from sparring.runs.players import Trained, find_player
from sparring.runs.policy_file import Header
from sparring.runs.roles import Role, algo_of
from sparring.runs.tables import Table

log = logging.getLogger("sparring")


def find_parent(name: str) -> Trained:
    if not isinstance(parent := find_player(name), Trained):
        raise SparringError(f"--from takes a run, a snapshot or a policy file, not {name}.")
    return parent


def heritage(header: Header, wishes: Table) -> Table:
    """The settings that a run takes from its parent unless the `wishes` say otherwise."""
    akin = ALGORITHMS[algo_of(wishes, header.algo)].policy is ALGORITHMS[header.algo].policy
    return {
        "algo": {"name": header.algo},
        "net": header.net if akin else {},
        "run": {"side": header.side},
    }


def check_heir(header: Header, role: Role, parent: str) -> None:
    """Refuse a role whose networks could not hold those that `header` describes."""
    theirs, misfit = ALGORITHMS[header.algo], f"This run cannot start from {parent}"
    if ALGORITHMS[role.algo].policy is not theirs.policy:
        able = ", ".join(name for name, one in ALGORITHMS.items() if one.policy is theirs.policy)
        raise SparringError(f"{misfit} with {role.algo}. These can: {able}.")
    net = tables.build(theirs.net, header.net, "net")
    for key, value in vars(role.net).items():
        if value != getattr(net, key):
            raise SparringError(f"{misfit}, whose net.{key} is {getattr(net, key)}, not {value}.")
    spaces = [[(g.observation, g.action) for g in one.groups] for one in (header, role.side)]
    if spaces[0] != spaces[1]:
        raise SparringError(f"{misfit}, whose observations or actions differ from this game's.")


def inherit(trainer: Trainer, roles: tuple[Role, ...], parent: Trained) -> None:
    """The leading side takes the parent's policies, and so does any other side that it played."""
    played = [file.header.side for file in parent.files]
    for role in (roles[0], *(role for role in roles[1:] if role.side.name in played)):
        side, file = role.side, parent.file(role.side.name)
        policies, critic = file.seat(trainer.spec, side), trainer.kept()[side.name].critic
        check_heir(file.header, role, parent.name)
        try:
            critic = file.fill_critic(critic)
        except SparringError:
            log.warning("The critics of %s do not fit this run, so they start afresh.", file.path)
        trainer.inherit(side.name, Kept(policies, critic))
