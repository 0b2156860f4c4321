"""One agent's place in a batch's row."""

from typing import Any

from sparring.core.actions import flat_mask
from sparring.core.data import Row
from sparring.core.errors import SparringError
from sparring.core.specs import GroupSpec

Chosen = dict[str, list[Any]]
"""By group, every copy's and member's action in turn, as the environment takes them."""


class Slot:
    """Writing copies the values, so an environment may reuse its arrays."""

    def __init__(self, row: Row, group: GroupSpec, copy: int, agent: int) -> None:
        view, place = row.views[group.name], (copy, slice(agent, agent + 1))
        read = [field for field in group.observation if field.name in view.obs]
        self.group, self.place = group, copy * group.size + agent
        self.fields = [(field, view.obs[field.name][place]) for field in read]
        self.mask = None if view.mask is None else view.mask[place]
        self.alive, self.acts = view.alive[place], view.acts[place]
        self.cut, self.reward = row.cut[group.name][place], row.terms[group.name][place][0]

    def action(self, chosen: Chosen) -> Any:
        return chosen[self.group.name][self.place]

    def show(self, observation: Any, mask: Any) -> None:
        for field, target in self.fields:
            target[0] = field.read(observation)
        if self.mask is not None:
            if mask is not None:
                self.mask[0] = flat_mask(self.group.action, mask)
            elif self.acts[0]:
                raise SparringError("The environment gave an action mask at first, but not now.")

    def hide(self) -> None:
        self.mark(acts=False)
        for _, target in self.fields:
            target[0] = 0
        if self.mask is not None:
            self.mask[0] = False

    def mark(self, acts: bool, cut: bool = False) -> None:
        self.alive[0], self.acts[0], self.cut[0] = acts or cut, acts, cut
