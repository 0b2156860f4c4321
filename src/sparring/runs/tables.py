"""Settings as nested tables: reading them as users write them, and checking them."""

import contextlib
import dataclasses
import inspect
import tomllib
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

import pydantic

from sparring.core.errors import SparringError, choose

Table = dict[str, Any]
Overrides = Mapping[str, Any] | Iterable[str]
"""Settings by dotted key, as nested tables, or as `KEY=VALUE` strings."""
T = TypeVar("T")

_STRICT_NUMBERS = pydantic.ConfigDict(allow_inf_nan=False)


def read(path: Path) -> Table:
    try:
        return nest(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SparringError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SparringError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise SparringError(f"{path} is not valid TOML: {error}.") from error


def parse_value(text: str) -> Any:
    """A value typed on a command line: TOML if it is that, else a number, else the text itself."""
    text = text.strip()
    spelled = text.lower() if text.lower() in ("true", "false") else text
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {spelled}")["value"]
    with contextlib.suppress(ValueError):
        return float(text)
    return text


def nest(overrides: Overrides, keep_case: bool = False) -> Table:
    """Tables with lower-case keys. Keys under `game` keep their case: an environment owns them."""
    if isinstance(overrides, str):
        overrides = [overrides]
    pairs = overrides.items() if isinstance(overrides, Mapping) else map(_pair, overrides)
    table: Table = {}
    for key, value in pairs:
        head, dot, rest = key.strip().partition(".") if isinstance(key, str) else (key, "", "")
        head = head if keep_case else head.lower()
        if dot:
            value = {rest: value}
        if isinstance(value, Mapping):
            value = nest(value, keep_case or head == "game")
        table = merge(table, {head: value})
    return table


def flat(table: Table, prefix: str = "") -> Table:
    """By dotted keys."""
    found: Table = {}
    for key, value in table.items():
        found |= (
            flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return found


def merge(*tables: Table) -> Table:
    """Later tables win, key by key."""
    merged: Table = {}
    for table in tables:
        for key, value in table.items():
            both = isinstance(value, dict) and isinstance(merged.get(key, {}), dict)
            merged[key] = merge(merged.get(key, {}), value) if both else value
    return merged


def section(table: Table, name: str) -> Table:
    found = table.get(name, {})
    if not isinstance(found, dict):
        raise SparringError(f"{name} must be a table of settings, such as {name}.KEY = VALUE.")
    return dict(found)


def build(kind: type[T], table: Table, prefix: str) -> T:
    """A settings dataclass from a table, with every key known and every value in range."""
    hints = typing.get_type_hints(kind, include_extras=True)
    known = [f"{prefix}.{name}" for name in inspect.signature(kind).parameters]
    values = {}
    for key, value in table.items():
        path = choose("setting", f"{prefix}.{key}", known)
        name = path.removeprefix(f"{prefix}.")
        values[name] = checked(hints[name], value, path)
    return kind(**values)


def checked(hint: Any, value: Any, path: str) -> Any:
    kinds = _kinds(hint)
    if isinstance(value, str) and str not in kinds:
        value = (
            [parse_value(part) for part in value.split(",")]
            if tuple in kinds
            else parse_value(value)
        )
    if tuple in kinds and not isinstance(value, list | tuple):
        value = [value]
    if Literal in kinds and str not in kinds and isinstance(value, str):
        value = value.lower()
    if isinstance(value, bool) and bool not in kinds:
        raise SparringError(f"{path} cannot be {str(value).lower()}: it is not a switch.")
    if isinstance(value, bool):
        return value
    try:
        return pydantic.TypeAdapter(hint, config=_STRICT_NUMBERS).validate_python(value)
    except pydantic.ValidationError as error:
        reasons = "; or ".join(problem["msg"].removeprefix("Input ") for problem in error.errors())
        raise SparringError(f"{path} cannot be {value!r}: it {reasons}.") from error


def as_table(settings: Any) -> Table:
    """A settings dataclass as TOML can hold it, which is without None."""
    return {key: value for key, value in dataclasses.asdict(settings).items() if value is not None}


def _pair(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise SparringError(f"A setting is written KEY=VALUE, not {text!r}.")
    return key, parse_value(value)


def _kinds(hint: Any) -> set[Any]:
    """Every type that a hint mentions, at any depth."""
    origin = typing.get_origin(hint)
    if origin is None or origin is Literal:
        return {origin or hint}
    parts = typing.get_args(hint)[:1] if origin is typing.Annotated else typing.get_args(hint)
    return {origin}.union(*map(_kinds, parts))
