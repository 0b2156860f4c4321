import json
import sys
from pathlib import Path

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import onnx
import onnxruntime
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple
from jax import nn
from kit.exports import Noise, replay, untrained

import sparring
from sparring import SparringError
from sparring.cli import main
from sparring.games.realm.observe import kaiwu
from sparring.nets import convolution
from sparring.runs import files, pretrained
from sparring.runs.export import operators
from sparring.runs.export.graph import IR_VERSION, OPSET
from sparring.runs.export.translation import Port, translate

VECTOR = Box(-2, 2, (5,))
LOPSIDED = Box(np.float32([[2, -0.01]]), np.float32([[10, 0]]))
NESTED = Dict(
    cell=Discrete(4, start=-1), more=Tuple([MultiDiscrete([2, 3]), Box(-2, 2, (2, 2))]), mask=VECTOR
)
SCREEN = Box(0, 255, (2, 17, 20), np.uint8)
GALLERY = Dict(grey=Box(0, 255, (16, 16), np.uint8), floats=Box(0, 255, (16, 16, 1)), size=VECTOR)
SMALL = {"net.hidden": [16, 16], "net.convolutions": [[4, 4, 2], [4, 3, 2]]}


def team(observation, action, size=3):
    return {f"agent_{number}": (observation, action) for number in range(size)}


CASES = {
    "continuous": ("ppo", team(VECTOR, LOPSIDED, 1), {"net.normalise": True}),
    "recurrent and unshared": (
        "mappo",
        team(NESTED, Discrete(6, start=-2)),
        {"net.memory": "gru", "net.shared": False, "net.frames": 3, "net.normalise": True},
    ),
    "values": (
        "qmix",
        team(VECTOR, Discrete(6)),
        {"net.memory": 8, "net.last_action": True, "net.dueling": True, "net.layer_norm": True},
    ),
    "unlike groups": (
        "maddpg",
        team(VECTOR, LOPSIDED, 2) | {"speaker": (Box(-2, 2, (3,)), Discrete(4))},
        {"net.memory": "gru"},
    ),
    "stacked pictures": (
        "dqn",
        team(SCREEN, Discrete(6), 1),
        {"net.frames": 4, "net.normalise_pictures": True},
    ),
    "a team's pictures": ("ippo", team(GALLERY, Discrete(6)), {"net.shared": False}),
}


def agree(exported, original):
    """The actions are the same, and vary enough for that to mean something."""
    np.testing.assert_allclose(exported, original, rtol=1e-4, atol=1e-6)
    assert len(np.unique(original)) > 1


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_policy_picks_the_originals_actions(case, monkeypatch):
    monkeypatch.setattr(convolution, "BLOCK", 600)  # So that a team's pictures go in a loop.
    algo, spaces, settings = CASES[case]
    env = Noise(spaces, masked=algo in ("mappo", "qmix"))
    file = untrained(lambda: env, algo, SMALL | settings)
    agent, exported = sparring.load(file), sparring.export(file, out="policy.onnx")
    leads = {g: f"{g.name}/" if len(agent.groups) > 1 else "" for g in agent.groups}
    episodes, chosen = [], []
    for seed in range(3):
        env.reset(seed)
        agent.reset()
        episodes.append([])
        for _ in range(30):
            (obs, infos), step = env.show(), {}
            masks = {name: info.get("action_mask") for name, info in infos.items()}
            acting = [name for name in obs if len(obs) == 1 or env.rng.random() < 0.7]
            chosen.append(agent.predict({name: obs[name] for name in acting}, masks))
            for group, lead in leads.items():
                for field in group.observation:
                    key = f"obs/{field.name}" if len(group.observation) > 1 else "obs"
                    step[lead + key] = [field.checked(obs[name]) for name in group.agents]
                step[lead + "acts"] = [name in acting for name in group.agents]
                step |= (
                    {lead + "mask": [masks[name] for name in group.agents]} if env.masked else {}
                )
            episodes[-1].append(step)
    results = replay(exported.path, episodes)
    for group, lead in leads.items():
        pairs = [
            (row[at], step[name])
            for row, step in zip(results[lead + "action"], chosen, strict=True)
            for at, name in enumerate(group.agents)
            if name in step
        ]
        agree(*zip(*pairs, strict=True))


def test_a_compound_action_has_an_output_for_each_part():
    space = Dict(aim=LOPSIDED, move=MultiDiscrete([3, 4], start=[-1, 0]), say=Discrete(5, start=2))
    env = Noise(team(VECTOR, space, 1), masked=True)
    agent = sparring.load(file := untrained(lambda: env, "ppo", SMALL))
    steps, chosen = [], []
    for seed in range(40):
        obs, info = (told["agent_0"] for told in env.reset(seed))
        mask = info["action_mask"]
        steps.append({"obs": [obs], "mask": [np.concatenate([*mask["move"], mask["say"]])]})
        chosen.append(action := agent.predict(obs, mask))
        assert action in space
        assert mask["say"][action["say"] - 2] and mask["move"][0][action["move"][0] + 1]
    results = replay(sparring.export(file, out="policy.onnx").path, [steps])
    for part in space:
        agree(results[f"action/{part}"][:, 0], [action[part] for action in chosen])
    for wrong in (mask | {"say": np.zeros(5)}, {"say": mask["say"]}, [1, 1]):
        with pytest.raises(SparringError, match=r"3 \+ 4 \+ 5 entries, at least one legal in each"):
            agent.predict(obs, wrong)


def played(env, agent, inputs, episodes=1):
    """The graph's inputs along whole episodes of a Gymnasium environment, and the actions."""
    steps, actions = [], []
    for seed in range(episodes):
        (obs, info), over = env.reset(seed=seed), False
        agent.reset()
        steps.append([])
        while not over:
            steps[-1].append(inputs(obs, info))
            actions.append(agent.predict(obs, info.get("action_mask")))
            obs, _, ended, cut, info = env.step(actions[-1])
            over = ended or cut
    return steps, actions


def test_a_trained_policy_and_what_the_file_says_of_it(capsys):
    main(["export", "pretrained:cartpole", "--out", "模型/pole.ONNX", "--json"])
    said, model = json.loads(capsys.readouterr().out), onnx.load("模型/pole.ONNX", "protobuf")
    stored = json.loads(model.metadata_props[0].value)
    assert said == stored | {"path": str(Path("模型/pole.ONNX")), "checked_steps": 256}
    assert (stored["format"], stored["game"]) == (1, "gym:CartPole-v1")
    assert {name: port["shape"] for name, port in stored["inputs"].items()} == {"obs": [1, 4]}
    agent = sparring.load("pretrained:cartpole")
    steps, actions = played(gymnasium.make("CartPole-v1"), agent, lambda obs, _: {"obs": [obs]})
    assert len(actions) == 500
    agree(replay(said["path"], steps)["action"][:, 0], actions)


def test_a_policy_on_kaiwus_layout_takes_the_platforms_values():
    options = {"observation": "kaiwu", "map_size": 32, "treasure_count": 3, "max_step": 60}
    file = untrained("realm", "ppo", SMALL | {"game": options, "net.frames": 2})
    exported = sparring.export(file, out="hero.onnx")
    assert exported.inputs["obs"]["shape"] == [1, 10_808]
    steps, actions = played(
        sparring.make_gymnasium("realm", **options),
        sparring.load(file),
        lambda obs, info: {"obs": [kaiwu.flat(obs)], "mask": [info["action_mask"] != 0]},
        episodes=2,
    )
    agree(replay(exported.path, steps)["action"][:, 0], actions)


def test_a_team_plays_whole_battles_with_and_without_memory():
    env = sparring.make_smac("battle/3m", seed=0)
    recurrent = untrained("battle/3m", "qmix", {"net.memory": "gru", "net.last_action": True})
    for number, player in enumerate(["pretrained:3m-qmix", recurrent]):
        agent, episodes, actions = sparring.load(player), [[], [], []], []
        for steps in episodes:
            env.reset()
            agent.reset()
            while not steps or not env.step(actions[-1])[1]:
                obs, mask = env.get_obs(), np.array(env.get_avail_actions(), bool)
                steps.append({"obs": obs, "mask": mask, "acts": [True] * 3})
                given = (dict(zip(agent.agents, rows, strict=True)) for rows in (obs, mask))
                actions.append(list(agent.predict(*given).values()))
        exported = sparring.export(player, out=f"{number}.onnx")
        agree(replay(exported.path, episodes)["action"], actions)


def test_a_router_hands_over_inside_the_graph():
    untrained("gym:CartPole-v1", "dqn", SMALL, "clumsy.safetensors")
    Path("router.toml").write_text(
        '[[skill]]\nplayer = "pretrained:cartpole"\n'
        '[[skill]]\nplayer = "clumsy.safetensors"\nwhen = [{ signal = "step", above = 40 }]'
    )
    env, agent = gymnasium.make("CartPole-v1"), sparring.load("router.toml")
    steps, actions = played(env, agent, lambda obs, _: {"obs": [obs]}, episodes=2)
    assert all(40 < len(episode) < 200 for episode in steps)
    agree(replay(sparring.export("router.toml", out="r.onnx").path, steps)["action"][:, 0], actions)


def test_a_graph_that_differs_is_not_written(monkeypatch):
    monkeypatch.setitem(operators.OPERATORS, "sub", operators.OPERATORS["add"])
    with pytest.raises(SparringError, match="action differs"):
        sparring.export("pretrained:cartpole", out="wrong.onnx")
    assert not list(Path().iterdir())


def test_a_tie_may_fall_either_way(monkeypatch):
    """Both actions have the same weights, and this graph takes the last of equals."""
    arrays, header = files.load(pretrained.find("pretrained:cartpole").path, "policy")
    for name in arrays:
        if ".head.output." in name:
            arrays[name] = np.repeat(arrays[name][..., :1], 2, -1)
    files.save(Path("tied.safetensors"), "policy", arrays, header)

    def last(graph, step, x):
        return graph.cast(graph.add("ArgMax", x, axis=-1, keepdims=0, select_last_index=1), "int32")

    monkeypatch.setitem(operators.OPERATORS, "argmax", last)
    assert sparring.export("tied.safetensors", out="tied.onnx").checked_steps == 256


def translated(function, x):
    inputs, y = {"x": Port(x.shape, "float32", "")}, jax.eval_shape(function, x)
    outputs = {"y": Port(y.shape, y.dtype.name, "")}
    graph = translate(lambda arrays: {"y": function(arrays["x"])}, inputs, outputs)
    opsets = [onnx.helper.make_opsetid("", OPSET)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})[0]


def test_the_operations_of_other_layers_are_translated():
    def layer(x):
        curves = (nn.gelu, nn.elu, nn.silu, nn.softplus, nn.softmax, jax.lax.erf, jnp.square)
        y = jnp.stack([curve(x) for curve in curves], 1) + jnp.log(jnp.sqrt(abs(x)))[:, None]
        flags = ((x != 0) & (x <= 1) | ~(x >= -1)).all(0) | (x > 2).any()
        mixed = jnp.einsum("abc,adc->dab", y, y[:, ::2]) * flags.sum()
        return jnp.concatenate([part.ravel() for part in (*jnp.unstack(mixed), x[:, [2, 0]])])

    x = np.random.default_rng(0).normal(size=(2, 4)).astype("f")
    np.testing.assert_allclose(translated(layer, x), jax.jit(layer)(x), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("function", "name"), [(jnp.sin, "sin"), (lambda x: x[x.astype(int)], "gather")]
)
def test_an_operation_without_an_onnx_form_is_named(function, name):
    with pytest.raises(SparringError, match=f"no ONNX form for its operation '{name}'"):
        translated(function, np.zeros(2, "f"))


@pytest.mark.parametrize(
    ("player", "out", "message"),
    [
        ("pretrained:cartpole", "taken.onnx", "taken.onnx exists"),
        ("pretrained:cartpole", "policy.pt", r"ends in \.onnx"),
        ("pretrained:cartpole", "", r"ends in \.onnx"),
        ("script:flee", "new.onnx", "script:flee has no network"),
        ("random", "new.onnx", "random has no network"),
        ("taken.onnx", "new.onnx", "it is for ONNX runtimes"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(player, out, message):
    Path("taken.onnx").write_text("mine")
    with pytest.raises(SparringError, match=message):
        sparring.export(player, out=out)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"taken.onnx": "mine"}


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(SparringError, match="pip install onnx onnxruntime"):
        sparring.export("pretrained:cartpole", out="pole.onnx")
