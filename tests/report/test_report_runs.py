"""Which runs a report counts, how it groups them, and what it concludes."""

import csv
import json
import math
import shutil
from pathlib import Path

import pytest
from kit.invented import exact, write

import sparring
from sparring.cli import main

pytestmark = pytest.mark.usefixtures("undrawn")


def seeds(name, scores, **options):
    for seed, score in enumerate(scores):
        write(
            f"runs/{name}/{seed}", exact(score, rate=name.startswith("rate")), seed=seed, **options
        )


def column(report, table, key, by="method"):
    return {line[by]: line[key] for line in report.tables[table]}


def test_real_runs_in_stages_are_one_group_with_their_own_scores():
    Path("stages.toml").write_text("[[stage]]\n[[stage]]\n")
    tiny = {"run.copies": 4, "algo.rollout": 4, "eval.episodes": 8, "net.hidden": [4]}
    options = {"algo": "vdn", "steps": 32, "config": "stages.toml", "set": tiny}
    runs = [sparring.train("matrix/qtran", seed=s, out=f"runs/{s}", **options) for s in (0, 1)]
    report = sparring.report("runs")
    assert column(report, "runs", "score", "run") == {"0": runs[0].score, "1": runs[1].score}
    assert column(report, "scores", "seeds") == {"VDN": 2}
    methods = Path("runs/report/methods.md").read_text()
    assert all(
        words in methods for words in ("32 environment steps", "8 episodes", "1 earlier stage")
    )


def test_scores_and_verdicts_by_hand():
    seeds("a", [1, 2, 3], algo="vdn")
    seeds("b", [1.5, 2.5, 3.5], algo="qmix")
    seeds("c", [-20, -21, -22], algo="iql")
    seeds("d", [0], algo="qplex")
    report = sparring.report("runs")
    best = report.tables["scores"][0]
    reach = 4.30265273 / math.sqrt(3)
    assert (best["mean"], best["low"], best["high"]) == pytest.approx(
        (2.5, 2.5 - reach, 2.5 + reach)
    )
    assert report.findings == [
        "On game, QMIX has the highest mean score, 2.50 (0.02 to 4.98). It is better than IQL. "
        "Its difference from VDN is within noise. There are too few seeds to compare it with QPLEX."
    ]
    clear = min(report.tables["comparisons"], key=lambda line: line["p"] or 1)
    assert clear["adjusted_p"] == pytest.approx(6 * clear["p"])


def test_only_a_rate_has_its_interval_cut_at_one():
    seeds("rate", [0.9, 1.0, 1.0], game="rate")
    seeds("points", [0.9, 1.0, 1.0], game="points")
    highs = column(sparring.report("runs"), "scores", "high", "game")
    assert highs["rate"] == 1 < highs["points"]


def test_runs_with_other_settings_are_kept_apart():
    seeds("slow", [1, 2], variant="mine")
    seeds("quick", [5, 6], variant="mine", settings={"algo.learning_rate": 0.01})
    write("runs/more", exact(3), seed=2, variant="mine", settings={"run.checkpoint_seconds": 1})
    report = sparring.report("runs")
    assert column(report, "scores", "mean") == {
        "PPO (mine, algo.learning_rate=0.01)": 5.5,
        "PPO (mine, algo.learning_rate=0.001)": 2,
    }
    assert any("algo.learning_rate, and are kept apart" in note for note in report.cautions)


def test_a_preset_names_the_many_settings_that_it_moves():
    seeds("fast", [1])
    seeds("paper", [2], settings={"run.preset": "paper", **{f"algo.{k}": 1 for k in "abcd"}})
    labels = column(sparring.report("runs"), "scores", "mean")
    assert list(labels) == ["PPO (run.preset=paper, etc.)", "PPO (run.preset=fast, etc.)"]


def test_unlike_tests_are_pointed_out_and_sides_are_not_compared():
    seeds("a", [1], settings={"game.speed": 1})
    seeds("b", [2], settings={"game.speed": 2, "versions.jax": "0.11"})
    seeds("c", [3], settings={"run.side": "prey"})
    report = sparring.report("runs")
    assert column(report, "scores", "mean", "game").keys() == {"game (team)", "game (prey)"}
    said = " ".join(report.cautions)
    assert "differ in game.speed, so they may not face the same test" in said
    assert "different versions of jax" in said


def test_only_whole_finished_runs_count_and_each_seed_once():
    seeds("good", [1, 3])
    shutil.copytree("runs/good/0", "runs/twin")
    write("runs/running", exact(None), seed=2)
    more = {"steps": 3000, "seconds": 30, "eval/score": 9}
    write("runs/extended", [*exact(9), more], seed=3)
    write("runs/about-to-extend", exact(9), seed=4, settings={"run.steps": 5000})
    write("runs/nan", exact(math.nan), seed=5)
    with (write("runs/torn", exact(9), seed=6) / "metrics.jsonl").open("ab") as file:
        file.write(b'\xff{"steps": 1\n')
    (write("runs/bad-config", exact(9)) / "config.toml").write_text("[run")
    (write("runs/bad-tag", exact(9), seed=7) / "study.json").write_text("[]")
    failed = write("runs/failed", [], seed=8, variant="")
    (failed / "config.toml").unlink()
    (failed / "failure.txt").write_text("Out of <memory>.")
    Path("runs/config.toml").write_text("[algo]\nname = 'ppo'")  # The user's own, and no run.
    Path("runs/loop").symlink_to(Path("runs").resolve())
    report = sparring.report("runs")
    assert column(report, "runs", "status", "run") == (
        dict.fromkeys(["good/0", "good/1"], "finished")
        | dict.fromkeys(["running", "extended", "about-to-extend"], "unfinished")
        | dict.fromkeys(["nan", "torn", "bad-config", "bad-tag"], "damaged")
        | {"twin": "repeat", "failed": "failed"}
    )
    assert [(line["seeds"], line["mean"]) for line in report.tables["scores"]] == [(2, 2)]
    assert "Out of &lt;memory&gt;." in report.path.read_text("utf-8")


def test_a_run_that_diverged_is_left_out_of_its_own_method():
    seeds("a", [1, 3, math.nan])
    report = sparring.report("runs")
    assert column(report, "runs", "method", "seed") == {0: "PPO", 1: "PPO", 2: "PPO"}
    assert column(report, "scores", "mean") == {"PPO": 2}
    assert "We left out 1 run with no final score." in Path("runs/report/methods.md").read_text()


def test_the_methods_section_names_every_method_that_had_earlier_stages():
    for algo, stages in {"dqn": 0, "iql": 1, "qmix": 2, "vdn": 1}.items():
        write(f"runs/{algo}", exact(1), algo=algo)
        for number in range(1, stages + 1):
            write(f"runs/{algo}/stages/{number}", exact(1), algo=algo)
    sparring.report("runs")
    told = " IQL and VDN began with 1 earlier stage. QMIX began with 2 earlier stages."
    assert told in Path("runs/report/methods.md").read_text()


def test_an_extended_run_has_its_last_test():
    write("runs/a", [*exact(1), {"steps": 3000, "seconds": 30, "test/score": 2}])
    assert column(sparring.report("runs/a"), "scores", "mean") == {"PPO": 2}


def test_runs_that_fall_short_are_censored():
    curves = {"vdn": [(1, 1, 1), (0, 0, 1), (0, 0, 0)], "iql": [(1, 0, 0), (0, 0, 0), (0, 0, 0)]}
    for algo, own in curves.items():
        for seed, curve in enumerate(own):
            write(f"runs/{algo}{seed}", exact(curve[-1], curve), algo=algo, seed=seed)
    report = sparring.report("runs", target=1)
    assert column(report, "time-to-score", "reached") == {"VDN": 2, "IQL": 1}
    assert column(report, "time-to-score", "median_steps") == {"VDN": 3000, "IQL": None}
    assert column(report, "time-to-score", "median_seconds") == {"VDN": 30, "IQL": None}
    assert r"\> 3,000 (from 1,000)" in Path("runs/report/tables/time-to-score.md").read_text()


def test_a_curve_keeps_the_last_score_of_a_run_that_stopped():
    for seed, curve in enumerate([(0, 4), (2, 2, 8)]):
        write(
            f"runs/{seed}",
            exact(4, curve),
            seed=seed,
            settings={"run.steps": 9000, "run.stop_at": 4},
        )
    assert column(sparring.report("runs"), "time-to-score", "target") == {"PPO": 4}
    with Path("runs/report/tables/curves-game.csv").open(encoding="utf-8-sig") as file:
        points = [line for line in csv.DictReader(file) if line["by"] == "steps"]
    assert [float(line["mean"]) for line in points] == [1, 3, 6]
    assert float(points[0]["high"]) == pytest.approx(1 + 12.7062)


def test_games_are_scaled_before_they_are_combined():
    seeds("rate-a", [0.8, 0.6], game="duel", algo="qmix")
    seeds("rate-b", [0.1, 0.7], game="duel", algo="vdn")
    seeds("rate-c", [0.1, 0.2], game="duel", algo="iql")
    seeds("a", [1000, 500], game="maze", algo="qmix")
    seeds("b", [300, 200], game="maze", algo="vdn")
    report = sparring.report("runs")
    assert column(report, "scales", "one", "game") == {"duel": 1, "maze": 1000}
    means = column(report, "interquartile-means", "interquartile_mean")
    assert means == pytest.approx({"QMIX": 0.7, "VDN": 0.25})
    assert report.tables["probabilities"][0]["probability"] == (0.75 + 1) / 2
    assert any("Not combined" in note and "IQL" in note for note in report.cautions)
    given = sparring.report("runs", scale={"maze": (0, 100)})
    assert column(given, "interquartile-means", "interquartile_mean")["VDN"] == pytest.approx(1.35)


def test_many_methods_are_compared_with_the_best_but_corrected_for_all_pairs():
    for number in range(13):
        seeds(str(number), [number, number + 0.1], variant=str(number))
    lines = sparring.report("runs").tables["comparisons"]
    assert [line["first"] for line in lines] == ["PPO (12)"] * 12
    assert lines[-1]["adjusted_p"] == pytest.approx(78 * lines[-1]["p"])


def test_the_command_prints_strict_json(capsys):
    seeds("a", [1], game="x=y")
    main(["report", "runs", "--target", "-5", "--target", "X=Y=1e3", "--out", "there", "--json"])
    result = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert Path(result["report"]) == Path("there/index.html")
    assert result["tables"]["time-to-score"][0]["target"] == 1000


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("nowhere", {}, "is not a folder"),
        ("empty", {}, "holds no runs"),
        ("runs", {"target": "high"}, "--target cannot be"),
        ("runs", {"target": math.nan}, "--target cannot be"),
        ("runs", {"target": {"gmae": 1}}, "Did you mean 'game'"),
        ("runs", {"scale": "game=5,1"}, "the lower first"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(folder, options, message):
    seeds("a", [1])
    Path("empty").mkdir()
    with pytest.raises(sparring.SparringError, match=message):
        sparring.report(folder, **options)
    assert not Path(folder, "report").exists()


def test_a_run_that_had_to_compile_does_not_hide_the_curve_by_seconds():
    for seed, delay in enumerate([100, 0, 0]):
        lines = [line | {"seconds": line["seconds"] + delay} for line in exact(3, (0, 3))]
        write(f"runs/{seed}", lines, seed=seed)
    sparring.report("runs")
    with Path("runs/report/tables/curves-game.csv").open(encoding="utf-8-sig") as file:
        points = [line for line in csv.DictReader(file) if line["by"] == "seconds"]
    assert {float(line["at"]): float(line["mean"]) for line in points} == {
        10: 0,
        20: 2,
        110: 2,
        120: 3,
    }
