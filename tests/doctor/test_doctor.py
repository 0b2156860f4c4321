import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from kit import runs
from kit.broken import Walk
from PIL import Image

import sparring
from sparring.analysis.doctor import symptoms
from sparring.analysis.doctor.case import read_cases
from sparring.api import training
from sparring.api.training import draw_curves
from sparring.cli import main
from sparring.runs import config, tables
from sparring.runs.folder import Folder, as_toml


def kinds(findings):
    return {finding.id: finding.severity for finding in findings}


def suggested(run, finding):
    """The config that the finding's `--set` options make of the run's own."""
    changes = tables.nest(finding.to_dict()["set"])
    return config.resolve(None, Folder(run).read_config(), changes)


def test_each_broken_run_draws_its_finding(quick_case, cases, trained):
    run, expected = trained(quick_case), cases[quick_case].finding
    before = runs.contents(run)
    diagnosis = sparring.doctor(run)
    found = kinds(diagnosis.findings)
    assert expected in found if expected else set(found.values()) <= {"note"}
    assert (diagnosis.missing, runs.contents(run)) == ([], before)
    own = config.resolve(None, Folder(run).read_config()).table()
    for finding in diagnosis.findings:
        assert any(character.isdigit() for character in finding.evidence)
        assert (suggested(run, finding).table() != own) == bool(finding.settings)


@pytest.mark.parametrize("name", ["paid for being near", "dear steps"])
def test_the_suggested_setting_is_the_cure(name, cases, trained):
    case, ill = cases[name], trained(name)
    (finding,) = (one for one in ill.findings if one.id == case.finding)
    cured = sparring.train(case.game, set=case.settings | finding.settings)
    assert runs.metrics(ill, "eval/score")[-1] < 0.5
    assert (runs.metrics(cured, "eval/score")[-1], cured.findings) == (1, [])


def test_train_ends_with_serious_findings_and_curves(cases, capsys, monkeypatch):
    monkeypatch.setattr(training, "draw_curves", draw_curves)
    case = cases["no reward"]
    # From a critic at zero the policy stays uniform, and its greedy play also draws `jitter`.
    settings = case.settings | {"algo.initial_value": 1}
    main(["train", case.game, "--out", "[b]运行", *runs.flags(settings)])
    shown = capsys.readouterr().out
    assert "serious: constant-reward" in shown and "--set algo.entropy=0.015" in shown
    picture = np.asarray(Image.open("[b]运行/curves.png").convert("RGB"))
    assert (picture == (0x00, 0x72, 0xB2)).all(-1).sum() > 100, "the training curves' colour"
    monkeypatch.setattr(training, "draw_curves", lambda folder: None)
    for command in ("resume", "doctor"):
        main([command, "[b]运行", "--json"])
        (finding,) = json.loads(capsys.readouterr().out)["findings"]
        assert (finding["id"], finding["set"]) == ("constant-reward", ["algo.entropy=0.015"])


def test_a_picture_of_the_users_is_not_overwritten(cases):
    Path("curves.png").write_text("mine")
    with pytest.raises(sparring.SparringError, match="already holds"):
        cases["sound walk"].train(Path())
    assert Path("curves.png").read_text() == "mine"


def test_a_damaged_run_gives_what_can_be_read(trained):
    run = Path(shutil.copytree(trained("no reward"), "run"))
    lines = (run / "metrics.jsonl").read_bytes()
    (run / "metrics.jsonl").write_bytes(b"[1]\n\xff\n" + lines[:-40])
    (run / "policy.safetensors").write_bytes(b"cut short")

    def missing():
        diagnosis = sparring.doctor(run)
        assert kinds(diagnosis.findings)["constant-reward"] == "serious"
        return " ".join(diagnosis.missing)

    told = missing()
    for words in ("unfinished", "cannot be read: 3", "is damaged", "last.safetensors stands in"):
        assert words in told
    (run / "config.toml").write_text("[algo")
    assert "not valid TOML" in (told := missing()) and "never runs code" in told
    shutil.rmtree(run / "snapshots")
    (run / "last.safetensors").unlink()
    assert "holds no policy" in missing()
    with pytest.raises(sparring.SparringError, match="not a run folder"):
        sparring.doctor("nowhere")


def test_a_short_run_is_not_judged_and_its_function_is_asked_for(cases):
    settings = cases["sound walk"].settings | {"run.steps": 600}
    run = sparring.train(lambda: Walk(), set=settings)
    whole, blind = sparring.doctor(run), sparring.doctor(run.path)
    assert kinds(whole.findings) == kinds(blind.findings) == {"too-short": "note"}
    assert whole.missing == [] and "Give it again" in blind.missing[0]


def test_going_on_from_a_policy_that_cannot_improve_is_no_fault(cases, trained):
    case, parent = cases["sound corridor"], trained("sound corridor")
    Path("stages.toml").write_text("[[stage]]\n[[stage]]\n")
    staged = sparring.train(case.game, set=case.settings, from_=parent, config="stages.toml")
    resumed = sparring.resume(staged, steps=12_000)
    assert (resumed.score, resumed.findings, sparring.doctor(resumed).findings) == (1, [], [])
    (resumed.path / "metrics.jsonl").unlink()
    assert sparring.doctor(resumed).examined["run"] == str(resumed.path / "stages" / "1")


def invented(game, settings, line):
    """What the metrics alone give, of 50 lines that `line` makes from the progress."""
    folder, made = Folder("run"), config.resolve(game, tables.nest(settings))
    for home in (folder, *(folder.partner(role.side.name) for role in made.partners)):
        home.path.mkdir(parents=True, exist_ok=True)
    folder.write_config(as_toml(made.table()))
    steps = [{"steps": n * 10**5, "seconds": n, "episodes": 1000 * n} for n in range(1, 51)]
    lines = [own | line(own["seconds"] / 50) for own in steps]
    folder.metrics.write_text("".join(json.dumps(one) + "\n" for one in lines))
    return symptoms.examine(read_cases(folder)[0])


def test_a_co_trained_side_is_named_and_given_its_own_algorithms_settings():
    settings = {"run.against": "learner", "side.evaders.algo.name": "ddpg"}

    def line(progress):
        shared = {"train/length": 100, "algo/value": 1}
        evader = {"train/reward/survive": 300, "algo/td_loss": 1e9, "algo/value": 1e5 * progress}
        losing = {"train/score": 1 - progress, "train/reward/capture": 10 - 10 * progress}
        return shared | losing | {f"evaders/{key}": x for key, x in (shared | evader).items()}

    diverged, mismatch = invented("pursuit", settings, line)
    assert (diverged.id, diverged.side) == ("values-diverge", "evaders")
    assert mismatch.id == "reward-mismatch"
    cured = suggested("run", diverged)
    assert cured.partners[0].settings.learning_rate == pytest.approx(2e-3 / 3, rel=0.01)
    assert cured.settings.learning_rate == 2e-3
    assert suggested("run", mismatch).partners[0].rewards["survive"] == pytest.approx(0.1 / 30, 0.1)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, {"greedy-gap": "warning"}), ({"run.against": "self"}, {}), ({"eval.sample": True}, {})],
)
def test_training_scores_are_only_compared_where_they_mean_the_same(settings, expected):
    def line(progress):
        judged = {"eval/score": 0.1, "eval/fact/red_win": 0.1, "eval/episodes": 128}
        return judged | {"train/score": 0.5, "algo/updates": 1}

    assert kinds(invented("wargame", settings | {"game.map_count": 1}, line)) == expected


def test_a_peak_between_evaluations_points_to_its_snapshot():
    def line(progress):
        judged = {"eval/score": 10, "eval/episodes": 8} if progress in (0.02, 1) else {}
        return judged | {"train/score": 10 + 400 * (0.4 < progress <= 0.5), "algo/updates": 1}

    (finding,) = invented("gym:CartPole-v1", {}, line)
    assert finding.id == "collapse" and "--from RUN@2300000" in finding.remedy
