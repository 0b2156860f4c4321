"""Builds the engine's parts from a config."""

import math

import numpy as np

from sparring.adapters.host.batch import MAX_COPIES, HostGame
from sparring.adapters.sources import Playable
from sparring.core.data import Reads
from sparring.core.errors import SparringError
from sparring.core.protocols import Learner, Policy
from sparring.core.rows import Weights
from sparring.core.user_code import portable
from sparring.engine.collect import open_collector
from sparring.engine.evaluation import Evaluator
from sparring.engine.hooks import Shaping
from sparring.engine.judge import Judge
from sparring.engine.lessons import Lessons, Library
from sparring.engine.pool import Pool
from sparring.engine.trainer import Trainer
from sparring.learners import CLONE, find_algorithm
from sparring.learners.clone import HELD_OUT_COPIES
from sparring.nets.acting import TEACHER, greedy, reads_of
from sparring.runs import samplers
from sparring.runs.config import SELF, Config
from sparring.runs.datasets.sources import Dataset
from sparring.runs.players import Player, find_player, opponents
from sparring.runs.policy_file import Header
from sparring.runs.roles import Role
from sparring.runs.tables import as_table

MAX_CHUNK_BYTES = 4e9
EVALUATION_ROLLOUT = 32


def build_trainer(config: Config, against: Player | None) -> Trainer:
    game, run, learners = config.arena.game, config.run, {}
    for role in config.roles:
        learners[role.side.name] = find_algorithm(role.algo).make(
            game.spec, role.side, role.settings, role.net
        )
        if getattr(role.settings, "anchor", 0) and not run.start_from:
            raise SparringError(
                "algo.anchor pulls toward the policy that --from names, so it needs one."
            )
        _check_size(config, role, learners[role.side.name].rollout)
    fixed = opponents(game, config.side, against) if run.opposition == "fixed" else {}
    if run.opposition == SELF:
        fixed = _pools(config, learners[config.side.name])
    if config.algo == CLONE or run.dataset or run.teacher:
        return _cloning_trainer(config, learners, fixed)
    source = samplers.source(config) if run.samplers else open_collector
    shaping = Shaping(run.shaping, config.side) if run.shaping else None
    return Trainer(game, learners, fixed, config.weights, run.copies, run.seed, source, shaping)


def _pools(config: Config, learner: Learner) -> dict[str, Policy]:
    """For every other side, a pool that starts as copies of the learner's first policy."""
    run, own = config.run, config.side
    first = learner.policy(learner.init(np.random.default_rng(run.seed), run.copies))
    return {
        theirs.name: Pool.of(first[ours.name], ours.name, min(run.pool, run.copies))
        for side in config.arena.game.spec.sides
        if side != own
        for ours, theirs in zip(own.groups, side.groups, strict=True)
    }


def _cloning_trainer(
    config: Config, learners: dict[str, Learner], fixed: dict[str, Policy]
) -> Trainer:
    """`run.copies` read the dataset, and with a teacher as many again play the game."""
    game, side, run = config.arena.game, config.side, config.run
    if config.algo != CLONE or run.dataset is None or run.opposition != "fixed":
        raise SparringError(
            "A dataset and the algorithm clone go together, against a fixed player: "
            "use `sparring clone DATASET`."
        )
    if run.shaping:
        raise SparringError("run.shaping has no effect on a clone, which sees no rewards.")
    if run.teacher:
        seated = greedy(find_player(run.teacher).seat(game, side))
        fixed = fixed | {group + TEACHER: policy for group, policy in seated.items()}
    library = Library(Dataset(run.dataset).shards(game, side))

    def open_lessons(
        game: Playable, weights: Weights, reads: Reads, copies: int, rollout: int
    ) -> Lessons:
        live = open_collector(game, weights, reads, run.copies, rollout) if run.teacher else None
        return Lessons(library, live, game.spec, reads, copies, rollout)

    copies = HELD_OUT_COPIES + run.copies * (2 if run.teacher else 1)
    return Trainer(game, learners, fixed, config.weights, copies, run.seed, open_lessons)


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
    elif config.run.copies >= 64 and config.run.opposition == "fixed" and not config.run.dataset:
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
