"""Pages in a real browser, against the numbers that were recorded."""

import dataclasses
import functools
import shutil
from pathlib import Path

import numpy as np
import pytest
from kit import replays

import sparring

playwright = pytest.importorskip("playwright.sync_api")
OFFLINE = ("gpu", "quic", "background-networking", "component-update", "sync")
GAMES = {
    "battle/3m": ("qmix", {}),
    "pursuit": ("mappo", {"game.max_steps": 40, "game.sight": 3}),
    "realm": ("dqn", {"game.max_step": 40, "game.map_size": 48, "algo.buffer": 1000}),
    "wargame": ("ippo", {"game.max_steps": 24, "game.map_count": 2}),
    "matrix/two-step": ("vdn", {}),
}
CANVAS = "canvas => canvas.toDataURL()"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH.")
    with playwright.sync_playwright() as driver:
        flags = [f"--disable-{part}" for part in OFFLINE]
        yield driver.chromium.launch(executable_path=program, args=[*flags, "--no-first-run"])


@pytest.fixture
def visit(browser):
    """Opens a file. Any complaint, dialog or request for something else fails the test."""
    page, faults = browser.new_page(reduced_motion="reduce"), []

    def opened(path):
        address = Path(path).resolve().as_uri()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
        page.goto(address)
        return page

    yield opened
    page.close()
    assert not faults


@functools.cache
def recorded(game):
    player = replays.untrained(Path("new.safetensors"), game, *GAMES[game])
    return sparring.watch(player, episodes=2, sample=True)


def table(page, name):
    """Each row's name, and its cells' texts."""
    page.wait_for_selector(".terms tr")
    rows = page.locator(f".{name} tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return {name: cells for name, *cells in rows}


def near(values):
    return pytest.approx(np.asarray(values).tolist(), rel=1e-3, abs=6e-4)


@pytest.mark.parametrize("game", GAMES)
def test_the_page_shows_the_recorded_numbers(visit, game):
    replay = recorded(game)
    page, reel = visit(replay.save("game.html")), replay.players[0][1]
    page.locator("#episodes button").nth(1).click()
    first = page.locator("canvas").evaluate(CANVAS)
    squad, conduct = reel.squads[0], reel.squads[0].conduct
    member = len(squad.agents) - 1
    time = int(np.flatnonzero(conduct.acts[:, member])[-1])
    page.select_option(".agent", squad.agents[member])
    page.locator("#time").fill(str(time))
    assert page.locator("canvas").evaluate(CANVAS) != first

    legal, actions = conduct.legal[time, member], table(page, "actions")
    names, texts = np.array(squad.slots[member]), [cells[-1] for cells in actions.values()]
    assert list(actions) == names[legal].tolist()
    scores, taken = conduct.scores[time, member, legal], conduct.taken[time, member]
    if squad.options:
        shown = [float(text[:-1]) / 100 if "%" in text else float(text) for text in texts]
        assert shown == near(scores)
        assert page.inner_text(".chosen th") == names[np.nanargmax(taken)]
    else:
        assert [float(text.split(" ± ")[0]) for text in texts] == near(taken)
    figures = dict(zip(*(page.locator(t).all_inner_texts() for t in ("dt", "dd")), strict=True))
    assert float(figures["value"]) == near(conduct.value[time, member])

    page.keyboard.press("End")
    paid = np.array(list(table(page, "terms").values()), float)
    assert list(table(page, "terms")) == list(squad.terms)
    assert paid[:, 0].tolist() == near(conduct.terms[-1, member])
    assert paid[:, 1].tolist() == near(conduct.terms[:, member].sum(0))
    assert page.inner_text(".outcome.reached").startswith(f"{reel.end} after {reel.length} step")


def test_keys_and_clicks_drive_it(visit):
    replay = recorded("wargame")
    page, reel = visit(replay.save("game.html")), replay.players[0][0]
    table(page, "terms")
    canvas = page.locator("canvas")
    area, (west, south, east, north) = canvas.bounding_box(), reel.scenery.box
    scale = min(area["width"] / (east - west), area["height"] / (north - south))
    x, y = np.subtract(reel.bodies["blue_infantry"][0].at, [(west + east) / 2, (south + north) / 2])
    canvas.click(position={"x": area["width"] / 2 + scale * x, "y": area["height"] / 2 - scale * y})
    assert page.input_value(".agent") == "blue_infantry"
    assert page.inner_text(".status") == "played by script:tactician"
    for key in ("a", "Shift+ArrowRight", "ArrowLeft", "ArrowUp", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    assert [page.input_value(one) for one in (".agent", "#time", "#speed")] == [
        "red_tank",
        "9",
        "8",
    ]
    views = set()
    for _ in range(4):
        views.add(canvas.evaluate(CANVAS))
        page.keyboard.press("f")
    assert len(views) == 3
    page.keyboard.press(" ")
    playwright.expect(page.locator("#clock")).to_have_text("24 / 24", timeout=30_000)


def test_names_stay_text_in_a_page_and_in_a_notebook(visit):
    name = "</script><img src=x onerror=alert(1)>\"'&amp;{{ 1 }}中文"
    replay = recorded("matrix/two-step")
    reel = replay.players[0][0]
    squad = reel.squads[0]._replace(player=name, agents=(name, "b"), terms=(name,))
    squad = squad._replace(slots=[[name, "other"]] * 2)
    reel = dataclasses.replace(reel, player=name, end=name, facts={name: 1}, squads=[squad])
    replay = dataclasses.replace(replay, game=name, notes=[name], players=[[reel]])
    Path("cell.html").write_text('<meta charset="utf-8">' + replay._repr_html_(), encoding="utf-8")
    frame = visit("cell.html").frame_locator("iframe")
    for place in (".terms th", ".actions th", "h1", "h2", ".note", "option", ".facts span"):
        assert frame.locator(place).first.text_content() == name
    assert frame.locator("img").count() == 1


def test_two_players_share_a_slider_over_an_environments_own_frames(visit):
    replay = sparring.watch("random", "random", game=replays.Lamp, out="lamp.html")
    page = visit(replay.path)
    page.locator("#episodes button").nth(2).click()
    page.locator("#time").fill("4")
    colours = page.locator(".picture img").evaluate_all(
        """images => Promise.all(images.map(async image => {
            await image.decode();
            const pen = new OffscreenCanvas(1, 1).getContext("2d");
            pen.drawImage(image, 0, 0);
            return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 2)];
        }))"""
    )
    assert colours == [[2, 4], [2, 4]]


def test_the_wargames_fog_hides_just_what_a_side_has_not_spotted():
    reel = recorded("wargame").players[0][0]
    start, tank = reel.moments[0], reel.bodies["blue_tank"]
    assert {one.owner[:3] for one in start if one.body and one.shown("red")} == {"red"}
    assert sum(one.body and one.shown("") for one in start) == 6
    assert any(body.shown("red") for body in tank.values())
    assert reel.squads[1].slots[0][0] == "move west"
