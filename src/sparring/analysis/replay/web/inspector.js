// Shows one agent's numbers at one step. Names only ever enter the page as text nodes.

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function figure(value) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 0.001 || size >= 1e7) return value.toExponential(1);
  return value.toFixed(size >= 1000 ? 0 : size >= 100 ? 1 : size >= 10 ? 2 : 3);
}

const signed = (value) =>
  make("td", { className: value > 0 ? "gain" : value < 0 ? "loss" : "zero" }, figure(value));
const row = (name, className, ...cells) =>
  make("tr", { className }, make("th", { title: name }, name), ...cells);
const sum = (values) => values.reduce((total, value) => total + value, 0);

function extent(values) {
  const known = values.filter(Number.isFinite);
  return [Math.min, Math.max].map((pick) => known.reduce((a, b) => pick(a, b), known[0]));
}

function bar(from, to) {
  const cell = make("td", { className: "bar" });
  cell.style.setProperty("--from", `${100 * Math.min(from, to)}%`);
  cell.style.setProperty("--length", `${100 * Math.abs(to - from) || 0}%`);
  return cell;
}

class Inspector {
  constructor(element, numbers, select, seek) {
    Object.assign(this, { numbers, seek });
    this.part = (name) => element.querySelector(`.${name}`);
    this.part("agent").onchange = (event) => select(event.target.value);
  }

  load(reel, wanted) {
    this.reel = reel;
    this.squad = reel.squads.find((squad) => squad.agents.includes(wanted)) ?? reel.squads[0];
    this.member = Math.max(this.squad.agents.indexOf(wanted), 0);
    this.agent = this.squad.agents[this.member];
    this.part("agent").replaceChildren(
      ...reel.squads.flatMap((squad) => squad.agents.map((agent) => new Option(agent, agent))),
    );
    this.part("agent").value = this.agent;
    const times = Array.from({ length: reel.length + 1 }, (_, time) => time);
    let totals = this.squad.terms.map(() => 0);
    this.totals = times.map((time) => {
      const paid = this.read("terms", time);
      return (totals = totals.map((total, term) => total + paid[term]));
    });
    const series = (name) => times.map((time) => this.read(name, time)[0]);
    this.series = Object.entries({
      value: series("value"),
      "team value": series("team_value"),
      return: this.totals.map(sum),
    }).filter(([, values]) => values.some(Number.isFinite));
    this.reach = extent([1, ...times.flatMap((time) => [...this.read("taken", time)].map(Math.abs))])[1];
    // The list keeps one height, which suits most steps, so that nothing below it jumps.
    const counts = times.map((time) => sum(this.read("legal", time))).filter(Boolean);
    const rows = counts.sort((a, b) => a - b)[Math.floor(0.9 * counts.length)];
    this.part("scroll").style.setProperty("--rows", rows ?? 0);
    // The team's value, where there is one, is what forecasts the return.
    this.part("charts").replaceChildren(...this.series.slice(-2).map((one) => this.chart(...one)));
    this.part("ending h3").replaceChildren(`End: ${reel.end}`, make("span", {}, `seed ${reel.seed}`));
    this.part("facts").replaceChildren(
      ...Object.entries(reel.facts).map(([name, value]) => make("li", {}, make("span", { title: name }, name), value)),
    );
    this.time = undefined;
  }

  read(name, time = this.time) {
    const { start, width } = this.squad.conduct[name];
    const at = start + (time * this.squad.agents.length + this.member) * width;
    return this.numbers.subarray(at, at + width);
  }

  show(time) {
    if (time === this.time) return;
    this.time = time;
    const [[acts], [alive], [skill]] = ["acts", "alive", "skill"].map((name) => this.read(name));
    const doing = this.squad.skills[skill] ?? this.squad.player;
    const idle = time === this.reel.length ? "the episode is over" : alive ? "waiting" : "out of play";
    this.part("status").textContent = acts ? `played by ${doing}` : idle;
    this.part("figures").replaceChildren(
      ...this.series.map(([name, values]) => {
        const text = Number.isNaN(values[time]) ? "–" : figure(values[time]);
        return make("div", {}, make("dt", {}, name), make("dd", {}, text));
      }),
    );
    this.actions();
    const paid = this.read("terms");
    this.part("terms").replaceChildren(
      ...this.squad.terms.map((name, term) => row(name, "", signed(paid[term]), signed(this.totals[time][term]))),
    );
    for (const cursor of this.part("charts").querySelectorAll(".cursor")) {
      cursor.setAttribute("d", `M${time} -1V2`);
    }
  }

  actions() {
    const [legal, taken, scores, [isQ]] = ["legal", "taken", "scores", "is_q"].map((name) => this.read(name));
    const { options, slots } = this.squad;
    const [low, high] = extent(scores);
    const rows = slots[this.member].flatMap((name, slot) => {
      const [amount, score] = [taken[slot], scores[slot]];
      const known = !Number.isNaN(score);
      if (!legal[slot]) return [];
      if (slot >= options) {
        const text = figure(amount) + (known ? ` ± ${score.toPrecision(2)}` : "");
        const cells = [bar(0.5, 0.5 + amount / this.reach / 2), make("td", {}, text)];
        return row(name, "number", ...cells);
      }
      // Q-values lie close together, so their bars run from the worst legal action to the best.
      const share = isQ ? 0.04 + 0.96 * (high > low ? (score - low) / (high - low) : 1) : score;
      const text = !known ? (amount ? "chosen" : "") : isQ ? figure(score) : `${(100 * score).toFixed(1)}%`;
      return row(name, amount ? "chosen" : "", bar(0, share), make("td", {}, text));
    });
    const measure = !options ? "" : isQ ? "Q-value" : "probability";
    this.part("measure").textContent = low === undefined ? "" : measure;
    this.part("actions").replaceChildren(...rows);
    const [list, chosen] = [this.part("scroll"), this.part("chosen")];
    if (chosen) {
      const least = chosen.offsetTop + chosen.offsetHeight - list.clientHeight;
      list.scrollTop = Math.min(Math.max(list.scrollTop, least), chosen.offsetTop);
    }
  }

  chart(name, values) {
    const [low, high] = extent(values);
    const points = values.flatMap((value, time) =>
      Number.isFinite(value) ? `${time} ${high > low ? (high - value) / (high - low) : 0.5}` : [],
    );
    const caption = make("figcaption", {}, name, make("span", {}, [low, high].map((end) => +end.toPrecision(2)).join(" to ")));
    const chart = make("figure", {}, caption);
    chart.insertAdjacentHTML(
      "beforeend",
      `<svg viewBox="0 -0.12 ${this.reel.length} 1.24" preserveAspectRatio="none">
        <path d="M${points.join("L")}"/><path class="cursor"/></svg>`,
    );
    chart.onclick = (event) => {
      const { left, width } = chart.getBoundingClientRect();
      this.seek(Math.round(((event.clientX - left) / width) * this.reel.length));
    };
    return chart;
  }
}
