"""Puts a report together: the page, its LaTeX twin, and their figures and tables."""

import base64
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from sparring.analysis import figures
from sparring.analysis.report import destination, findings, gallery, methods, roster, tables, text
from sparring.analysis.report.overall import Overall
from sparring.analysis.report.results import Results
from sparring.analysis.report.sheets import Record, Sheet, as_csv, known

PAGE = "index.html"


@dataclass(frozen=True)
class Report:
    """A report that has been written. As a path, it is its page."""

    path: Path
    findings: list[str]
    cautions: list[str]
    tables: dict[str, list[Record]]
    """The lines of the CSV files, by name, with None for what cannot be known."""

    def to_dict(self) -> dict[str, Any]:
        words = {"findings": self.findings, "cautions": self.cautions}
        return {"report": str(self.path), **words, "tables": self.tables}

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Report({str(self.path)!r})"


def write(
    folder: Path,
    title: str,
    entries: list[roster.Entry],
    games: list[Results],
    overall: Overall | None,
) -> Report:
    stems, looks = text.file_stems(game.game for game in games), gallery.shared_looks(games)
    combined = overall if overall and overall.means else None
    with figures.style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # One caution says it for them all.
        drawn = [gallery.of_game(*pair, looks) for pair in zip(games, stems, strict=True)]
        together = gallery.of_all_games(combined, looks) if combined else []
    said = [*map(findings.of_game, games), *([findings.of_all_games(overall)] if overall else [])]
    cautions = findings.cautions([entry.run for entry in entries], games, overall)
    labels = "".join(group.game + group.label for game in games for group in game.groups)
    cautions += filter(None, [figures.font_advice(labels)])
    results = _filled(tables.final_scores(games), tables.times_to_target(games))
    pairs = _filled(tables.differences(games))
    across = _filled(*tables.across_games(combined)) if combined else []
    settings = [tables.settings(*pair) for pair in zip(games, stems, strict=True)]
    runs, paragraphs = roster.sheet(entries), methods.paragraphs(games, overall)

    files = {"methods.md": "\n\n".join(map(text.markdown, paragraphs)).encode() + b"\n"}
    files["methods.tex"] = "\n\n".join(map(text.latex, paragraphs)).encode() + b"\n"
    for sheet in (*results, *pairs, *across, *settings, runs):
        files |= sheet.files()
    for plot in (*(plot for plots in drawn for plot in plots), *together):
        files |= plot.files()
    for game, stem in zip(games, stems, strict=True):
        if points := tables.curve_points(game, gallery.main_score(game.groups)):
            files[f"tables/curves-{stem}.csv"] = as_csv(points)
    content = {
        "title": text.printable(title),
        "findings": said,
        "cautions": cautions,
        "results": results,
        "games": list(zip(games, drawn, strict=True)),
        "together": together,
        "across": across,
        "pairs": pairs,
        "methods": paragraphs,
        "settings": settings,
        "runs": runs,
        "entries": [(entry, entry.link(folder)) for entry in entries],
    }
    page = _templates().get_template("page.html").render(content)
    twin = _templates().get_template("report.tex").render(content, chinese=text.has_chinese(page))
    destination.publish(folder, files | {"report.tex": twin.encode(), PAGE: page.encode()})
    records = {one.name: list(map(known, one.records)) for one in (*results, *pairs, *across, runs)}
    return Report(folder / PAGE, said, cautions, records)


def _filled(*sheets: Sheet) -> list[Sheet]:
    return [sheet for sheet in sheets if sheet.rows]


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sparring.analysis.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"latex": text.latex, "printable": text.printable}
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment
