"""A run in stages: each is a run of its own, which starts from the best policy of the last."""

import dataclasses

from sparring.adapters.sources import Factory
from sparring.core import user_code
from sparring.core.errors import SparringError
from sparring.runs import assembly, tables
from sparring.runs.config import Config, RunSettings, adopted, pop_name, resolve, stack
from sparring.runs.folder import Folder, as_toml
from sparring.runs.inheritance import check_heir, find_parent, heritage, lineage
from sparring.runs.players import find_player
from sparring.runs.policy_file import Header
from sparring.runs.tables import Table, section

MAX_STAGES = 100


def plan(game: str | Factory | None, file: Table, *overrides: Table) -> list[Config]:
    """The config of every `[[stage]]` in a file, or the one config of a file that has none."""
    common = dict(file)
    stages = tables.checked(list[dict], common.pop("stage", [{}]), "stage")
    if not 1 <= len(stages) <= MAX_STAGES:
        raise SparringError(f"A config may have 1 to {MAX_STAGES} [[stage]] tables.")
    configs: list[Config] = []
    for stage in map(tables.nest, stages):
        named = pop_name(section(stage, "game")) or game
        wishes = stack(*adopted(named, (common, stage, *overrides)))
        start_from = tables.build(RunSettings, section(wishes, "run"), "run").start_from
        headers, parent = [], f"stage {len(configs)}" if configs else str(start_from)
        if configs:
            headers = [assembly.policy_header(configs[-1], role) for role in configs[-1].roles]
        elif start_from:
            headers = [file.header for file in find_parent(start_from).files]
        configs.append(
            _pinned(_heir(named, wishes, headers, parent) if headers else resolve(named, wishes))
        )
    return configs


def lay_out(folder: Folder, configs: list[Config]) -> None:
    """Write every stage's config, so that `resume` finds the whole plan. The last is the run."""
    homes = [*map(folder.stage, range(1, len(configs))), folder]
    for number, (home, config) in enumerate(zip(homes, configs, strict=True)):
        run = config.run
        if number:
            run = dataclasses.replace(run, start_from=str(homes[number - 1].path.resolve()))
        home.path.mkdir(parents=True, exist_ok=True)
        home.write_config(as_toml(dataclasses.replace(config, run=run).table()))


def _heir(game: str | Factory | None, wishes: Table, headers: list[Header], parent: str) -> Config:
    config = resolve(game, heritage(headers, wishes), wishes, parent=headers[0].algo)
    for header, role in lineage(headers, config.roles):
        check_heir(header, role, parent)
    return config


def _pinned(config: Config) -> Config:
    """With players and code named by their full paths, so that it goes on from any folder."""
    run, judged = config.run, config.eval
    names = {"against": run.opponent, "start_from": run.start_from, "teacher": run.teacher}
    full: Table = {key: find_player(name).name for key, name in names.items() if name}
    hooks = {"shaping": run.shaping, "callback": run.callback}
    full |= {key: user_code.pinned(name) for key, name in hooks.items() if name}
    if judged.against:
        judged = dataclasses.replace(judged, against=find_player(judged.against).name)
    return dataclasses.replace(config, run=dataclasses.replace(run, **full), eval=judged)
