"""The manual's snippets run, on tiny budgets, and its links and names are real."""

import re
import runpy
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest

import sparring
from sparring.analysis.doctor import sample
from sparring.api import competing, imitating, studying, training  # noqa: F401  (before patching)
from sparring.cli import main
from sparring.cli.commands import app
from sparring.runs import config, fixture

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
READINGS = [
    "README install usage reports export q-learning",
    "pursuit settings sides skills diagnosis",
    "wargame watching imitation miaosuan",
    "battle pretrained environments pixels",
    "realm kaiwu",
]
"""Pages that are read in turn in one folder, since each uses the runs of those before it."""
THEIRS = re.compile(r"map_1\.json|map_9601|10\.0\.0\.1|--scale|examples/study")
"""What needs a platform's files or a cluster, or is run by the tests of studies and reports."""
TINY = {
    "run": {"steps": 1, "copies": 4},
    "algo": {"rollout": 8},
    "eval": {"episodes": 2, "periodic_episodes": 2, "max_steps": 20},
}


def snippets(page):
    found = re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.S)
    return [(kind, textwrap.dedent(text)) for kind, text in found]


def commands(text):
    lines = [shlex.split(line, comments=True) for line in text.splitlines()]
    return [words[1:] for words in lines if words[:1] == ["sparring"]]


@pytest.fixture
def tiny(monkeypatch):
    """Every setting is checked as it is written, and then the budgets shrink."""
    stack, open_venue = config.stack, fixture.open_venue

    def venue(player, game, wishes, *more):
        return open_venue(player, game, stack(wishes, {"eval": TINY["eval"]}), *more)

    monkeypatch.setattr(config, "stack", lambda *layers: stack(*layers, TINY))
    for module in (fixture, competing):
        monkeypatch.setattr(module, "open_venue", venue)
    monkeypatch.setattr(sample, "STEPS", 32)
    shutil.copytree(ROOT / "examples", "examples")
    Path("my_env.py").write_text(
        "import gymnasium\ndef make(): return gymnasium.make('CartPole-v1')"
    )


@pytest.mark.parametrize("reading", READINGS)
def test_the_manuals_snippets_run(reading, tiny):
    for name in reading.split():
        page = snippets(next(page for page in PAGES if page.stem == name))
        for kind, text in page:
            if kind == "toml":
                file = Path(text.splitlines()[0].removeprefix("# "))
                file.parent.mkdir(exist_ok=True)
                file.write_text(text)
        for kind, text in page:
            for words in commands(text) if kind == "sh" else ():
                if not THEIRS.search(" ".join(words)):
                    main(words)
            if kind == "python" and not THEIRS.search(text):
                Path("snippet.py").write_text(text)
                runpy.run_path("snippet.py", {"sparring": sparring})
    assert list(Path("runs").glob("*/policy.safetensors"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for kind, text in snippets(page):
        for words in commands(text) if kind == "sh" else ():
            assert app.parse_args(words, exit_on_error=False)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_the_reference_is_current_and_every_setting_is_explained():
    written = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["text"]()
    assert written == (ROOT / "docs" / "reference.md").read_text("utf-8")


def test_each_of_forty_faults_names_checks_that_exist():
    page = (ROOT / "docs" / "reliability.md").read_text("utf-8")
    assert re.findall(r"(?m)^\| (\d+) ", page) == [str(number) for number in range(1, 41)]
    files = [*ROOT.glob("tests/**/*.py"), ROOT / "benchmarks" / "faults.py"]
    defined = re.findall(r"def (\w+)\(", "".join(file.read_text("utf-8") for file in files))
    assert set(re.findall(r"`(\w+)`", page)) <= set(defined)
