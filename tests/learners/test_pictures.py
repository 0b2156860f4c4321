import jax
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring.adapters.host.spaces import fields
from sparring.core.spaces import Field
from sparring.nets import convolution
from sparring.nets.acting import greedy
from sparring.nets.convolution import Scene, Sight
from sparring.nets.memory import Clock, unroll
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings

RNG = np.random.default_rng(0)


def spot(right):
    """A dark picture with a bright square somewhere in its left or right half."""
    picture = np.zeros((16, 16, 1), np.uint8)
    y, x = RNG.integers(14), RNG.integers(6) + 8 * right
    picture[y : y + 3, x : x + 3] = 255
    return picture


class Spot(envs.Echo):
    """Pays for naming the half with the square, which shows only on the first step."""

    observation_space = Box(0, 255, (1, 16, 16), np.uint8)

    def observe(self):
        return spot(self.bit).transpose(2, 0, 1) * (self.time == 0)


class Gallery(envs.Team):
    def observation_space(self, agent):
        return Dict(picture=Box(0, 255, (16, 16, 1), np.uint8), size=Box(0, 1, (1,)))

    def observe(self, agents):
        return {agent: {"picture": spot(0), "size": np.ones(1, "f")} for agent in agents}

    def state(self):
        raise NotImplementedError


@pytest.mark.parametrize(
    ("layers", "padding", "sets"),
    [(((3, 8, 4), (4, 2, 1)), (3, 0), None), (((3, 3, 2), (2, 2, 4)), (0, 1), 2)],
)
def test_values_and_gradients_are_those_of_lax(layers, padding, sets, monkeypatch):
    monkeypatch.setattr(convolution, "BLOCK", 8000)
    sight = Sight(RNG, ((17, 20, 2),), NetSettings(convolutions=layers), sets)
    sight = jax.tree.map(lambda leaf: RNG.normal(0, 0.3, leaf.shape).astype("f"), sight)
    pictures = RNG.integers(256, size=(35, 2, 17, 20, 2), dtype=np.uint8)

    def ours(sight):
        return sight(Scene(None, (pictures,)))

    def theirs(sight):
        def one(agent):
            x = pictures[:, agent] / np.float32(255)
            for layer in sight.stacks[0]:
                kernel, bias = layer.kernel, layer.bias
                kernel, bias = (kernel[agent], bias[agent]) if sets else (kernel, bias)
                pads = [(0, (len(kernel) - side) % layer.stride) for side in x.shape[1:3]]
                assert layer is not sight.stacks[0][0] or (pads[0][1], pads[1][1]) == padding
                x = jax.lax.conv_general_dilated(
                    x, kernel, (layer.stride,) * 2, pads, dimension_numbers=("NHWC", "HWIO", "NHWC")
                )
                x = jax.nn.relu(x + bias)
            return x.reshape(35, -1)

        return jax.numpy.stack([one(0), one(1)], 1)

    def both(encode):
        return jax.jit(lambda s: (encode(s), jax.grad(lambda s: (encode(s) ** 2).mean())(s)))(sight)

    found, expected = both(ours), both(theirs)
    assert found[0].shape == (35, 2, sight.width) and np.any(found[0])
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 1e-3, 1e-4), found, expected)


def test_the_default_layers_follow_the_size_of_the_picture():
    widths = [Sight(RNG, ((side, side, 4),), NetSettings(), None).width for side in (84, 16, 2)]
    assert widths == [7 * 7 * 64, 3 * 3 * 32, 32]
    with pytest.raises(sparring.SparringError, match="longer strides"):
        Sight(RNG, ((210, 160, 3),), NetSettings(convolutions=((64, 1, 1),)), None)


@pytest.mark.parametrize("first", [False, True])
def test_frames_become_channels_and_stay_bytes(first):
    video = RNG.integers(256, size=(3, 4, 5, 2), dtype=np.uint8)
    given = video.transpose(0, 3, 1, 2) if first else video
    field = Field(given.shape[1:], "uint8", image=True, channels_first=first)
    senses = Senses((field,), 1, NetSettings(frames=2))
    clock = Clock(np.array([[True], [False], [True]]), np.ones((3, 1, 1), bool))
    obs = {"observation": given[:, None, None]}
    _, scene = jax.jit(lambda: unroll(senses, senses.memory(1), obs, clock))()
    assert (senses.width, senses.pictures, senses.moments) == (0, ((4, 5, 4),), None)
    expected = np.concatenate([video[[0, 0, 2]], video], -1)
    np.testing.assert_array_equal(scene.pictures[0][:, 0, 0], expected, strict=True)


@pytest.mark.parametrize(
    ("space", "image", "first"),
    [
        (Box(0, 255, (210, 160, 3), np.uint8), True, False),
        (Box(0, 255, (4, 84, 84), np.uint8), True, True),
        (Box(0, 255, (7, 7, 3), np.uint8), False, False),
        (Box(0, 1, (19, 19, 3), np.uint8), False, False),
        (Box(0, 255, (32, 3, 32), np.uint8), False, False),
        (Box(0, 255, (32, 32, 32), np.uint8), False, False),
        (Box(0, 255, (84, 84, 3)), True, False),
        (Box(-1, 1, (84, 84, 3)), False, False),
    ],
)
def test_only_clear_pictures_are_image_fields(space, image, first):
    (field,) = fields(space)
    assert (field.image, field.channels_first, field.shape) == (image, first, space.shape)


@pytest.mark.parametrize(
    ("algo", "memory"),
    [
        ("ppo", {"net__memory": "gru", "algo__shared_trunk": True, "algo__minibatch": 64}),
        ("dqn", {"net__frames": 2, "net__last_action": True}),
    ],
)
def test_a_pixel_game_is_learned(algo, memory):
    settings = {"algo__learning_rate": 3e-3, "net__convolutions": [[8, 4, 4]], **memory}
    trainer = runs.trainer(lambda: Spot(length=2), algo, LEARNERS[algo].table(**settings))
    for number in range(50):
        trainer.round(number, number / 50, lambda: None)
    agent, named = sparring.Agent(greedy(trainer.policies()), trainer.side.groups, 0), []
    for right in [0, 1] * 10:
        agent.reset()
        agent.predict(spot(right).transpose(2, 0, 1))
        named.append(agent.predict(np.zeros((1, 16, 16), np.uint8)))
    assert named == [0, 1] * 10


@pytest.mark.parametrize(
    ("algo", "shape", "dtype", "top", "words"),
    [
        ("ppo", (16, 20, 3), np.uint8, 255, "3 channels last, bytes"),
        ("ppo", (3, 16, 20), np.float32, 255, "3 channels first, floats"),
        ("dqn", (16, 20), np.uint8, 255, "grey, bytes"),
        ("td3", (16, 20, 1), np.float32, 1, "grey, floats"),
    ],
)
def test_the_bright_half_is_learned_in_every_layout(algo, shape, dtype, top, words):
    def picture(right):
        bright = (np.indices(shape)[shape.index(20)] >= 10) == right
        return (top * (0.5 * bright + 0.5 * RNG.random(shape))).astype(dtype)

    class Halves(envs.Echo):
        observation_space = Box(0, top, shape, dtype)

        def observe(self):
            return picture(self.bit)

    table = LEARNERS[algo].table(algo__learning_rate=3e-3, net__convolutions=[[4, 4, 4]])
    trainer = runs.trainer(lambda: Halves(length=1), algo, table)
    for number in range(30):
        trainer.round(number, number / 30, lambda: None)
    agent = sparring.Agent(greedy(trainer.policies()), trainer.side.groups, 0)
    assert [agent.predict(picture(right)) for right in [0, 1] * 10] == [0, 1] * 10
    recipe = trainer.learners["agents"].net.recipe_for(trainer.side.groups[0].observation)
    assert recipe == f"CNN 4@4x4/4 on a picture (16 x 20, {words}), MLP 16"


@pytest.mark.parametrize(("dtype", "scale"), [("uint8", 1), ("float32", 1 / 255)])
def test_normalising_leaves_only_what_moves(dtype, scale):
    video = np.tile(RNG.integers(150, size=(1, 1, 3, 4)), (4, 1, 1, 1)).astype(dtype)
    video[0, 0, 1, 2] += 102
    field = Field((3, 4), dtype, image=True, scale=scale)
    obs, acts = {"observation": video}, np.ones((4, 1), bool)
    senses = Senses((field,), 1, NetSettings(normalise_pictures=True))
    (seen,) = jax.jit(lambda: senses.adapt(obs, acts)(None, obs, acts))()[1].pictures
    expected = np.zeros((4, 1, 3, 4, 1))
    expected[:, 0, 1, 2, 0] = np.array([0.3, -0.1, -0.1, -0.1]) / np.sqrt(0.03 / 12 + 0.01**2)
    np.testing.assert_allclose(seen, expected, atol=1e-4)


@pytest.mark.parametrize(("algo", "frames"), [("mappo", 2), ("qmix", 1)])
def test_central_networks_have_convolutions_of_their_own(algo, frames):
    more = {"net__convolutions": [[2, 8, 8]], "net__shared": False, "net__memory": "none"}
    trainer = runs.trainer(lambda: Gallery(agents=2), algo, LEARNERS[algo].table(**more))

    def kernels():
        leaves = jax.tree.leaves_with_path(trainer.learning)
        return {str(path): np.array(leaf) for path, leaf in leaves if "kernel" in str(path)}

    before = kernels()
    assert {k.shape for k in before.values()} == {(2, 8, 8, frames, 2), (8, 8, 2 * frames, 2)}
    if algo == "qmix":  # A mixer's are apart from any trunk, so they could be left untrained.
        trainer.round(0, 0.0, lambda: None)
        assert all((kernel != before[name]).any() for name, kernel in kernels().items())
