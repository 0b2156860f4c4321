"""Turns a rule of thumb into a policy."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import equinox as eqx
import jax
from jaxtyping import Array, PRNGKeyArray

from sparring.core.data import Tree, View


class Script(eqx.Module):
    """A policy without memory or chance: `rule(game, world)` gives one copy's actions."""

    omniscient: ClassVar[bool] = True
    game: Any
    rule: Callable[[Any, Any], Array] = eqx.field(static=True)

    def memory(self, copies: int) -> Tree:
        return ()

    def __call__(self, memory: Tree, view: View, key: PRNGKeyArray) -> tuple[Array, Tree, Tree]:
        return jax.vmap(self.rule, (None, 0))(self.game, view.obs), memory, {}

    def greedy(self) -> Self:
        return self
