"""The `render` of an exported game."""

from typing import Any

import gymnasium
import jax
import numpy as np

from sparring.adapters.exported.match import Match
from sparring.core.errors import SparringError, choose, extra
from sparring.core.shapes import Drawable, Step
from sparring.games.painting import Painter

MODES = ["human", "rgb_array"]
PIXELS, RATE = 640, 15
"""The longer side of a frame, and the frames a second in a window."""


class Screen:
    def __init__(self, match: Match, mode: str | None) -> None:
        self.match, self.mode = match, mode and choose("render_mode", mode, MODES)
        self.metadata = {
            "render_modes": MODES * isinstance(match.game, Drawable),
            "render_fps": RATE,
        }
        if mode and not self.metadata["render_modes"]:
            raise SparringError(
                f"{match.spec.name} has no `draw` method, so it cannot be rendered."
            )
        if self.mode == "human":
            self.pygame = extra("pygame", 'render_mode="human"', "pygame-ce")
            self.clock = self.pygame.time.Clock()
        self.window: Any = None
        self.start = None
        """The first world of the episode whose scenery the painter holds."""

    def render(self) -> np.ndarray | None:
        if self.mode is None:
            gymnasium.logger.warn('Nothing is rendered without render_mode="rgb_array" or "human".')
        self.refresh()
        return self._frame() if self.mode == "rgb_array" else None

    def refresh(self) -> None:
        """Show the present in the window, if there is to be one."""
        if self.mode != "human":
            return
        pygame, frame = self.pygame, self._frame().swapaxes(0, 1)
        if self.window is None:
            pygame.display.init()
            pygame.display.set_caption(self.match.spec.name)
            self.window = pygame.display.set_mode(frame.shape[:2])
        self.window.blit(pygame.surfarray.make_surface(frame), (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self.clock.tick(RATE)

    def close(self) -> None:
        if self.window is not None:
            self.pygame.display.quit()
            self.window = None

    def _frame(self) -> np.ndarray:
        match, game = self.match, self.match.game
        assert isinstance(game, Drawable)
        if match.carry is None:
            raise SparringError("Call reset before render: no episode has begun.")
        if self.start is not match.start:
            self.start, scenery = match.start, game.scenery(jax.device_get(match.start))
            self.painter = Painter(scenery.box, scenery.shapes, PIXELS)
        last: Step | None = jax.device_get(match.last)
        return np.array(self.painter.paint(game.draw(jax.device_get(match.carry[0].world), last)))
