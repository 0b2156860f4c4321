"""Recording, cloning, and going on from a clone."""

import functools
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from kit import envs, runs
from kit.duel import Duel
from kit.learners import COMMON, LEARNERS

import sparring
from sparring.cli import main
from sparring.maths.distributions import Categorical, Gaussian, masked
from sparring.nets.actor import Head
from sparring.nets.layers import Dense

SMALL = COMMON | {"algo.learning_rate": 1e-2, "algo.minibatch": 64, "algo.buffer": 1000}
SMALL |= {"algo.rollout": 16, "eval.episodes": 40}


def echoes(episodes=40, length=1, wrong=False):
    """Logs of `envs.Echo` as a user would write them: one agent, and no agent axis."""
    bits = np.random.default_rng(0).integers(2, size=episodes).repeat(length)
    time = np.tile(np.arange(length), episodes)
    obs = np.stack([(2 * bits - 1) * (time == 0), time], -1)
    return {"obs": obs, "action": bits ^ wrong, "lengths": [length] * episodes}


@pytest.fixture(scope="module")
def cloned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("日志")
    np.savez(folder / "logs.npz", **echoes())
    return sparring.clone(folder, game=envs.Echo, steps=1500, set=SMALL, out=folder / "run")


def test_a_users_own_logs_are_cloned(cloned):
    assert (cloned.score, cloned.to_dict()["held_out_accuracy"]) == (1, 1)
    assert runs.metrics(cloned, "algo/loss")[0] == pytest.approx(np.log(2), abs=0.4)
    assert sparring.resume(cloned, steps=2000).score == 1


def test_held_out_episodes_are_never_learned():
    logs = echoes()
    logs["obs"][1::10, 1], logs["action"][1::10] = 0.01, 1 - logs["action"][1::10]
    np.savez("logs.npz", **logs)
    run = sparring.clone("logs.npz", game=envs.Echo, steps=1500, set=SMALL)
    assert (runs.metrics(run, "algo/accuracy")[-1], run.test.details["held_out_accuracy"]) == (1, 0)


def test_a_clones_settings_stack_as_dataset_file_and_overrides():
    np.savez("logs.npz", **echoes())
    Path("a.toml").write_text("run.minutes = 9")
    run = sparring.clone("logs.npz", game=envs.Echo, config="a.toml", set=SMALL | {"run.steps": 1})
    assert runs.metrics(run, "progress")[-1] == 1
    Path("dataset.json").write_text('{"game": "realm", "options": {"max_step": 50}}')
    Path("kaiwu.toml").write_text("env_conf.max_step = 0")
    with pytest.raises(sparring.SparringError, match=r"game\.max_step cannot be 0"):
        sparring.clone(".", config="kaiwu.toml")


def test_a_recurrent_clone_remembers_across_chunks():
    np.savez("logs.npz", **echoes(length=5))
    settings = SMALL | {"net.memory": "gru", "algo.sequence": 6}
    run = sparring.clone("logs.npz", game=functools.partial(envs.Echo, 5), steps=3000, set=settings)
    assert (run.score, run.test.details["held_out_accuracy"]) == (1, 1)


def test_continuous_actions_are_given_in_the_games_own_units():
    np.savez("logs.npz", obs=np.ones((9, 2)), action=[[3, -0.008]] * 9, lengths=[1] * 9)
    agent = sparring.load(sparring.clone("logs.npz", game=envs.Target, steps=1500, set=SMALL))
    assert agent.predict([1, 1]) == pytest.approx([3, -0.008], rel=0.02)


def test_a_recording_holds_what_a_team_saw_and_did(capsys):
    game = f"{runs.ENVS}:Team"
    main(["record", "random", "--game", game, "--episodes", "20", "--out", "data", "--json"])
    assert json.loads(capsys.readouterr().out)["steps"] == 60
    files = [dict(np.load(file)) for file in sorted(Path("data").glob("*.npz"))]
    assert [file["lengths"].tolist() for file in files] == [[3] * 16, [3] * 4]
    assert (files[0]["obs/observation"][..., 1] == np.arange(12)).all()
    assert files[0]["action"].shape == files[0]["acts"].shape == (48, 12)
    with pytest.raises(sparring.SparringError, match="never runs code"):
        sparring.clone("data")
    with pytest.raises(sparring.SparringError, match="data exists"):
        sparring.record("random", game=game, out="data")


def test_dagger_teaches_what_the_dataset_lacks():
    recording = sparring.record("script:perfect", game=Duel, episodes=8, out="data")
    assert recording.played.seeds.min() >= 2**30
    arrays = dict(np.load("data/000001.npz"))
    assert (arrays["action"][:, 0] == arrays["obs/cards"][:, 0, 0].argmax(-1)).all()
    np.savez("few.npz", **{name: values[[0, 0]] for name, values in arrays.items()})
    options = {"game": Duel, "against": "script:perfect", "steps": 4000, "set": SMALL}
    assert sparring.clone("few.npz", dagger="script:perfect", **options).test.mean_return == 0


def test_a_dataset_from_minaris_own_collector_is_read(monkeypatch, tmp_path):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    env = minari.DataCollector(gymnasium.make("CartPole-v1"))
    for seed in range(40):
        obs, _ = env.reset(seed=seed)
        for _ in range(50):
            obs, *_ = env.step(int(obs @ [0.1, 0.5, 10, 2] > 0))
    env.create_dataset(
        "pole-v0",
        author="a",
        author_email="a",
        algorithm_name="a",
        description="a",
        code_permalink="a",
    )
    run = sparring.clone("minari:pole-v0", steps=6000, set=SMALL | {"eval.episodes": 4})
    assert run.score > 400
    with pytest.raises(sparring.SparringError, match="does not fit the game from episode 0"):
        sparring.clone("minari:pole-v0", game="gym:Acrobot-v1")


def masks(step):
    return {"mask": np.arange(1500) != (np.arange(10) != step)[:, None] * 7}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (masks(7), "episode 1, step 2, for 'agent': the action is illegal"),
        ({"action": np.eye(10)[6] * 1500}, "episode 1, step 1, .* not one of the game's 1500"),
        ({"action": np.eye(10)[3] * 0.5}, "episode 0, step 3, .* not one of the game's 1500"),
        (
            {"obs": np.ones((10, 2)) * 1e39 ** np.eye(10)[9][:, None]},
            "episode 1, step 4, .* finite",
        ),
        ({"obs": np.ones((10, 3))}, r"episode 0, step 0: obs has shape \(10, 3\).* \(10, 2\)"),
        ({"lengths": [5, 4]}, "add up to its 10 actions"),
        ({"mask": None}, "no array 'mask'"),
        ({"length": [5, 5]}, "array 'length', which is not one of"),
        ({"lengths": None}, "at least two episodes"),
        ({"action": np.array([{}] * 10)}, "not an .npz of plain arrays"),
    ],
)
def test_a_bad_dataset_names_the_place(change, message):
    logs = {"obs": np.ones((10, 2)), "action": np.zeros(10), "lengths": [5, 5]} | masks(-1) | change
    np.savez("logs.npz", **{name: values for name, values in logs.items() if values is not None})
    with pytest.raises(sparring.SparringError, match=message):
        sparring.clone("logs.npz", game=envs.Masked, out="run")
    assert not Path("run").exists()


def test_divergences_by_hand():
    legal = np.array([True, True, False])
    own, other = (Categorical(masked(np.log(p), legal)) for p in ([1, 1, 5], [1, 3, 1]))
    assert own.divergence(other) == pytest.approx(0.5 * np.log(2) + 0.5 * np.log(2 / 3), rel=1e-5)
    narrow, wide = Gaussian(np.zeros(1), np.zeros(1)), Gaussian(np.ones(1), np.log([2.0]))
    assert narrow.divergence(wide) == pytest.approx(np.log(2) + 2 / 8 - 0.5, rel=1e-5)


def fine_tune(parent, steps, **more):
    """On a game that pays for the opposite of what was cloned."""

    class Contrary(envs.Echo):
        def pay(self, action):
            return super().pay(1 - action)

    settings = LEARNERS["ppo"].table(algo__entropy=0.0, **more)
    return sparring.train(Contrary, from_=parent, steps=steps, set=settings)


def test_the_critic_warms_up_before_the_actor_moves(cloned):
    run = fine_tune(cloned, 500, algo__critic_warmup=1.0, algo__initial_value=1)
    before, after = runs.weights(cloned, "policy.safetensors"), runs.weights(run)
    actor = [key for key in before if "trunk" in key or "head" in key]
    assert actor
    assert [key for key in actor if before[key] != after[key]] == []
    assert runs.metrics(run, "algo/value_loss")[-1] < runs.metrics(run, "algo/value_loss")[0]


def test_the_anchor_holds_the_policy_until_it_fades():
    np.savez("logs.npz", **echoes())
    unsure = sparring.clone("logs.npz", game=envs.Echo, steps=1500, set=SMALL | {"algo.entropy": 1})
    held = fine_tune(unsure, 2000, algo__anchor=30.0, algo__anchor_fraction=100.0)
    assert (held.score, max(runs.metrics(held, "algo/anchor_kl")) < 0.02) == (0, True)
    assert fine_tune(unsure, 2000, algo__anchor=30.0, algo__anchor_fraction=0.3).score == 1
    with pytest.raises(sparring.SparringError, match="--from"):
        LEARNERS["ppo"].train(envs.Echo, algo__anchor=1)


def test_a_temperature_softens_a_policy_but_keeps_its_choices(cloned):
    run = fine_tune(cloned, 1, algo__critic_warmup=1.0, algo__start_temperature=1e3)
    assert (run.score, runs.metrics(run, "algo/entropy")) == (0, [pytest.approx(np.log(2), 1e-3)])
    output = Dense(np.float32([[2, 6]]), np.float32([0, -1]))
    assert Head(output, None).softened(2)(np.ones(1), None).logits.tolist() == [1, 2.5]
    wider = Head(output, np.zeros(2)).softened(2)(np.ones(1), None)
    assert (wider.mean.tolist(), np.exp(wider.log_deviation).tolist()) == ([2, 5], [2, 2])


def test_a_q_learner_starts_from_a_clones_encoder(cloned):
    settings = LEARNERS["dqn"].table(algo__learning_rate=1e-30)
    run = sparring.train(envs.Echo, algo="dqn", from_=cloned, steps=1, set=settings)
    theirs = runs.weights(cloned, "policy.safetensors")["policies.agent.trunk.layers.0.weight"]
    assert runs.weights(run)["policies.agent.net.trunk.layers.0.weight"] == theirs


@pytest.mark.parametrize("algo", ["a2c", "reinforce"])
def test_a2c_and_reinforce_take_one_step_a_round_and_learn(algo):
    settings = COMMON | {"algo.rollout": 16, "algo.learning_rate": 0.02, "eval.episodes": 40}
    run = sparring.train(envs.Echo, algo=algo, steps=1500, set=settings)
    assert (run.score, set(runs.metrics(run, "algo/updates"))) == (1, {1})
