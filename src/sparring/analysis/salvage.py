"""The policy that is left of a run that may be unfinished or damaged."""

from pathlib import Path

from sparring.core.errors import SparringError
from sparring.runs.folder import Folder
from sparring.runs.policy_file import PolicyFile


def salvage(home: Folder, code: list[Path]) -> tuple[PolicyFile | None, list[str]]:
    """The best, or else the latest that can be read, and what is wrong with those before it.

    `code` is the whole run's, since a partner's `home` has no config.
    """
    faults: list[str] = []
    snapshots = map(home.snapshots.at, reversed(home.snapshots.steps()))
    for path in filter(Path.is_file, (home.best, home.last, *snapshots)):
        try:
            return PolicyFile(path, code=code), faults
        except (SparringError, OSError) as error:
            faults.append(str(error))
    return None, faults
