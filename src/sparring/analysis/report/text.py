"""Names and numbers as text that stays text, wherever it is put."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

_LATEX = (
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # After the end of a row, these would be options.
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
    # Text fonts have no Greek, and variants are often named after it.
    | {
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    }
)


def printable(text: str) -> str:
    """On one line, without control characters."""
    return " ".join("".join(mark if mark.isprintable() else " " for mark in text).split())


def latex(text: str) -> str:
    escaped = "".join(_LATEX.get(mark, mark) for mark in printable(text))
    escaped = re.sub(r"-(?=-)", "-{}", escaped)
    return re.sub(r"(?<![^ (])-(?=\d)", "$-$", escaped)


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", printable(text))


def spreadsheet(text: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    text = printable(text)
    return f"'{text}" if unicodedata.normalize("NFKC", text).startswith(tuple("=+-@")) else text


def file_stems(names: Iterable[str]) -> list[str]:
    """Short, with no folder in them, and different even where file names ignore letter case."""
    plain = (unicodedata.normalize("NFKC", name).casefold() for name in names)
    return distinct((re.sub(r"[\W_]+", "-", name)[:40].strip("-") or "game" for name in plain), "-")


def distinct(names: Iterable[str], joint: str = " #") -> list[str]:
    """The names, with a number after any that is taken."""
    taken: Counter[str] = Counter()
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name}{joint}{taken[name]}"
        taken[free] = 1
    return list(taken)


def has_chinese(text: str) -> bool:
    return any(unicodedata.east_asian_width(mark) in "WF" for mark in set(text))


def shown(setting: Any) -> str:
    if setting is None:
        return "unset"
    plain = isinstance(setting, str)
    return printable(setting if plain else json.dumps(setting, ensure_ascii=False, default=str))


def estimate(value: float, low: float, high: float, decimals: int) -> str:
    interval = f" ({low:z.{decimals}f} to {high:z.{decimals}f})" if math.isfinite(low) else ""
    return f"{value:z.{decimals}f}{interval}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 8) -> str:
    words = list(items)
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
