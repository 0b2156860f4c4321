"""Remote samplers on Ray."""

from collections.abc import Callable

from sparring.engine.collect import Collector
from sparring.runs.config import Config


def source(config: Config) -> Callable[..., Collector]:
    """What the trainer calls in place of `open_collector`."""
    raise NotImplementedError
