"""Reads the files that users give a game: maps, site tables and scenarios."""

from pathlib import Path

from sparring.core.errors import SparringError


def read_text(source: str | Path, limit: int) -> str:
    """A file of at most `limit` bytes. For use under `blaming`, which names it in any error."""
    path = Path(source).expanduser()
    if path.stat().st_size > limit:
        raise SparringError(f"it is over the limit of {limit:,} bytes")
    return path.read_text(encoding="utf-8-sig")
