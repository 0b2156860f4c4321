"""What a report writes, and what it leaves alone."""

import csv
import html.parser
import json
import shutil
import subprocess
import urllib.parse
from pathlib import Path

import numpy as np
import pytest
from kit.invented import exact, lifelike, write
from kit.runs import contents
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from PIL import Image

import sparring
from sparring.analysis import figures
from sparring.analysis.report import plots, text

GAME = "../../追捕 <b>&amp; $x^$ #1"
VARIANTS = ["=1+1", r"<script>a|b</script> \input{x} 5% _λ_ [y](z) --~", '稠密, "奖励"']
needs_font = pytest.mark.skipif(not figures.chinese_fonts(), reason="needs a Chinese font")


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, chance = tmp_path_factory.mktemp("names") / "a" / "研究", np.random.default_rng(0)
    for number, variant in enumerate(VARIANTS * 2):
        lines = lifelike(chance, 0.8, 0.3)
        run = write(root / f"#{number} 号", lines, game=GAME, variant=variant, seed=number)
    (run / "replay.html").write_text("")
    return sparring.report(root).path.parent


def test_the_page_is_offline_and_names_stay_text(folder):
    page = Page((folder / "index.html").read_text("utf-8"))
    assert {GAME, *(f"PPO ({variant})" for variant in VARIANTS)} <= set(page.texts)
    assert not {"script", "b", "link"} & {tag for tag, _ in page.tags}
    sources = [own["src"] for _, own in page.tags if "src" in own]
    assert [source[:15] for source in sources] == ["data:image/png;"] * 3
    links = [urllib.parse.urlsplit(own["href"]).path for _, own in page.tags if "href" in own]
    files = [folder / urllib.parse.unquote(link) for link in links if link]
    assert all(file.is_file() for file in files)
    assert "replay.html" in {file.name for file in files}


def test_every_figure_is_a_png_and_a_pdf_inside_the_report(folder):
    pictures = sorted(folder.parents[2].rglob("*.png"))
    assert [file.name.split("-")[0] for file in pictures] == ["curves", "losses", "scores"]
    for file in pictures:
        assert file.parent == folder / "figures"
        with Image.open(file) as picture:
            assert picture.width == 1260
        assert file.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_csv_suits_a_spreadsheet(folder):
    content = (folder / "tables/scores.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    lines = list(csv.DictReader(content.decode("utf-8-sig").splitlines()))
    assert {line["variant"] for line in lines} == {"'=1+1", *VARIANTS[1:]}
    assert all(text.spreadsheet(name)[0] == "'" for name in ("\t=1", " @x", "-x", "\uff1d1"))


def test_markdown_shows_the_names(folder):
    source = (folder / "tables/scores.md").read_text("utf-8")
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(source))
    assert {GAME, *(f"PPO ({variant})" for variant in VARIANTS)} <= set(page.texts)


def test_latex_by_hand():
    escaped = r"{[}a\_b{]} 5\% \textbackslash{}x\{\} $\gamma$ $-$1 v-1 -{}-"
    assert text.latex("[a_b] 5% \\x{}\nγ -1 v-1 --") == escaped  # noqa: RUF001


@pytest.mark.skipif(not shutil.which("xelatex"), reason="needs XeLaTeX")
def test_latex_compiles_with_every_character(folder, tmp_path):
    if subprocess.run(["kpsewhich", "ctex.sty"], capture_output=True).returncode:
        pytest.skip("needs the LaTeX package ctex")
    command = [
        "xelatex",
        "-no-pdf",
        "-halt-on-error",
        f"-output-directory={tmp_path}",
        "report.tex",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-2000:]
    assert b"Missing character" not in (tmp_path / "report.log").read_bytes()


def test_file_names_differ_on_any_system():
    names = ["A/b", "a:B", "a-b-2", "..", "\0", "长" * 300]
    assert text.file_stems(names) == ["a-b", "a-b-2", "a-b-2-2", "game", "game-2", "长" * 40]


@needs_font
@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_is_drawn_and_not_boxed():
    def drawn(label):
        with figures.style():
            figure = Figure((1, 1))
            figure.add_subplot().set_title(label)
            return plots.Plot.of(figure, "", "").png

    assert drawn("稠密") != drawn("稀疏")
    assert figures.font_advice("稠密") == ""


def test_a_missing_font_is_named(undrawn, monkeypatch):
    monkeypatch.setattr(figures, "chinese_fonts", list)
    write("runs/a", exact(1), variant="稠密")
    assert "install Noto Sans CJK" in sparring.report("runs").cautions[-1]


def test_a_study_with_no_finished_run_shows_how_far_it_is():
    write("runs/a", exact(None, (0, 1, 2)))
    write("runs/b", [], game="other")
    report = sparring.report("runs")
    assert report.findings[0] == "On game, no run has finished."
    assert Path("runs/report/figures/curves-game.png").exists()


def test_a_later_report_replaces_only_its_own_files(undrawn):
    write("runs/a", exact(1), game="old")
    write("runs/b", exact(1), game="kept")
    sparring.report("runs")
    shutil.rmtree("runs/a")
    Path("runs/report/tables/notes.txt").write_text("mine")
    listing = Path("runs/report/.report.json")
    names = json.loads(listing.read_text())["files"]
    listing.write_text(json.dumps({"files": [*names, "../b/config.toml"]}))
    before = contents("runs/b")
    sparring.report("runs")
    assert not list(Path("runs/report").rglob("*old*"))
    assert Path("runs/report/tables/notes.txt").read_text() == "mine"
    assert contents("runs/b") == before

    write("runs/c", exact(1), game="new")
    Path("runs/report/tables/settings-new.csv").write_text("mine")
    with pytest.raises(sparring.SparringError, match="was not written by a report"):
        sparring.report("runs")


def test_a_folder_of_the_users_is_refused():
    write("runs/a", exact(1))
    Path("runs/report").mkdir()
    Path("runs/report/index.html").write_text("mine")
    with pytest.raises(sparring.SparringError, match="not the folder of a report"):
        sparring.report("runs")
    assert contents("runs/report") == {Path("runs/report/index.html"): b"mine"}
