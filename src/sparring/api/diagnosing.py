"""`doctor` and `check`."""

import os

from sparring.adapters.sources import Factory
from sparring.analysis.doctor import fresh, symptoms
from sparring.analysis.doctor.case import read_cases
from sparring.analysis.doctor.checkup import Checkup
from sparring.analysis.doctor.finding import Diagnosis, ranked
from sparring.api.arguments import plain_file_errors
from sparring.api.training import Run
from sparring.core.errors import SparringError, choose
from sparring.runs import tables
from sparring.runs.arena import identify
from sparring.runs.fixture import arrange
from sparring.runs.folder import Folder
from sparring.runs.players import Trained


@plain_file_errors()
def doctor(run: str | os.PathLike[str], *, game: str | Factory | None = None) -> Diagnosis:
    """Say why a run failed, from its metrics and a few fresh episodes. It writes nothing.

    `game` is needed only if the run was given a Python function, or its file has moved.
    """
    folder = Folder(os.fspath(run))
    if not any(path.is_file() for path in (folder.config, folder.metrics, folder.best)):
        raise SparringError(f"{folder.path} is not a run folder: it has no config.toml.")
    if game := game or (run.factory if isinstance(run, Run) else None):
        identify(game)
    cases, missing = read_cases(folder)
    if not cases[0].history.lines and (stages := folder.stages()):
        begun = [stage for stage in stages if stage.metrics.exists()] or stages[:1]
        earlier = doctor(begun[-1].path, game=game)
        earlier.missing.insert(0, f"The last stage has not begun, so this is {begun[-1].path}.")
        return earlier
    findings, played = symptoms.examine(cases), 0
    for case in cases:
        if case.policy is None:
            continue
        files = tuple(other.policy for other in cases if other.policy)
        player = Trained(str(folder.path), files, folder if "game" in case.config else None)
        try:
            fixture = arrange(player, game, case.policy.header.side, {}, judged=False)
            found, steps = fresh.examine(case, fixture)
        except SparringError as error:
            missing.append(f"No fresh episodes were played. {error}")
        else:
            findings, played = findings + found, played + steps
    examined = {"run": str(folder.path), "steps": int(cases[0].total("steps"))}
    return Diagnosis(
        ranked(findings), examined | {"fresh_steps": played}, [*dict.fromkeys(missing)]
    )


@plain_file_errors()
def check(game: str | Factory, *, set: tables.Overrides = (), trace: bool = False) -> Diagnosis:
    """Play a game at random for a few seconds, and report what would spoil training on it.

    `set` takes `game.*` and `reward.*` settings. With `trace`, `examined["trace"]` holds the first
    episode, step by step.
    """
    wishes = tables.nest(set)
    for key in wishes:
        choose("table of settings for a check", key, ("game", "reward"))
    checkup = Checkup(*identify(game))
    with checkup.listener:
        if arena := checkup.open(tables.section(wishes, "game"), tables.section(wishes, "reward")):
            checkup.play(arena, trace)
    return checkup.diagnosis()
