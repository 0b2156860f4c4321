"""If one of these fails, users' files would too: see docs/formats.md before remaking a fixture."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from kit import runs

import sparring
from sparring import SparringError
from sparring.analysis.history import History
from sparring.runs.arena import open_arena
from sparring.runs.datasets.sources import Dataset
from sparring.runs.folder import Folder

NEWER = "format version 2, and this sparring reads version 1. A newer sparring wrote it"


@pytest.mark.parametrize("run", ["ppo", "qmix", "td3"])
def test_a_stored_run_plays_as_it_did_and_goes_on(run):
    history = History.read(Folder(run))
    ((steps,), (score,)), before = history.series("test/score"), runs.weights(run)
    assert not history.damaged
    assert sparring.evaluate(run).score == pytest.approx(score, rel=1e-4)
    assert sparring.resume(run, steps=steps + 1).steps > steps
    assert runs.weights(run).keys() == before.keys()
    assert runs.weights(run) != before


def test_a_stored_picture_policy_acts_as_it_did():
    agent, steps = sparring.load("pictures.safetensors"), dict(np.load("pictures.npz"))
    for at, action in enumerate(steps.pop("action")):
        obs = {name: values[at] for name, values in steps.items()}
        np.testing.assert_allclose(agent.predict(obs), action, atol=1e-5)


def episodes(dataset):
    game = open_arena("gym:CartPole-v1", {}, {}).game
    return [one for read in Dataset(dataset).shards(game, game.spec.side()) for one in read()]


def test_a_stored_dataset_is_read():
    arrays, read = np.load("dataset/000001.npz"), episodes("dataset")
    assert Dataset("dataset").origin.game == "gym:CartPole-v1"
    assert [one.length for one in read] == arrays["lengths"].tolist()
    assert (
        np.concatenate([one.actions["agent"] for one in read]).tolist() == arrays["action"].tolist()
    )


def test_a_router_that_states_no_version_plays():
    assert sparring.evaluate("router.toml", episodes=2).facts["switches"] == 1


@pytest.mark.parametrize(
    ("pattern", "use"), [("policy.safetensors", sparring.load), ("checkpoints/*", sparring.resume)]
)
def test_newer_arrays_are_refused(pattern, use):
    (file,) = Path("ppo").glob(pattern)
    file.write_bytes(file.read_bytes().replace(b'"version":"1"', b'"version":"2"'))
    with pytest.raises(SparringError, match=f"{file.name} has {NEWER}"):
        use("ppo")


def test_a_newer_dataset_is_refused_before_its_new_keys_are():
    with zipfile.ZipFile("dataset/000001.npz", "a") as archive:
        assert archive.comment == b"sparring format 1"
        archive.comment = b"sparring format 2"
    with pytest.raises(SparringError, match=f"000001.npz has {NEWER}"):
        episodes("dataset/000001.npz")
    Path("dataset/dataset.json").write_text(json.dumps({"novelty": 1, "format": 2}))
    with pytest.raises(SparringError, match=f"dataset.json has {NEWER}"):
        sparring.clone("dataset")


@pytest.mark.parametrize(("stated", "message"), [("2", NEWER), ('"one"', r"one, .* version 1\.$")])
def test_a_router_of_another_version_is_refused(stated, message):
    router = Path("router.toml")
    router.write_text(f"novelty = 1\nformat = {stated}\n{router.read_text()}")
    with pytest.raises(SparringError, match=message):
        sparring.load(router)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda own: own[:-9], "cut short or altered, at [0-9,]+ bytes"),
        (lambda own: own[:100], "cut short or altered, at 100 bytes"),
        (lambda own: b"", "cut short or altered, at 0 bytes"),
        (lambda own: own[:-1] + bytes([own[-1] ^ 1]), "does not match its checksum"),
        (lambda own: pickle.dumps({"weight": [1]}), "it is a pickle"),
        (lambda own: Path("pictures.npz").read_bytes(), "it is a zip archive, as PyTorch"),
        (lambda own: safetensors.numpy.save({"w": np.ones(1)}), "another program's safetensors"),
        (lambda own: next(Path("ppo/checkpoints").iterdir()).read_bytes(), "it is a checkpoint"),
        (lambda own: b"<html>Sign in</html>", "not in the safetensors format"),
    ],
)
def test_a_shortened_or_foreign_policy_file_is_named(content, message):
    Path("model").write_bytes(content(Path("ppo/policy.safetensors").read_bytes()))
    with pytest.raises(SparringError, match=f"^model .*{message}"):
        sparring.load("model")


@pytest.mark.parametrize(
    "use",
    [sparring.evaluate, sparring.resume, lambda run: sparring.train(config=f"{run}/config.toml")],
)
def test_a_newer_config_is_refused_and_its_run_left_alone(use):
    config = Path("ppo/config.toml")
    config.write_text(config.read_text().replace("format = 1", "format = 2") + "[novelty]")
    before = runs.contents(".")
    with pytest.raises(SparringError, match=f"config.toml has {NEWER}"):
        use("ppo")
    assert runs.contents(".") == before


def test_newer_metrics_are_refused():
    folder = Folder("ppo")
    assert "format" not in History.read(folder).names
    folder.metrics.write_text(folder.metrics.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(SparringError, match=f"metrics.jsonl has {NEWER}"):
        History.read(folder)
