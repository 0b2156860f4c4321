// Unpacks the replay, and runs the controls that all players' panels share.

const byId = (id) => document.getElementById(id);

function unpacked(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const data = await unpacked("data").json();
const numbers = new Float32Array(await unpacked("numbers").arrayBuffer());
const shapes = data.shapes.map((values) =>
  Object.fromEntries(data.fields.map((field, at) => [field, values[at]])),
);
for (const reel of data.episodes.flatMap((episode) => episode.reels)) {
  reel.backdrop = reel.backdrop.map((number) => shapes[number]);
  reel.moments = reel.moments.map((moment) => moment.map((number) => shapes[number]));
}

const viewButtons = [...byId("views").querySelectorAll("button")];
const episodeButtons = data.episodes.map(({ reels }, number) =>
  make("button", {}, `${number + 1}`, make("small", {}, reels.map((reel) => reel.end).join(" · "))),
);
const panels = [...document.querySelectorAll(".panel")].map((element) => ({
  part: (name) => element.querySelector(`.${name}`),
  stage: new Stage(element.querySelector(".picture"), data.nominal, select),
  inspector: new Inspector(element.querySelector(".inspector"), numbers, select, seek),
}));
const state = { episode: 0, clock: 0, agent: undefined, frame: undefined };

const pressed = (buttons) => buttons.findIndex((one) => one.getAttribute("aria-pressed") === "true");
const press = (buttons, chosen) =>
  buttons.forEach((one, at) => one.setAttribute("aria-pressed", at === chosen));
const after = (at, by, list) => (at + by + list.length) % list.length;
const reels = () => data.episodes[state.episode].reels;
const length = () => Math.max(...reels().map((reel) => reel.length));

function render() {
  const step = Math.floor(state.clock);
  byId("time").value = step;
  byId("clock").textContent = `${step} / ${length()}`;
  reels().forEach((reel, at) => {
    const { part, stage, inspector } = panels[at];
    const time = Math.min(step, reel.length);
    const captions = (reel.moments[time] ?? []).filter((shape) => shape.kind === "caption");
    stage.show(state.clock, viewButtons[pressed(viewButtons)].value, inspector.agent);
    inspector.show(time);
    part("caption").textContent = captions.map((shape) => shape.text).join(" · ");
    part("outcome").classList.toggle("reached", time === reel.length);
  });
}

function open(episode) {
  Object.assign(state, { episode, clock: 0 });
  press(episodeButtons, episode);
  byId("time").max = length();
  byId("clock").style.setProperty("--digits", `${2 * `${length()}`.length + 2}ch`);
  reels().forEach((reel, at) => {
    const { part, stage, inspector } = panels[at];
    const rival = reel.squads.find((squad) => squad.side !== reel.side);
    stage.load(reel, data.episodes[episode].box);
    inspector.load(reel, state.agent);
    part("against").textContent = rival ? `as ${reel.side}, against ${rival.player}` : "";
    part("outcome").textContent = reel.outcome;
    part("legend").replaceChildren(
      ...Object.entries(reel.legend).map(([name, colour]) => {
        const key = make("li", {}, name);
        key.style.setProperty("--colour", colour);
        return key;
      }),
    );
  });
  render();
}

function select(agent) {
  if (agent === undefined) return;
  state.agent = agent;
  reels().forEach((reel, at) => panels[at].inspector.load(reel, agent));
  render();
}

function look(view) {
  press(viewButtons, view);
  render();
}

function seek(step) {
  pause();
  state.clock = Math.min(Math.max(step, 0), length());
  render();
}

function pause() {
  state.frame = cancelAnimationFrame(state.frame);
  byId("play").setAttribute("aria-pressed", false);
}

function toggle() {
  if (state.frame) return seek(Math.floor(state.clock));
  if (state.clock >= length()) state.clock = 0;
  byId("play").setAttribute("aria-pressed", true);
  const advance = (now, before = now) => {
    // A tab that was hidden goes on from where it stood.
    state.clock += (Math.min(now - before, 250) / 1000) * reels()[0].rate * byId("speed").value;
    if (state.clock >= length()) return seek(length());
    render();
    state.frame = requestAnimationFrame((next) => advance(next, now));
  };
  state.frame = requestAnimationFrame(advance);
}

function hasten(by) {
  const speed = byId("speed");
  speed.selectedIndex = Math.min(Math.max(speed.selectedIndex + by, 0), speed.length - 1);
}

function onKey(event) {
  const [stride, turn] = event.shiftKey ? [10, -1] : [1, 1];
  const agents = reels()[0].squads.flatMap((squad) => squad.agents);
  const command = {
    " ": toggle,
    arrowleft: () => seek(Math.floor(state.clock) - stride),
    arrowright: () => seek(Math.floor(state.clock) + stride),
    home: () => seek(0),
    end: () => seek(length()),
    arrowup: () => hasten(1),
    arrowdown: () => hasten(-1),
    a: () => select(agents[after(agents.indexOf(panels[0].inspector.agent), turn, agents)]),
    e: () => open(after(state.episode, turn, episodeButtons)),
    f: () => look(after(pressed(viewButtons), turn, viewButtons)),
  }[event.key.toLowerCase()];
  const inList = event.target.matches("select") && /Up|Down/.test(event.key);
  if (!command || inList || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  command();
}

byId("episodes").append(make("span", {}, "Episode"), ...episodeButtons);
episodeButtons.forEach((button, at) => (button.onclick = () => open(at)));
viewButtons.forEach((button, at) => (button.onclick = () => look(at)));
byId("play").onclick = toggle;
byId("back").onclick = () => seek(Math.floor(state.clock) - 1);
byId("forward").onclick = () => seek(Math.floor(state.clock) + 1);
byId("time").oninput = (event) => seek(event.target.valueAsNumber);
addEventListener("keydown", onKey);
open(0);
const resized = new ResizeObserver(render);
panels.forEach(({ stage }) => resized.observe(stage.element));
if (!matchMedia("(prefers-reduced-motion: reduce)").matches) toggle();
