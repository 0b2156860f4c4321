"""Settings whose numbers are inputs of the compiled program, so changing them compiles nothing."""

import dataclasses
from typing import TypeVar

import jax

T = TypeVar("T", bound=type)


def trace_floats(settings: T) -> T:
    """Make a settings dataclass a pytree: fields with a float default are its leaves."""
    fields = dataclasses.fields(settings)
    traced = [field.name for field in fields if isinstance(field.default, float)]
    static = [field.name for field in fields if field.name not in traced]
    return jax.tree_util.register_dataclass(settings, traced, static)
