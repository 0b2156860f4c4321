"""Builds the engine's parts from a config."""

import math

from sparring.adapters.host.batch import MAX_COPIES, HostGame
from sparring.adapters.sources import Playable, portable
from sparring.core.errors import SparringError
from sparring.engine.evaluation import Evaluator
from sparring.engine.judge import Judge
from sparring.engine.trainer import Trainer
from sparring.learners import ALGORITHMS
from sparring.nets.acting import reads_of
from sparring.runs.config import Config
from sparring.runs.players import Player, find_player, opponents
from sparring.runs.policy_file import Header
from sparring.runs.roles import Role
from sparring.runs.tables import as_table

MAX_CHUNK_BYTES = 4e9
EVALUATION_ROLLOUT = 32


def build_trainer(config: Config, against: Player | None) -> Trainer:
    game, run, learners = config.arena.game, config.run, {}
    for role in config.roles:
        learners[role.side.name] = ALGORITHMS[role.algo].make(
            game.spec, role.side, role.settings, role.net
        )
        _check_size(config, role, learners[role.side.name].rollout)
    fixed = {} if config.partners else opponents(game, config.side, against)
    return Trainer(game, learners, fixed, config.weights, run.copies, run.seed)


def build_judge(config: Config, role: Role, trainer: Trainer, against: Player | None) -> Judge:
    """A side that trains against a learner is judged against a fixed player all the same."""
    settings, arena, leads = config.eval, config.arena.changed(config.eval.game), role is config
    side, first = arena.game.spec.side(role.side.name), trainer.kept()[role.side.name]
    if side.groups != role.side.groups:
        raise SparringError("eval.game must leave the agents and their spaces as they are.")
    if leads and settings.against:
        against = find_player(settings.against)
    rivals = opponents(arena.game, side, against)
    reads, shape = reads_of(first.policies | rivals), (config.run.copies, trainer.rollout)
    if isinstance(arena.game, HostGame):
        shape = config.run.copies, EVALUATION_ROLLOUT
    elif config.run.copies >= 64 and not config.partners:
        reads |= trainer.reads  # With the trainer's shape too, its compiled program serves.
    else:
        shape = evaluation_shape(arena.game, settings.periodic_episodes)
    evaluator = Evaluator(arena.game, side, config.weights, reads, shape, settings.max_steps)
    return Judge(evaluator, rivals, settings, config.run.stop_at if leads else None, first)


def evaluation_shape(game: Playable, episodes: int) -> tuple[int, int]:
    """The copies and the rollout with which to play that many episodes."""
    return min(episodes, 16 if isinstance(game, HostGame) else 256), EVALUATION_ROLLOUT


def policy_header(config: Config, role: Role) -> Header:
    arena = config.arena
    return Header(
        game=portable(arena.name),
        game_version=arena.game.spec.version,
        options=arena.portable_options,
        rewards=role.rewards,
        side=role.side.name,
        groups=role.side.groups,
        algo=role.algo,
        settings=as_table(role.settings),
        net=as_table(role.net),
        seed=config.run.seed,
    )


def _check_size(config: Config, role: Role, rollout: int) -> None:
    copies, net = config.run.copies, role.net
    if isinstance(config.arena.game, HostGame) and copies > MAX_COPIES:
        raise SparringError(f"run.copies cannot pass {MAX_COPIES} for an outside environment.")
    floats = sum(
        group.size
        * (net.frames * sum(field.width for field in group.observation) + max(net.hidden))
        for group in role.side.groups
    )
    if (size := 4 * floats * copies * (rollout + 1)) > MAX_CHUNK_BYTES:
        raise SparringError(
            f"One round's data would take {math.ceil(size / 1e9)} GB, and the limit is "
            f"{MAX_CHUNK_BYTES / 1e9:.0f}. Lower run.copies or algo.rollout."
        )
