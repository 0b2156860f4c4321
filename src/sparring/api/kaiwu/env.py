"""The platform's environment, over the compiled game."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from sparring.adapters.exported.match import Match
from sparring.api.kaiwu.features import played
from sparring.api.kaiwu.report import Report
from sparring.core.errors import SparringError, choose
from sparring.core.ranges import Seed
from sparring.core.seeds import Purpose, episode_seeds
from sparring.games.realm.foreign import ROOTS, adopt
from sparring.games.realm.game import HERO, WHOLE
from sparring.runs import tables
from sparring.runs.arena import open_arena
from sparring.runs.tables import Table

LATER_KIT = "env_conf"


class Env:
    """Keywords are `game.*` settings, such as `map` and `sites`. A `usr_conf` wins over them."""

    def __init__(self, *, seed: int = 0, **options: Any) -> None:
        self._seed, self._episodes = tables.checked(Seed, seed, "seed"), 0
        if "observation" in options:
            raise SparringError("Env gives the platform's observation, so it takes no other.")
        paths = {key: os.fspath(path) for key, path in options.items() if isinstance(path, Path)}
        # A workflow makes its own rewards, so the table of tours for ours would be wasted.
        self._options = options | paths | {"observation": "kaiwu", "progress": "line"}
        self._open = functools.lru_cache(8)(self._new_match)
        self._running: tuple[Match, Report] | None = None
        self._later_kit = True

    def reset(self, usr_conf: Mapping[str, Any] | None = None) -> Any:
        """`obs, state` for a config under `env_conf`, or for none. `obs` for one under `diy`."""
        self._running = None
        root, options = _understood({} if usr_conf is None else usr_conf)
        match = self._open(tuple((key, _hashable(value)) for key, value in options.items()))
        (seed,) = episode_seeds(Purpose.TRAINING, self._seed, np.array([self._episodes]))
        match.reset(int(seed), np.random.default_rng(seed))
        self._episodes, self._later_kit = self._episodes + 1, root == LATER_KIT
        report = Report(*_position(match))
        self._running = match, report
        obs, state = self._present(report)
        return (obs, state) if self._later_kit else obs

    def step(self, act: Any) -> tuple[int, Any, Any, bool, bool, Any]:
        """`frame_no, obs, score, terminated, truncated`, and `state` or `env_info`."""
        if self._running is None:
            raise SparringError("Call reset before step: no episode is running.")
        match, report = self._running
        match.step({HERO: [played(act, report.view.mask)]})
        report.advance(*_position(match)[1:])
        end, (obs, state) = match.info().get("end"), self._present(report)
        return report.frame_no, obs, report.score(), end == "goal", end == "timeout", state

    def _present(self, report: Report) -> tuple[Any, Any]:
        env_info = report.env_info(self._later_kit)
        return report.observation(env_info), SimpleNamespace() if self._later_kit else env_info

    def _new_match(self, wishes: tuple[tuple[str, Any], ...]) -> Match:
        arena: Any = open_arena(WHOLE, self._options | dict(wishes), {})
        return Match(arena.game, {}, arena.weights)


def read_usr_conf(path: str | Path, logger: Any = None) -> Table:
    """A `train_env_conf.toml`, as `Env.reset` takes it."""
    usr_conf = tables.read(Path(path).expanduser())
    _understood(usr_conf)
    return usr_conf


def _understood(usr_conf: Any) -> tuple[str, Table]:
    """The root of a config, and its settings as the game's."""
    if not isinstance(usr_conf, Mapping) or len(usr_conf) > 1:
        raise SparringError(f"usr_conf must be a dict with one key, {' or '.join(ROOTS)}.")
    root = choose("root of usr_conf", str(next(iter(usr_conf), LATER_KIT)), ROOTS)
    return root, adopt({root: next(iter(usr_conf.values()), {})}).get("game", {})


def _hashable(value: Any) -> Any:
    """Players draw their sites with NumPy. What is no setting is left for the game to name."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | set | range):
        return tuple(map(_hashable, value))
    return value if isinstance(value, int | float | None) else str(value)


def _position(match: Match) -> tuple[Any, Any, Any]:
    assert match.carry is not None
    return match.game, match.carry[0].world, match.row
