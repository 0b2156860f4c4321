"""The three observations. Each module gives its `FIELDS`, its default `TRAIL` and `observe`."""

from sparring.games.realm.observe import compact, kaiwu, view

MODES = {"compact": compact, "view": view, "kaiwu": kaiwu}
ABOUT_CHESTS = ("chests", "chests_left", "sites")
"""The fields that the task without chests leaves out."""
