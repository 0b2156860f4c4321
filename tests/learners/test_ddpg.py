import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.spaces import Box
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring.core.actions import Continuous
from sparring.core.data import View
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.learners.ddpg import DDPGSettings, losses
from sparring.learners.ddpg.critic import Context, Critic
from sparring.learners.ddpg.experience import encoded
from sparring.learners.targets import Presence
from sparring.maths.distributions import masked
from sparring.maths.keys import derive
from sparring.maths.trees import replaced, take
from sparring.nets.driver import Driver
from sparring.nets.memory import Clock
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings

STICK = Continuous((-1.0, -1.0), (1.0, 1.0), (2,))
OURS = GroupSpec("ours", ("a", "b", "c"), (Field((4,)),), STICK)
THEIRS = GroupSpec("foes", ("d",), (Field((4,)),), STICK)
SPEC = GameSpec("", 0, (SideSpec("1", (OURS,), ()), SideSpec("2", (THEIRS,), ())), (), ())
TD3 = LEARNERS["td3"]


def table(shared):
    """An actor, a central critic and a batch of five steps for them."""
    rng, net = np.random.default_rng(0), NetSettings((8, 8), shared=shared, agent_id=False)
    driver = Driver(rng, OURS, net)
    critic = Critic(rng, SPEC, OURS, driver.senses, Senses((Field((6,)),), 1, net), net)
    x, ours, theirs, overview = (
        rng.uniform(-1, 1, (2, 5, *shape)).astype("f") for shape in [(3, 4), (3, 2), (1, 2), (1, 6)]
    )
    acts = np.ones((2, 5, 3), bool)
    presence = Presence(acts, acts, ~acts, ~acts[..., :1])
    part = losses.Part(x, None, Clock(None, acts), None, presence, ours, None)
    context = take(Context(overview, {"ours": ours, "foes": theirs}), np.s_[:1])
    return driver.net, critic, part, context


def test_the_critic_loss_by_hand():
    """The second sequence truly ends. The first bootstraps from the smaller target value, 4."""
    alive = np.array([[[True], [True]], [[True], [False]]])
    presence = Presence(alive, alive, np.zeros_like(alive), ~alive)
    later = [np.float32([[[6], [9]]]), np.float32([[[4], [9]]])]
    reward, settings = np.float32([[[1], [2]]]), DDPGSettings(gamma=0.5)
    goal, counts = losses.goals(presence, reward, later, settings, shared_reward=False)
    assert goal.ravel().tolist() == [3, 2]
    twins = [lambda *_: np.float32([[[1], [2]]]), lambda *_: np.float32([[[3], [6]]])]
    total, metrics = losses.critic_loss(twins, None, None, None, goal, counts)
    assert (total, metrics.tolist()) == (4 / 2 + 16 / 2, [2, 1.5])


@pytest.mark.parametrize("shared", [True, False])
def test_each_agent_is_valued_as_if_it_alone_had_changed_its_action(shared):
    _, critic, part, context = table(shared)
    new = np.float32(np.random.default_rng(1).uniform(-1, 1, (1, 5, 3, 2)))
    together = critic(part.x[:1], new, context)
    for agent in range(3):
        alone = context.actions["ours"].copy()
        alone[..., agent, :] = new[..., agent, :]
        changed = Context(context.overview, context.actions | {"ours": alone})
        expected = critic(part.x[:1], alone, changed)[..., agent]
        np.testing.assert_allclose(together[..., agent], expected, atol=1e-6)
    for group in ("ours", "foes"):
        moved = Context(context.overview, context.actions | {group: -context.actions[group]})
        assert np.abs(critic(part.x[:1], new, moved) - together).min() > 1e-6


def test_an_actors_gradient_flows_through_its_own_action_only():
    net, critic, part, context = table(shared=False)
    only_b = part.presence._replace(acts=part.presence.acts & (np.arange(3) == 1))
    settings = DDPGSettings(output_penalty=0.0)
    gradient = jax.grad(losses.actor_loss)(
        net, critic, part._replace(presence=only_b), context, settings, None
    )
    assert all(not leaf[::2].any() and leaf[1].any() for leaf in jax.tree.leaves(gradient))

    def by_the_textbook(net):
        own = jnp.tanh(net.output(net.trunk.embed(part.x[:1])))[..., 1, :]
        joint = jnp.asarray(context.actions["ours"]).at[..., 1, :].set(own)
        played = Context(context.overview, context.actions | {"ours": joint})
        return -critic(part.x[:1], joint, played)[..., 1].mean()

    close = functools.partial(np.testing.assert_allclose, atol=1e-6)
    jax.tree.map(close, gradient, jax.grad(by_the_textbook)(net))


def test_gumbel_softmax_draws_legal_actions_by_their_probability():
    logits = masked(np.log(np.float32([[1, 3, 50]] * 4000)), np.array([True, True, False]))
    sample = functools.partial(losses.gumbel_softmax, temperature=1.0, key=derive(0))
    np.testing.assert_allclose(sample(logits).mean(0), [0.25, 0.75, 0], atol=0.02)
    np.testing.assert_allclose(sample(logits).max(-1), 1, atol=1e-6)
    slope = jax.grad(lambda logits: sample(logits)[:, 0].sum())(logits).sum(0)
    assert (slope[0] > 0, slope[1] < 0, slope[2]) == (True, True, 0)


@pytest.mark.parametrize(
    ("noise", "deviation", "most"),
    [([0, 0.1, 2], 0.1, 0.5), ([0, 9, 0.2], 0.2, 0.2), ([1, 0, 0], 3**-0.5, 1), ([0, 0, 0], 0, 0)],
)
def test_noise_is_a_share_of_the_action_range(noise, deviation, most):
    lopsided = Continuous((2.0, -0.01), (10.0, 0.0), (2,))
    group = dataclasses.replace(THEIRS, action=lopsided)
    driver = Driver(np.random.default_rng(0), group, NetSettings()).exploring(np.float32(noise))
    view = View({"observation": np.zeros((4000, 1, 4))}, None, *np.ones((2, 4000, 1), bool))
    actions = np.array(lopsided.to_env(np.asarray(driver(driver.memory(1), view, derive(0))[0])))
    shares = (actions - [6, -0.005]) / [4, 0.005]
    np.testing.assert_allclose(shares.std(0), deviation, atol=0.01)
    assert np.abs(shares).max() <= most + 1e-4


def test_a_critic_takes_any_players_actions():
    steering, alive = np.float32([[3, -0.5], [1, 1]]), np.array([True, False])
    assert encoded(steering, 3, alive).tolist() == [[1, -0.5, 0], [0, 0, 0]]
    assert encoded(np.int32([2, 1]), 3, alive).tolist() == [[0, 0, 1], [0, 0, 0]]


def test_actors_and_targets_wait_for_the_delay():
    settings = TD3.table(algo__updates=1, algo__delay=2, algo__tau=0.25)
    trainer = runs.trainer(envs.Target, "td3", settings)

    def weights():
        state = trainer.learning["agents"]
        nets = state.drivers["agent"].net, state.critics.groups["agent"][1]
        return [np.array(net.output.bias) for net in (*nets, state.targets["agent"].actor)]

    actor, critic, target = weights()
    trainer.round(0, 0.0, bool)
    assert [(a == b).all() for a, b in zip(weights(), (actor, critic, target), strict=True)] == [
        1,
        0,
        1,
    ]
    trainer.round(1, 0.0, bool)
    assert (weights()[0] != actor).any()
    np.testing.assert_allclose(weights()[2], 0.75 * target + 0.25 * weights()[0], atol=1e-7)


def test_a_central_critic_looks_ahead_with_the_other_sides_target_actor():
    settings = LEARNERS["maddpg"].table(run__against="learner", net__frames=1, algo__updates=1)
    trainer = runs.trainer("pursuit", "maddpg", settings)
    chunk, learner, state = (
        runs.chunk(trainer),
        *(x["pursuers"] for x in (trainer.learners, trainer.learning)),
    )
    rival = trainer.learners["evaders"].lagged(trainer.learning["evaders"])["evaders"]
    output = replaced(rival.net.output, bias=rival.net.output.bias + 1)
    loss = jax.jit(lambda one: learner.update(state, chunk, 0.0, derive(0), {"evaders": one})[1])
    shifted = replaced(rival, net=replaced(rival.net, output=output))
    assert loss(rival)["td_loss"] != loss(shifted)["td_loss"]


def test_it_finds_the_optimum_in_lopsided_bounds():
    agent = sparring.load(TD3.train(envs.Target, 6000))
    assert agent.predict([1, 1]) == pytest.approx([3, -0.008], rel=0.1)


def test_memory_solves_what_needs_it():
    game = functools.partial(envs.Echo, length=3)
    assert TD3.train(game, 6000, net__memory="gru", eval__episodes=40).score == 1


@pytest.mark.parametrize("high", [np.inf, np.finfo("f").max])
def test_an_unbounded_action_space_is_refused(high):
    class Unbounded(envs.Target):
        action_space = Box(np.float32([0, 0]), np.float32([1, high]))

    with pytest.raises(sparring.SparringError, match=r"unbounded.*use ppo"):
        TD3.train(Unbounded)
