"""Studies on this machine: breaking off, going on, failing and changing."""

import json
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import psutil
import pytest
import tomli_w
from kit import runs
from kit.studies import SMALL, alive, wait_for, write_study

import sparring
from sparring.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "study"
FILMING = ("replay.html", "output.txt")


def finished(folder):
    files = Path(folder).glob("*/*/seed-*/metrics.jsonl")
    return [file.parent for file in files if "test/score" in file.read_text()]


def stamps(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files if path.name not in FILMING}


def test_the_tutorial_survives_sigkill_halfway_with_finished_runs_untouched(capsys):
    shutil.copytree(EXAMPLE, "我的研究")
    file = Path("我的研究/study.toml")
    table = tomllib.loads(file.read_text()) | {"seeds": 2, "steps": 600, "net": {"hidden": [8]}}
    table["eval"] |= {"episodes": 2, "periodic_episodes": 2}
    file.write_text(tomli_w.dumps(table | {"run": {"copies": 2}}))
    command = ["study", str(file), "--out", "out", "--json"]
    driver = psutil.Popen([*runs.SPARRING, *command, "--workers", "1"])
    wait_for(lambda: driver.poll() is not None or len(finished("out")) >= 2)
    workers = driver.children(recursive=True)
    driver.kill()
    driver.wait()
    wait_for(lambda: not alive(workers))
    before = {run: stamps(run) for run in finished("out")}
    assert workers and 2 <= len(before) < 12

    main([*command, "--workers", "1"])
    result = json.loads(capsys.readouterr().out)
    assert (result["runs"], result["skipped"], result["failed"]) == (12, len(before), [])
    assert {run: stamps(run) for run in before} == before
    assert [cell["seeds"] for cell in result["scores"]] == [2] * 6
    replays = [file.relative_to("out").as_posix() for file in Path("out").glob("**/replay.html")]
    page = Path(result["report"]).read_text(encoding="utf-8")
    assert len(replays) == 6 and all("seed-0" in replay and replay in page for replay in replays)
    run = Path("out/plates-py-plates/qmix-shaped/seed-1")
    labels = {"game": "plates.py:Plates", "algo": "qmix", "variant": "shaped", "seed": 1}
    assert json.loads((run / "study.json").read_text()) == {"format": 1, **labels}
    config = tomllib.loads((run / "config.toml").read_text(encoding="utf-8"))
    assert (config["game"]["shaping"], config["run"]["seed"]) == (0.1, 1)


def test_failures_stop_no_other_run_and_results_are_never_mixed(capsys):
    variants = {name: {"game": {"fault": name}} for name in ("raise", "exit")} | {"<b>": {}}
    with pytest.raises(SystemExit, match="1"):
        main(["study", str(write_study(variants=variants)), "--workers", "2", "--json"])
    result = json.loads(capsys.readouterr().out)
    raised, died = (Path(run["run"]) for run in result["failed"])
    assert "ValueError: the lever broke" in (raised / "failure.txt").read_text()
    assert "ended with code 7" in (died / "failure.txt").read_text()
    assert "Something is wrong." in (died / "output.txt").read_text()
    assert [(cell["variant"], cell["score"]) for cell in result["scores"]] == [("<b>", 4)]

    before = stamps("runs")
    with pytest.raises(sparring.SparringError, match=r"algo.gamma = 0.99, and it is now 0.5"):
        sparring.study(write_study({"algo.gamma": 0.5}, seeds=[8], variants=variants))
    Path("project/rules.py").write_text("LENGTH = 4  # Steps.\n")
    with pytest.raises(sparring.SparringError, match=r"rules.py has changed since"):
        sparring.study(write_study(variants=variants))
    assert stamps("runs") == before

    # The project moves, the run that died with no checkpoint is mended, and a seed is added.
    Path("project").rename("moved")
    file = write_study(folder="moved", seeds=2, variants={"exit": {}, "<b>": {}})
    again = sparring.study(file, workers=1, allow_edits=True)
    assert (again.skipped, again.failed) == (1, []) and not (died / "failure.txt").exists()
    mended, first, _, second = again.runs
    assert runs.weights(mended) == runs.weights(first) != runs.weights(second)


def test_ctrl_c_in_a_script_with_no_main_guard_saves_and_goes_on_to_the_same_weights():
    settings = {"run.checkpoint_seconds": 1e6, "eval.every": 1e9}
    file = write_study(settings, games=["matrix/qtran"], steps=20_000, seeds=[5])
    Path("script.py").write_text(
        "import sparring\n"
        f"sparring.study({str(file)!r}, watcher=lambda news: print(news.get('steps', 0)))\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    driver = psutil.Popen([sys.executable, "-u", "script.py"], **pipes)
    assert any(int(steps) for steps in driver.stdout)
    workers = driver.children(recursive=True)
    driver.send_signal(signal.SIGINT)
    assert "Repeat the command to go on" in driver.communicate()[1]
    assert workers and not alive(workers)
    (saved,) = Path("runs").glob("**/checkpoints/*.safetensors")
    assert 0 < int(saved.stem) < 20_000

    (resumed,) = sparring.study(file).runs
    assert (resumed.path / "checkpoints" / saved.name).exists()
    alone = sparring.train("matrix/qtran", algo="ppo", steps=20_000, seed=5, set=SMALL | settings)
    assert runs.weights(resumed) == runs.weights(alone)
