"""Gathers rounds into one side's line of metrics."""

import numpy as np

from sparring.core.data import Row
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.engine.episodes import Episodes
from sparring.engine.trainer import Round


class Tally:
    def __init__(self, spec: GameSpec, side: SideSpec) -> None:
        self.spec, self.side = spec, side
        self.episodes: list[Episodes] = []
        self.metrics: list[dict[str, float]] = []

    def add(self, round_: Round) -> None:
        self.episodes.append(round_.episodes[self.side.name])
        self.metrics.append(round_.metrics[self.side.name])
        self.rows = round_.rows

    def drain(self) -> dict[str, float]:
        """Means over the rounds added since the last call, and the latest observations' range."""
        if not self.metrics:
            return {}
        line = {
            f"algo/{name}": float(np.mean([m[name] for m in self.metrics]))
            for name in self.metrics[0]
        }
        episodes = Episodes.join(self.episodes)
        if len(episodes.end):
            summary = episodes.summary(self.spec, self.side)
            line |= {f"train/{name}": value for name, value in summary.items()}
        self.episodes, self.metrics = [], []
        seen = [x for group in self.side.groups for x in quantities(self.rows, group).values()]
        if seen:
            line["observation/min"] = float(min(values.min() for values in seen))
            line["observation/max"] = float(max(values.max() for values in seen))
        return line


def quantities(rows: Row, group: GroupSpec) -> dict[str, np.ndarray]:
    """By field, `[decision, ...]`: what was acted on, but for pictures and labels."""
    view = rows.views[group.name]
    names = (field.name for field in group.observation if not (field.image or field.categories))
    seen = {name: np.asarray(view.obs[name])[np.asarray(view.acts)] for name in names}
    return {name: values for name, values in seen.items() if values.size}
