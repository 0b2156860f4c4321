"""Shapes as pixels: frames, videos and figures."""

import io

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from kit import duel, replays
from PIL import Image, ImageColor

import sparring
from sparring.analysis.replay import photos, video
from sparring.core import shapes
from sparring.core.shapes import BLUE, RED, WHITE
from sparring.games.painting import Painter

STARTS = {"pursuers": 1, "pursuer_starts": [[2, 8]], "evader_starts": [[8, 3]]}


def colour(picture, x, y):
    return "#" + np.asarray(picture)[int(y), int(x)].tobytes().hex()


def test_north_is_up_and_each_view_shows_its_own_shapes():
    painter = Painter((0, 0, 4, 2), [shapes.cells(np.array([[0, 0], [1, 1]], bool), fill=RED)], 40)
    moment = [
        shapes.fog([(0.5, 0.5, 0.5)], "us"),
        shapes.circle((3.5, 0.5), 0.4, fill=BLUE, hidden="us"),
        shapes.boxes((0, 0, 4, 2), fill=RED, detail=True),
    ]
    whole, ours = painter.paint(moment), painter.paint(moment, "us")
    assert whole.size == (40, 20)
    places = [(15, 5), (25, 5), (5, 15), (35, 15)]
    assert [colour(whole, *place) for place in places] == [RED, WHITE, WHITE, BLUE]
    assert colour(ours, 5, 15) == WHITE != colour(ours, 35, 15) == colour(ours, 25, 5)


@pytest.mark.parametrize("make", [sparring.make_gymnasium, sparring.make_pettingzoo])
def test_exported_games_render_arrays(make):
    env = make("pursuit", render_mode="rgb_array", **STARTS)
    with pytest.raises(sparring.SparringError, match="reset before render"):
        env.render()
    env.reset(seed=0)
    frame, scale = env.render(), 640 / 10.5
    assert (frame.shape, frame.dtype) == ((640, 640, 3), np.uint8)
    assert colour(frame, 2.25 * scale, 2.25 * scale) == BLUE
    assert colour(frame, 8.25 * scale, 7.25 * scale) == RED


@pytest.mark.filterwarnings("ignore:.*alternative render modes")
def test_a_window_shows_each_step_unasked(monkeypatch):
    pygame = pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    envs = [sparring.make_gymnasium("matrix/qtran", render_mode=m) for m in ("human", "rgb_array")]
    check_env(envs[1])
    for env in envs:
        env.reset(seed=0)
        env.step([2, 1])
    window = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert (window == envs[1].render()).all()
    rows, columns = np.nonzero((window == ImageColor.getrgb(shapes.INK)).all(-1))
    assert (rows.max(), np.median(columns)) == pytest.approx((608, 361), abs=12)
    envs[0].close()
    assert not pygame.display.get_init()


@pytest.mark.parametrize(
    ("game", "mode", "message"),
    [("pursuit", "rgb", "Unknown render_mode"), (duel.Duel, "human", "no `draw` method")],
)
def test_what_cannot_be_rendered_is_refused_at_once(game, mode, message):
    with pytest.raises(sparring.SparringError, match=message):
        sparring.make_pettingzoo(game, render_mode=mode)


def test_an_environments_frames_belong_to_their_steps():
    for reel in sparring.watch("random", game=replays.Lamp).players[0]:
        actions = [0, *reel.squads[0].conduct.taken[:-1, 0].argmax(-1)]
        pixels = [Image.open(io.BytesIO(one)).getpixel((0, 0)) for one in reel.photos.values()]
        assert pixels == [(reel.seed, time, action) for time, action in enumerate(actions)]


def test_frames_are_thinned_evenly_to_fit(monkeypatch):
    monkeypatch.setattr(photos, "MAX_BYTES", 500)
    roll = photos.Roll()
    for time in range(100):
        if time % roll.stride == 0:
            roll.add(time, np.zeros((8, 8, 3)))
    assert 250 < sum(map(len, roll.photos.values())) <= 500
    assert set(range(0, 100, roll.stride)) <= set(roll.photos)


@pytest.fixture(scope="module")
def chase():
    settings = {f"game.{key}": value for key, value in STARTS.items()} | {"game.max_steps": 12}
    return sparring.watch(*["script:chase"] * 2, game="pursuit", set=settings, episodes=1)


def test_a_gif_has_every_step_of_both_players(chase, monkeypatch):
    monkeypatch.setattr(video, "GIF_PIXELS", 210)
    with Image.open(chase.save("new/Chase.GIF")) as gif:
        assert (gif.n_frames, gif.info["duration"], gif.size) == (13, 50, (436, 224))


@pytest.mark.filterwarnings("ignore:os.fork")
def test_an_mp4_can_be_read_back(chase, monkeypatch):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    monkeypatch.setattr(video, "MP4_PIXELS", 210)
    about, *frames = ffmpeg.read_frames(str(chase.save("chase.mp4")))
    assert (about["fps"], about["size"], len(frames)) == (20, (436, 224), 12 + 24)


def test_a_trail_passes_through_every_place_and_a_figure_shows_it(chase):
    reel = chase.players[0][0]
    trail = [line.points for line in reel.trails(12, 12, "") if line.stroke.startswith(BLUE)]
    passed = {place for points in trail for place in zip(points[::2], points[1::2], strict=True)}
    assert passed == {body.at for body in reel.bodies["pursuer_0"].values()}
    pixels = np.asarray(Image.open(chase.save("chase.png")).convert("RGB"))
    for half in np.array_split(pixels[: -len(pixels) // 8], 2, axis=1):
        assert (half == ImageColor.getrgb(BLUE)).all(-1).any()
