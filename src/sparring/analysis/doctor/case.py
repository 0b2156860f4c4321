"""What a run folder says of one learning side. Whatever cannot be read is noted and left out."""

import functools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.analysis.doctor.finding import SERIOUS, WARNING, rounded
from sparring.analysis.doctor.trend import Trend
from sparring.analysis.history import History
from sparring.analysis.salvage import salvage
from sparring.core.errors import SparringError
from sparring.runs import presets
from sparring.runs.config import LEARNER, SELF
from sparring.runs.folder import Folder
from sparring.runs.policy_file import PolicyFile
from sparring.runs.tables import Table, flat

SOLVED = 0.9
USUAL_RATE = 1e-3


@dataclass(frozen=True)
class Case:
    history: History
    config: Table
    side: str | None
    """Its name, if several sides learn."""
    prefix: str
    """Of its metrics."""
    policy: PolicyFile | None
    """The best, or else the latest that can be read."""

    def trend(self, name: str) -> Trend:
        steps, values = self.history.series(self.prefix + name)
        if name.startswith("train/") and len(values):
            # The first episodes to finish are the shortest, so they count as one line with the rest
            # of their wave.
            counts = [
                line.get("episodes", 0) for line in self.history.lines if self.prefix + name in line
            ]
            wave = min(int(np.sum(np.array(counts) < self.number("run.copies"))), len(counts) - 1)
            weights = np.diff(counts[: wave + 1], prepend=0).clip(1)
            values[wave] = np.average(values[: wave + 1], weights=weights)
            steps, values = steps[wave:], values[wave:]
        return Trend(steps, values)

    def family(self, stem: str) -> dict[str, Trend]:
        """The metrics under `stem`, such as `train/reward/`, by the rest of their names."""
        whole = self.prefix + stem
        names = (name.removeprefix(whole) for name in self.history.names if name.startswith(whole))
        return {name: self.trend(stem + name) for name in names}

    def setting(self, key: str, default: Any = None) -> Any:
        """The side's own, or else the run's."""
        own = f"side.{self.side}.{key}"
        return self._flat.get(own, self._flat.get(key, default))

    def table(self, name: str) -> Table:
        keys = (key.removeprefix(f"side.{self.side}.") for key in self._flat)
        return {key: self.setting(key) for key in keys if key.startswith(f"{name}.")}

    def number(self, key: str) -> float:
        value = self.setting(key)
        return value if isinstance(value, int | float) and math.isfinite(value) else math.nan

    def changes(self, wishes: Table) -> Table:
        """Those of the wishes that are settings of this run and differ, as `--set` names them."""
        changes = {}
        for key, value in wishes.items():
            if self.setting(key, value) != value and value == value:
                own = self.side and key.startswith(("algo.", "net.", "reward."))
                name = f"side.{self.side}.{key}" if own else key
                changes[name] = value
        return changes

    @property
    def gentler(self) -> Table:
        rate = rounded(self.number("algo.learning_rate") / 3)
        return {"algo.learning_rate": min(rate, USUAL_RATE)}

    @property
    def bolder(self) -> Table:
        """More exploration, in the words of every algorithm."""
        return {
            "algo.entropy": max(rounded(3 * self.number("algo.entropy")), 0.01),
            "algo.explore_start": max(self.number("algo.explore_start"), 1.0),
            "algo.explore_end": max(self.number("algo.explore_end"), 0.05),
            "algo.explore_fraction": max(self.number("algo.explore_fraction"), 0.6),
            "algo.explore_steps": 0,
        }

    def total(self, name: str) -> float:
        """The `steps` or `episodes` so far."""
        return max((line.get(name, 0) for line in self.history.lines), default=0)

    @property
    def usual_steps(self) -> int:
        """The budget that the run's preset gives this game and algorithm."""
        names = (str(self.setting(key)) for key in ("run.preset", "game.name", "algo.name"))
        return presets.settings(*names).get("run", {}).get("steps", 0)

    @property
    def hurried(self) -> bool:
        return self.total("steps") < self.usual_steps / 4

    @property
    def cloned(self) -> bool:
        """Then its training episodes are someone else's."""
        return self.setting("run.dataset") is not None

    @property
    def steady(self) -> bool:
        """Whether training scores measure the learner alone, since its opponent stays the same."""
        return not self.cloned and str(self.setting("run.against")).lower() not in (LEARNER, SELF)

    @functools.cached_property
    def scored(self) -> bool:
        """Whether the score is a measure of the game's own, and not the return."""
        score, facts = self.trend("eval/score").values, self.family("eval/fact/").values()
        return any(np.array_equal(score, fact.values) for fact in facts)

    @property
    def rate(self) -> bool:
        scores = np.append(self.trend("train/score").values, self.trend("eval/score").values)
        return self.scored and bool(((scores >= 0) & (scores <= 1)).all())

    @property
    def solved(self) -> bool:
        return self.rate and self.trend("eval/score").late >= SOLVED

    @functools.cached_property
    def improved(self) -> bool:
        """Whether it learned something. One that began trained has only to keep its level."""
        score = self.trend("train/score" if self.steady else "eval/score")
        kept = self.setting("run.start_from") and score.late >= score.early - score.margin
        return bool(score.rose or self.solved or (kept and score.late != 0))

    @property
    def harm(self) -> str:
        """The severity of a symptom that a run can live with."""
        return WARNING if self.improved else SERIOUS

    @functools.cached_property
    def _flat(self) -> Table:
        return flat(self.config)


def read_cases(folder: Folder) -> tuple[list[Case], list[str]]:
    """A case for each learning side, the leading one first, and what is missing."""
    history, missing = History.read(folder), []
    if not history.lines:
        missing.append("There are no metrics.")
    elif "test/score" not in history.lines[-1]:
        missing.append("The run is unfinished, so it has no final test.")
    if history.damaged:
        missing.append(f"Lines of metrics.jsonl that cannot be read: {history.damaged:,}.")
    policy, partners = _read_policy(folder, folder.code(), missing), folder.partners()
    try:
        config = folder.read_config()
    except SparringError as error:
        missing.append(str(error) if folder.config.exists() else "There is no config.toml.")
        config = _remembered(policy)
    lead = flat(config).get("run.side") if partners else None
    cases = [Case(history, config, lead, "", policy)]
    for home in partners:
        name, policy = home.path.name, _read_policy(home, folder.code(), missing)
        # A partner's tables are whole, and the leading side's algorithm may be another.
        shared = {key: table for key, table in config.items() if key not in ("algo", "net")}
        cases.append(Case(history, shared, name, f"{name}/", policy))
    return cases, missing


def _read_policy(home: Folder, code: list[Path], missing: list[str]) -> PolicyFile | None:
    policy, faults = salvage(home, code)
    missing += faults
    if policy is None:
        missing.append(f"{home.path} holds no policy that can be read, so no episodes were played.")
    elif policy.path != home.best:
        missing.append(f"{policy.path.name} stands in for {home.best}.")
    return policy


def _remembered(policy: PolicyFile | None) -> Table:
    """As much of a lost config as a policy file keeps."""
    if policy is None:
        return {}
    header = policy.header
    own = {"algo": header.settings, "net": header.net, "reward": header.rewards}
    return own | {"run": {"side": header.side}}
