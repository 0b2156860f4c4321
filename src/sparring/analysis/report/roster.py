"""Every run that was found: its score, or why it has none, and its replay."""

import os
import urllib.parse
from pathlib import Path
from typing import NamedTuple

from sparring.analysis.report.groups import Group, label
from sparring.analysis.report.runs import Run
from sparring.analysis.report.sheets import Sheet
from sparring.analysis.report.text import printable, shown

REASON_LETTERS = 400


class Entry(NamedTuple):
    run: Run
    game: str
    method: str

    @property
    def reason(self) -> str:
        """Both ends of a long message, since a traceback names its cause last."""
        text, half = printable(self.run.reason), REASON_LETTERS // 2
        return text if len(text) <= REASON_LETTERS else f"{text[:half]} ... {text[-half:]}"

    def link(self, folder: Path) -> str:
        """The address of the replay, from a page in `folder`."""
        if (replay := self.run.replay) is None:
            return ""
        try:
            way = os.path.relpath(replay.resolve(), folder.resolve())
        except ValueError:  # It is on another drive.
            return replay.resolve().as_uri()
        return urllib.parse.quote(os.fsencode(Path(way).as_posix()))


def entries(runs: list[Run], groups: list[Group]) -> list[Entry]:
    grouped = [Entry(run, group.game, group.label) for group in groups for run in group.runs]
    return grouped + [
        Entry(run, printable(run.game), label(run)) for run in runs if not run.settings
    ]


def sheet(roster: list[Entry]) -> Sheet:
    rows, records = [], []
    for entry in roster:
        run, game, method = entry
        name, score = printable(run.name), run.score if run.status == "finished" else None
        steps, seconds = run.last.get("steps"), run.last.get("seconds")
        figures = (
            "" if value is None else f"{value:{form}}"
            for value, form in ((score, ".5g"), (steps, ",.0f"), (seconds, ",.1f"))
        )
        rows.append([name, game, method, run.status, shown(run.seed), *figures])
        records.append(
            {"run": name, "game": game, "method": method, "algo": run.algo}
            | {"variant": run.variant, "seed": run.seed, "status": run.status, "score": score}
            | {"steps": steps and round(steps), "seconds": seconds, "reason": entry.reason}
        )
    header = ["Run", "Game", "Method", "Status", "Seed", "Score", "Steps", "Seconds"]
    return Sheet("runs", "Every run.", header, rows, records, range(4, 8))
