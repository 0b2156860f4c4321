"""The platform's agent, over our learners."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import jax
import numpy as np
from annotated_types import Interval

from sparring.api.arguments import given, plain_file_errors
from sparring.api.kaiwu import records
from sparring.api.kaiwu.env import LATER_KIT
from sparring.api.kaiwu.features import STARTER, view
from sparring.api.kaiwu.learning import Learning, configure
from sparring.api.kaiwu.records import ActData, ObsData
from sparring.api.kaiwu.shelf import POOL, Shelf
from sparring.core.errors import SparringError, choose
from sparring.engine.decider import Decider
from sparring.games.realm.foreign import ROOTS
from sparring.games.realm.game import HERO
from sparring.games.realm.moves import DIRECTIONS
from sparring.nets.acting import blank_memory, greedy
from sparring.runs import tables

Width = Annotated[int, Interval(ge=1, le=100_000)]


class Agent:
    """`algo`, `seed`, `config` and `set` are as in `sparring.train`.

    `kit` is the root of the workflow's `usr_conf`, and `features` the length of its features.
    """

    def __init__(
        self,
        agent_type: str = "player",
        device: Any = None,
        logger: Any = None,
        monitor: Any = None,
        *,
        algo: str | None = None,
        kit: str = LATER_KIT,
        features: int = STARTER,
        seed: int | None = None,
        config: str | Path | None = None,
        set: tables.Overrides = (),
    ) -> None:
        self.agent_type, self.device = agent_type, device
        self.logger, self.monitor = logger, monitor
        self._later_kit = choose("kit", str(kit), ROOTS) == LATER_KIT
        resolved = configure(
            tables.checked(Width, features, "features"),
            tables.read(Path(config).expanduser()) if config else {},
            tables.nest(set),
            given(algo={"name": algo}, run={"seed": seed}),
        )
        self._learning, self._shelf = Learning(resolved), Shelf(resolved.algo, resolved.run.seed)
        self._training, self._draws = True, 0
        self._deciders: dict[bool, Decider] = {}
        self._memory: dict[int, Any] = {}
        """By the number of games that are played side by side."""

    def predict(self, list_obs_data: Sequence[Any]) -> Any:
        """An exploring `ActData` for each game. The later kits also get a model version."""
        return self._act(list_obs_data, explore=self._training)

    def exploit(self, list_obs_data: Sequence[Any]) -> Any:
        """As `predict`, but greedy."""
        return self._act(list_obs_data, explore=False)

    def learn(self, list_sample_data: Sequence[Any]) -> dict[str, float]:
        """Update once for every `algo.rollout` samples, and give the last update's metrics."""
        if not self._training:
            raise SparringError("This agent is not training: call set_training_mode(True) first.")
        self._deciders.clear()  # A round frees the arrays that they hold.
        metrics = self._learning.learn(_listed("learn", list_sample_data))
        if metrics and self.monitor is not None:
            self.monitor.put_data({os.getpid(): metrics})
        return metrics

    @plain_file_errors()
    def save_model(self, path: str | os.PathLike | None = None, id: str | int = "1") -> Path:
        """Write a policy file, by default into a new folder under `runs`, and give its path."""
        self._learning.save(file := self._shelf.place(path, id))
        self._log(f"Saved {file}")
        return file

    @plain_file_errors()
    def load_model(self, path: str | os.PathLike | None = None, id: str | int = "1") -> None:
        """Load from a folder of models, or from any run or policy file."""
        if path is None and id in POOL:
            return  # The platform would fetch its learner's weights, and this agent is the learner.
        self._learning.load(file := self._shelf.find(path, id))
        self._shelf.own.add(file.path.resolve())
        self._deciders.clear()
        self.reset()
        self._log(f"Loaded {file.path}")

    def reset(self) -> None:
        """Forget the episode so far, which matters with `net.frames` or `net.memory`."""
        self._memory.clear()

    def set_training_mode(self, mode: bool = True) -> None:
        """Out of training, `predict` is greedy and `learn` is refused."""
        self._training = bool(mode)

    def observation_process(
        self, raw_obs: Any, preprocessor: Any = None, state_env_info: Any = None
    ) -> tuple[ObsData, Any]:
        """The starter kit's features, and as `remain_info` the observation's `feature`."""
        if raw_obs.game_info.step_no == 0:
            self.reset()  # The v1 workflows never call it.
        return records.observation_process(raw_obs), raw_obs.feature

    def action_process(self, act_data: Any) -> int:
        return records.action_process(act_data)

    def _act(self, list_obs_data: Sequence[Any], explore: bool) -> Any:
        config, trainer = self._learning.config, self._learning.trainer
        observed = _listed("predict or exploit", list_obs_data)
        if not observed or not all(
            hasattr(one, key) for one in observed for key in vars(ObsData())
        ):
            raise SparringError("Give one or more ObsData, each with a feature and a legal_act.")
        fields, games = config.side.groups[0].observation, len(observed)
        views = [view(fields, one.feature, one.legal_act) for one in observed]
        if explore not in self._deciders:
            policies, self._draws = trainer.policies(), self._draws + 1
            draw = np.array([config.run.seed, self._draws], np.int32)
            self._deciders[explore] = Decider(policies if explore else greedy(policies), draw)
        self._memory[games], (chosen, _) = self._deciders[explore](
            self._memory.get(games) or blank_memory(trainer.policies(), games),
            {HERO: jax.tree.map(lambda *leaves: np.stack(leaves), *views)},
            np.ones(games, np.int32),
        )
        actions = np.asarray(chosen[HERO]).ravel().tolist()
        acts = [ActData(action % DIRECTIONS, action // DIRECTIONS) for action in actions]
        return (acts, self._learning.rounds) if self._later_kit else acts

    def _log(self, message: str) -> None:
        if self.logger is not None:
            self.logger.info(message)


def _listed(method: str, items: Any) -> Sequence[Any]:
    if not isinstance(items, Sequence):
        raise SparringError(f"{method} takes a list, not {type(items).__name__}.")
    return items
