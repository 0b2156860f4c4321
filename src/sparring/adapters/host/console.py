"""One Atari console, with ale-py's preprocessing, as a Gymnasium environment."""

import dataclasses
import math
import typing
from functools import cached_property
from typing import Annotated, Any, Literal

import gymnasium
import numpy as np
import pydantic
from annotated_types import Interval
from PIL import Image

from sparring.core.errors import SparringError, choose
from sparring.core.ranges import Fraction

SCREEN = (210, 160)
Step = tuple[np.ndarray, float, bool, bool, dict[str, Any]]


@dataclasses.dataclass(frozen=True)
class Options:
    """The `game.*` settings. They have ale-py's names, and its defaults for `ALE/NAME-v5`."""

    img_height: Annotated[int, Interval(ge=16, le=SCREEN[0])] = 84
    img_width: Annotated[int, Interval(ge=16, le=SCREEN[1])] = 84
    grayscale: bool = True
    frameskip: Annotated[int, Interval(ge=1, le=1000)] = 4
    maxpool: bool = True
    noop_max: Annotated[int, Interval(ge=0, le=1000)] = 30
    use_fire_reset: bool = True
    repeat_action_probability: Fraction = 0.25
    full_action_space: bool = False
    max_num_frames_per_episode: Annotated[int, Interval(ge=1, le=10**9)] = 108_000
    render_mode: Literal["rgb_array"] = "rgb_array"

    @staticmethod
    def of(table: dict[str, Any]) -> "Options":
        hints, values = typing.get_type_hints(Options, include_extras=True), {}
        for key, value in table.items():
            if instead := _ELSEWHERE.get(key.lower()):
                raise SparringError(f"game.{key} is not a setting here: {instead}.")
            path = choose("setting", f"game.{key}", [f"game.{name}" for name in hints])
            name = path.removeprefix("game.")
            try:
                values[name] = pydantic.TypeAdapter(hints[name]).validate_python(
                    value, strict=isinstance(value, bool)
                )
            except pydantic.ValidationError as error:
                reason = error.errors()[0]["msg"].removeprefix("Input ")
                raise SparringError(f"{path} cannot be {value!r}: it {reason}.") from error
        return Options(**values)

    @property
    def shape(self) -> tuple[int, int, int]:
        sides = self.img_height, self.img_width
        return (1, *sides) if self.grayscale else (*sides, 3)


_ELSEWHERE = {
    "stack_num": "the policy stacks frames, so set net.frames",
    "reward_clipping": "for unclipped rewards, set reward.clipped=0 and reward.env=1",
}


class Console(gymnasium.Env):
    """Gives single frames and the game's own points.

    It is a vector environment of one. In a larger one, a copy cannot sit out a step.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options, self.render_mode = name, options, options.render_mode
        self.observation_space = gymnasium.spaces.Box(0, 255, options.shape, np.uint8)
        self.episode: int | None = None
        """The seed of the open episode."""
        self.played: list[int] = []
        self.twin: Console | None = None

    @cached_property
    def emulator(self) -> Any:
        """Made on first use, since loading a game takes a tenth of a second."""
        from ale_py.vector_env import AtariVectorEnv

        options = dataclasses.asdict(self.options)
        del options["render_mode"]
        rom = gymnasium.spec(self.name).kwargs["game"]
        return AtariVectorEnv(rom, 1, stack_num=1, reward_clipping=False, **options)

    @cached_property
    def action_space(self) -> gymnasium.spaces.Discrete:  # type: ignore[override]
        return self.emulator.single_action_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.episode = int(self.np_random.integers(2**31)) if seed is None else seed % 2**31
        self.played = []
        if self.twin is not None:
            self.twin.episode = None
        frames, _ = self.emulator.reset(seed=self.episode)
        return frames.reshape(self.options.shape), {}

    def step(self, action: Any) -> Step:
        self.send(action)
        return self.receive()

    def send(self, action: Any) -> None:
        """Start a step, which goes on in another thread."""
        if not 0 <= action < self.action_space.n:  # ale-py would wait for that step for ever.
            raise SparringError(f"{self.name} has {self.action_space.n} actions, not {action}.")
        self.played.append(int(action))
        self.emulator.send(np.array([action], np.int32))

    def receive(self) -> Step:
        frames, points, terminated, truncated, _ = self.emulator.recv()
        frame = frames.reshape(self.options.shape)
        return frame, float(points[0]), bool(terminated[0]), bool(truncated[0]), {}

    def render(self) -> Any:
        """The emulator only gives shrunken frames, so a twin replays the episode in colour."""
        if self.episode is None:
            return None
        if self.twin is None:
            whole = {"img_height": SCREEN[0], "img_width": SCREEN[1], "grayscale": False}
            self.twin = Console(self.name, dataclasses.replace(self.options, **whole))  # type: ignore[arg-type]
        twin = self.twin
        if twin.episode is None:
            self.screen = twin.reset(seed=self.episode)[0]
        for action in self.played[len(twin.played) :]:
            self.screen = twin.step(action)[0]
        return self.screen

    def close(self) -> None:
        """An emulator's thread ends with the last reference to it."""
        vars(self).pop("emulator", None)
        self.twin = None


def as_frame(observation: Any, shape: tuple[int, ...]) -> np.ndarray:
    """The frame of that shape in a screen, or in a stack of frames, of which it is the newest."""
    pixels = np.asarray(observation)
    colour = pixels.shape[-1:] == (3,)
    frame = pixels.shape[-3:] if colour else pixels.shape[-2:]
    if pixels.dtype != np.uint8 or len(frame) < 2 or not pixels.size or min(frame[:2]) < 16:
        raise SparringError(
            "An Atari policy takes a screen, a frame or a stack of frames as bytes, not "
            f"{pixels.dtype}{list(pixels.shape)}."
        )
    if math.prod(pixels.shape[: -len(frame) - 1]) > 1:
        raise SparringError("An Atari policy plays one copy at a time: give it observations[0].")
    grey = shape[0] == 1
    if not (grey or colour):
        raise SparringError("This Atari policy was trained in colour, and the frame is grey.")
    image = Image.fromarray(pixels.reshape(-1, *frame)[-1]).convert("L" if grey else "RGB")
    height, width = shape[1:] if grey else shape[:2]
    return np.asarray(image.resize((width, height), Image.Resampling.BOX)).reshape(shape)
