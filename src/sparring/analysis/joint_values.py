"""What a team has learned of a matrix game, to set beside its payoffs."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from sparring.core.data import Reads
from sparring.games import play
from sparring.games.matrix.game import TEAM, Matrix
from sparring.learners.q.learner import Mixing
from sparring.maths.trees import take
from sparring.nets.chooser import Chooser
from sparring.nets.mixers import Choice, taken


def joint_values(game: Matrix, chooser: Chooser, mixing: Mixing | None) -> list[dict[str, Any]]:
    """For each stage: the payoffs, the team's value of each joint action, and each agent's values.

    Without a mixer every agent estimates the whole return, so the team's value is their mean.
    """
    learned, own = jax.tree.map(np.asarray, _values(game, chooser, mixing))
    return [
        {
            "stage": name,
            "payoffs": np.asarray(game.payoffs)[stage].tolist(),
            "learned": learned[stage].reshape(game.counts).tolist(),
            "agents": [
                q[:count].tolist() for q, count in zip(own[stage], game.counts, strict=True)
            ],
        }
        for stage, name in enumerate(game.stages)
    ]


@jax.jit
def _values(game: Matrix, chooser: Chooser, mixing: Mixing | None) -> tuple[list, list]:
    joint = np.indices(game.counts).reshape(len(game.counts), -1).T
    own: list[jax.Array] = []
    learned, start = [], chooser.memory(1)
    for stage in range(len(game.stages)):
        episode = play.Episode(jnp.int32(stage), jnp.int32(0), jnp.int32(0))
        row = take(play.describe(game, episode, None, Reads(frozenset([TEAM]), True)), None)
        view, memory = row.views[TEAM], start
        if stage:  # As if reached by the action that leads here, with the others playing greedily.
            action = jnp.argmax(own[0], -1).at[0].set(game.leads.index(stage))
            memory = chooser.note(start, action[None], view.acts)
        memory, features = chooser.think(memory, view)
        start = start if stage else memory
        q, state = chooser.net.head(features), mixing.state(row) if mixing else None
        one = Choice(q, view.acts, view.mask, view.acts, features)
        every, state = take((one, state), np.zeros(len(joint), int))
        team = [every._replace(action=jnp.asarray(joint))]
        learned.append(mixing.mixer(team, state) if mixing else taken(team).mean(-1))
        own.append(q[0])
    return learned, own
