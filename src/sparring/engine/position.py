"""Where a run stands, and how far through its budget that is."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Budget(NamedTuple):
    amount: float
    timed: bool
    """Whether the amount is in seconds rather than steps."""


class Pick(NamedTuple):
    """When a side's best policy was picked, and with what score and return."""

    steps: int
    merit: tuple[float, float]


@dataclass
class Position:
    """The part of a checkpoint that is plain numbers. Python's integers never overflow."""

    budget: Budget
    rounds: int = 0
    steps: int = 0
    episodes: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    """Where schedules stand, from 0 to 1. It never goes back."""
    origin: tuple[float, float] = (0.0, 0.0)
    """The progress made and the amount spent when this budget was set."""
    next_evaluation: int = 0
    evaluated: int = -1
    """The steps at the latest evaluation."""
    picks: dict[str, Pick] = field(default_factory=dict)
    """Of each learning side, once it has been evaluated."""
    over: bool = False
    """Whether the budget is spent or the score to stop at is reached."""

    @property
    def spent(self) -> float:
        return self.seconds if self.budget.timed else self.steps

    @property
    def share(self) -> float:
        return min(self.spent / self.budget.amount, 1.0)

    def rebudget(self, budget: Budget) -> None:
        """Stretch what is left of the schedules over what is left of a new budget."""
        self.budget, self.over = budget, False
        self.origin = self.progress, self.spent

    def advance(self, steps: int, episodes: int, seconds: float) -> None:
        self.rounds += 1
        self.steps += steps
        self.episodes += episodes
        self.seconds = seconds
        progress, spent = self.origin
        through = min((self.spent - spent) / (self.budget.amount - spent), 1.0)
        self.progress = progress + (1 - progress) * through
