"""A table, and its forms in CSV, Markdown and LaTeX."""

import csv
import io
import math
from dataclasses import dataclass
from typing import Any

from sparring.analysis.report.text import latex, markdown, spreadsheet

Record = dict[str, Any]
LATEX_ROWS, LATEX_COLUMNS, LATEX_LETTERS = 36, 9, 44
"""What fits a page. A larger table is set in parts, and a longer cell is wrapped."""
_WRAPPED = r"p{0.36\linewidth}"


@dataclass(frozen=True)
class Sheet:
    name: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    """For people: rounded, with intervals in words."""
    records: list[Record]
    """For programs: one number a cell, in full."""
    numeric: range = range(0)
    """The columns that are set to the right."""

    def files(self) -> dict[str, bytes]:
        return {
            f"tables/{self.name}.csv": as_csv(self.records),
            f"tables/{self.name}.md": self.markdown().encode(),
            f"tables/{self.name}.tex": self.latex().encode(),
        }

    def markdown(self) -> str:
        rule = ["--:" if at in self.numeric else ":--" for at in range(len(self.header))]
        header, *rows = ([markdown(cell) for cell in row] for row in (self.header, *self.rows))
        lines = (f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
        return f"{markdown(self.caption)}\n\n{''.join(lines)}"

    def latex(self) -> str:
        width = len(self.header)
        parts = [
            (self.rows[top : top + LATEX_ROWS], [0, *range(left, width)[:LATEX_COLUMNS]])
            for left in range(1, width, LATEX_COLUMNS)
            for top in range(0, len(self.rows), LATEX_ROWS)
        ]
        floats = (self._float(*part, first=not number) for number, part in enumerate(parts))
        return "% Needs the packages booktabs and graphicx.\n" + "\n".join(floats)

    def _float(self, rows: list[list[str]], columns: list[int], first: bool) -> str:
        def line(row: list[str]) -> str:
            return "    " + " & ".join(latex(row[at]) for at in columns) + r" \\"

        def kind(at: int) -> str:
            long = any(len(row[at]) > LATEX_LETTERS for row in (self.header, *rows))
            return _WRAPPED if long else "r" if at in self.numeric else "l"

        label = rf"\label{{tab:{self.name}}}" if first else ""
        lines = [
            r"\begin{table}",
            r"  \centering\small",
            rf"  \caption{{{latex(self.caption)}{'' if first else ' (Continued.)'}}}{label}",
            r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"  \begin{{tabular}}{{{''.join(map(kind, columns))}}}",
            r"    \toprule",
            line(self.header),
            r"    \midrule",
            *map(line, rows),
            r"    \bottomrule",
            r"  \end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def as_csv(records: list[Record]) -> bytes:
    """With a byte-order mark, without which Excel garbles Chinese."""
    text = io.StringIO()
    lines = [list(records[0]), *(known(record).values() for record in records)]
    csv.writer(text).writerows(
        [spreadsheet(cell) if isinstance(cell, str) else cell for cell in line] for line in lines
    )
    return text.getvalue().encode("utf-8-sig")


def known(record: Record) -> Record:
    """With None for each number that is not finite."""
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in record.items()
    }
