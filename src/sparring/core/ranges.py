"""Number types for settings. `runs.config` enforces their ranges when it reads a config."""

from typing import Annotated

from annotated_types import Ge, Gt, Interval

Whole = Annotated[int, Ge(0)]
Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Fraction = Annotated[float, Interval(ge=0, le=1)]
Seed = Annotated[int, Interval(ge=0, le=2**31 - 1)]
