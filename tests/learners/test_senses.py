import jax
import numpy as np

from sparring.core.spaces import Field
from sparring.nets.memory import Clock, unroll
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings


def test_frames_start_anew_with_each_episode_and_skip_waiting_rows():
    senses = Senses((Field((1,)),), 1, NetSettings(frames=3, normalise=False))
    obs = {"observation": np.arange(1.0, 8, dtype="f").reshape(7, 1, 1, 1)}
    first, acts = np.isin(range(7), [0, 5]), np.arange(7) != 2
    clock = Clock(first[:, None], acts[:, None, None])
    _, x = jax.jit(lambda: unroll(senses, senses.memory(1), obs, clock))()
    expected = [[1, 1, 1], [1, 1, 2], [1, 2, 4], [2, 4, 5], [6, 6, 6], [6, 6, 7]]
    assert x[acts, 0, 0].tolist() == expected


def test_labels_are_one_hot_and_only_quantities_are_normalised():
    fields = Field((2,), "int32", ("label",), (3, 2), (-1, 5)), Field((), path=("size",))
    senses, acts = Senses(fields, 2, NetSettings()), np.ones((1, 2), bool)
    obs = {"label": np.int32([[[-1, 6], [1, 6]]]), "size": np.float32([[990, 1010]])}
    _, x = senses.adapt(obs, acts)(None, obs, acts)
    assert x.tolist() == [[[1, 0, 0, 0, 1, -1, 1, 0], [0, 0, 1, 0, 1, 1, 0, 1]]]
