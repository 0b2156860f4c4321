"""Writes docs/reference.md from the settings classes: python docs/make_reference.py"""

import dataclasses
import json
import types
import typing
from pathlib import Path

from sparring import games
from sparring.adapters.host.console import Options as AtariOptions
from sparring.engine.judge import EvalSettings
from sparring.learners import ALGORITHMS
from sparring.runs.config import RunSettings

PAGE = Path(__file__).with_name("reference.md")
HEAD = """# Settings reference

`python docs/make_reference.py` writes this page from the settings classes. The defaults are those
beneath the [presets](settings.md#presets), which change many of them.
"""
WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
BOUNDS = [("ge", "from"), ("gt", "above"), ("le", "to"), ("lt", "below")]


def values(hint) -> str:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        limits = [(word, getattr(part, key, None)) for part in parts[1:] for key, word in BOUNDS]
        bounds = (f"{word} {limit:,}" for word, limit in limits if limit is not None)
        return " ".join([values(parts[0]), *bounds])
    if origin in (typing.Union, types.UnionType):
        return "; or ".join(values(part) for part in parts if part is not type(None))
    if origin is typing.Literal:
        return ", ".join(f"`{part}`" for part in parts)
    return WORDS.get(hint) or ("a table" if origin is dict else "a list")


def rows(table: str, kind: type, pages: list[str]) -> dict[str, str]:
    """Raises `LookupError` for a key that none of the pages explains."""
    hints, found = typing.get_type_hints(kind, include_extras=True), {}
    texts = {name: PAGE.with_name(f"{name}.md").read_text("utf-8") for name in pages}
    for field in dataclasses.fields(kind):
        key = f"`{table}.{field.name}`"
        if not (page := next((name for name in pages if key in texts[name]), None)):
            raise LookupError(f"{key} is not explained in {', '.join(pages)}.")
        unset = field.default in (None, dataclasses.MISSING)
        default = "" if unset else f"`{json.dumps(field.default)}`"
        found[key] = f"| {key} | {values(hints[field.name])} | {default} | [{page}]({page}.md) |"
    return found


def text() -> str:
    general = ["settings", "environments", "extending", "studies", "imitation", "pixels"]
    sections = {
        "run": rows("run", RunSettings, general),
        "eval": rows("eval", EvalSettings, general),
    }
    families = {"ppo": "ppo", "q": "q-learning", "ddpg": "ddpg", "clone": "imitation"}
    for package, page in families.items():
        own = {
            n: a for n, a in ALGORITHMS.items() if a.settings.__module__.split(".")[2] == package
        }
        section = sections[f"algo: {', '.join(own)}"] = {}
        for algorithm in own.values():
            pages = [page, "imitation", "q-learning"]
            section |= rows("algo", algorithm.settings, pages) | section
            sections["net"] = rows("net", algorithm.net, [*general, page]) | sections.get("net", {})
    for family in games.families():
        name = family.names[0].partition("/")[0]
        page = "q-learning" if name == "matrix" else name
        sections[f"game: {name}"] = rows("game", family.options, [page])
    sections["game: Atari"] = rows("game", AtariOptions, ["pixels"])
    heading = "| Key | Takes | Default | See |\n|---|---|---|---|\n"
    tables = (
        f"\n## {name}\n\n{heading}" + "\n".join(own.values()) for name, own in sections.items()
    )
    return HEAD + "\n".join(tables) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
