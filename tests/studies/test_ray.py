"""Ray, on nodes that these tests start on loopback and stop again."""

import ipaddress
import secrets
import signal
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import psutil
import pytest
from kit import runs
from kit.studies import SMALL, alive, wait_for, write_game, write_study
from ray.cluster_utils import Cluster

import sparring
from sparring.runs import cluster
from sparring.runs.samplers import Samplers

TOKEN = secrets.token_hex()


@pytest.fixture(autouse=True)
def notes(monkeypatch, scratch):
    """Where each process that plays the game leaves word. Ray is kept out of the user's folders."""
    with tempfile.TemporaryDirectory(prefix="", ignore_cleanup_errors=True) as short:
        monkeypatch.setenv("RAY_TMPDIR", short)
        monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)
        Path("notes").mkdir()
        yield Path("notes").resolve()


@pytest.fixture
def nodes():
    handler, nodes = signal.getsignal(signal.SIGTERM), Cluster()
    each = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 80_000_000}
    with cluster.on_loopback():
        try:
            checks = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
            nodes.add_node(**each, include_dashboard=False, no_monitor=True, _system_config=checks)
            nodes.add_node(**each, env_vars={"FAULT": "hang"})
            yield nodes
        finally:
            nodes.shutdown()
            signal.signal(signal.SIGTERM, handler)


def test_a_study_completes_although_a_worker_node_is_killed(nodes, notes):
    def kill_the_stuck_node(news):
        if news["state"] == "finished" and nodes.worker_nodes:
            wait_for((notes / "stuck").exists)
            nodes.remove_node(next(iter(nodes.worker_nodes)), allow_graceful=False)

    settings = {"game.notes": str(notes), "game.table": "prize.txt", "run.checkpoint_seconds": 0}
    file = write_study(settings, seeds=2, stage=[{"run": {"steps": 30}}, {}])
    Path("project/prize.txt").write_text("2.5")
    study = sparring.study(file, ray=nodes.address, watcher=kill_the_stuck_node)
    assert not nodes.worker_nodes and [run.score for run in study.runs] == [10, 10]
    printed = "".join(file.read_text() for file in study.path.glob("**/output.txt"))
    assert printed.count("Everything is restored") == 1

    # The workers played their own copies of the game's files, and the runs here name the user's.
    played = {line.split()[1] for file in notes.iterdir() for line in file.read_text().splitlines()}
    assert len(played - {str(Path("project/lever.py").resolve())}) == 2
    for run in study.runs:
        game = tomllib.loads((run.path / "config.toml").read_text())["game"]
        assert game["name"] == f"{Path('project/lever.py').resolve()}:Lever"
        steps = runs.metrics(run, "steps")
        assert steps == sorted(steps) and len(list(run.path.glob("checkpoints/*"))) == 2
    assert sparring.evaluate(study.runs[0]).score == 10
    assert (study.runs[0].path / "replay.html").exists() and study.report.exists()


def test_training_goes_on_when_a_remote_sampler_is_killed(notes, monkeypatch, caplog):
    collect, chunks, lags, started, addresses = Samplers.collect, [], [], [], set()

    def observed(self, *arguments):
        chunks.append(collect(self, *arguments))
        lags.append(self.lags)
        if len(chunks) == 3:
            started.extend(alive(psutil.Process().children(recursive=True)))
            sockets = [one for process in alive(started) for one in process.net_connections()]
            addresses.update(end.ip for one in sockets for end in (one.laddr, one.raddr) if end)
            assert not any("dashboard.py" in " ".join(one.cmdline()) for one in alive(started))
            next(one for one in started if (notes / str(one.pid)).exists()).kill()
        return chunks[-1]

    monkeypatch.setattr(Samplers, "collect", observed)
    settings = SMALL | {"run.samplers": 2, "run.copies": 3, "game.notes": str(notes)}
    run = sparring.train(write_game(), algo="ppo", steps=600, set=settings)
    assert run.score == 4 and run.steps >= 600 and "died, and a new one" in caplog.text
    assert lags[:3] == [[0, 0], [1, 1], [1, 1]] and lags[-1] == [1, 1] and np.max(lags) == 1
    assert np.array_equal(chunks[1].rows.time[-1], chunks[2].rows.time[0])
    (actions,) = chunks[0].actions.values()
    assert actions.shape[:2] == (16, 3) and not np.array_equal(actions[:, 0], actions[:, 2])
    assert set(runs.metrics(run, "train/length")) == {4}

    # The first two samplers shared no episode but the one with which a game is examined.
    seeds = [
        {int(line.split()[0]) for line in file.read_text().splitlines()} - {2**30}
        for file in notes.iterdir()
        if int(file.name) in {process.pid for process in started}
    ]
    assert len(seeds) == 2 and all(seeds) and not seeds[0] & seeds[1]
    assert addresses
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)
    wait_for(lambda: not alive(started))
