// Renders a reel's shapes on a canvas, or shows an outside environment's own frames.

const shown = (shape, view) =>
  (!shape.only || shape.only === view) && !(view && shape.hidden === view);

function* runs(numbers, length) {
  for (let at = 0; at < numbers.length; at += length) yield numbers.slice(at, at + length);
}

function disc(path, x, y, radius) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
}

function outline(shape) {
  const path = new Path2D();
  const trace = (x, y) =>
    [...runs(shape.points, 2)].forEach(([dx, dy], at) => path[at ? "lineTo" : "moveTo"](x + dx, y + dy));
  if (shape.kind === "line") trace(0, 0);
  if (shape.kind === "boxes") {
    for (const [west, south, east, north] of runs(shape.points, 4)) {
      path.rect(west, south, east - west, north - south);
    }
  }
  for (const [x, y] of runs(shape.at, 2)) {
    if (shape.kind === "circle") {
      disc(path, x, y, shape.size);
    } else {
      trace(x, y);
      path.closePath();
    }
  }
  return path;
}

class Stage {
  constructor(element, nominal, select) {
    this.element = element;
    this.nominal = nominal;
    this.canvas = element.querySelector("canvas");
    this.photo = element.querySelector("img");
    this.pen = this.canvas.getContext("2d");
    this.photo.onload = () => {
      const { naturalWidth: width, naturalHeight: height, style } = this.photo;
      style.imageRendering = width < 300 ? "pixelated" : "auto";
      this.proportion(width / height);
    };
    this.canvas.onclick = (event) => select(this.agentAt(event));
    this.canvas.onmousemove = (event) => (this.canvas.style.cursor = this.agentAt(event) ? "pointer" : "");
  }

  load(reel, box) {
    Object.assign(this, { reel, box, photoTimes: Object.keys(reel.photos).map(Number) });
    this.bodies = reel.moments.map(
      (moment) => new Map(moment.filter((shape) => shape.body).map((body) => [body.owner, body])),
    );
    this.world = outline({ kind: "boxes", at: [], points: reel.bounds ?? [] });
    this.canvas.hidden = !box;
    this.photo.hidden = !this.photoTimes.length;
    this.element.hidden = this.canvas.hidden && this.photo.hidden;
    if (box) this.proportion((box[2] - box[0]) / (box[3] - box[1]));
  }

  proportion(aspect) {
    this.element.style.setProperty("--aspect", aspect);
  }

  // Between two steps, whatever has an owner glides with it.
  show(clock, view, selected) {
    const time = Math.min(Math.floor(clock), this.reel.length);
    if (this.photoTimes.length) {
      const photo = this.reel.photos[this.photoTimes.findLast((at) => at <= time)];
      this.photo.src = `data:image/webp;base64,${photo}`;
    }
    if (!this.box || !this.fit()) return;
    Object.assign(this, { time, view, share: clock - time });
    for (const shape of this.reel.backdrop) this.draw(shape);
    this.trails();
    for (const shape of this.reel.moments[time]) {
      if (shown(shape, view) && (!shape.detail || shape.owner === selected)) this.draw(shape);
    }
    const body = this.bodies[time].get(selected);
    if (body && shown(body, view)) {
      const ring = { kind: "circle", at: body.at, size: 1.45 * body.size + 5 * this.pixel, owner: selected };
      this.draw({ ...ring, stroke: "#ffffffcc", width: 4 });
      this.draw({ ...ring, stroke: "#1d2530", width: 1.8 });
    }
  }

  // Clears the canvas, and sets the pen to work in the game's units, with the box in full view.
  fit() {
    const [west, south, east, north] = this.box;
    const width = Math.round(this.canvas.clientWidth * devicePixelRatio);
    const height = Math.round(this.canvas.clientHeight * devicePixelRatio);
    const scale = Math.min(width / (east - west), height / (north - south));
    Object.assign(this.canvas, { width, height });
    this.pen.setTransform(
      scale, 0, 0, -scale, (width - scale * (west + east)) / 2, (height + scale * (south + north)) / 2,
    );
    const longer = Math.max(east - west, north - south);
    this.pixel = Math.max(longer / this.nominal, (0.6 * devicePixelRatio) / scale);
    this.pen.clip(this.world);
    Object.assign(this.pen, { lineJoin: "round", textAlign: "center" });
    return scale > 0;
  }

  glide(owner) {
    const [now, next] = [this.bodies[this.time].get(owner), this.bodies[this.time + 1]?.get(owner)];
    const moves = now && next && shown(next, this.view);
    return [0, 1].map((axis) => (moves ? (next.at[axis] - now.at[axis]) * this.share : 0));
  }

  draw(shape) {
    const pen = this.pen;
    pen.save();
    pen.translate(...this.glide(shape.owner));
    pen.fillStyle = shape.fill;
    if (shape.kind === "label") {
      for (const place of runs(shape.at, 2)) this.write(shape, place);
    } else if (shape.kind === "fog") {
      this.darken(shape);
    } else if (shape.kind !== "caption") {
      shape.path ??= outline(shape);
      if (shape.fill) pen.fill(shape.path);
      Object.assign(pen, { strokeStyle: shape.stroke, lineWidth: shape.width * this.pixel });
      if (shape.stroke) pen.stroke(shape.path);
    }
    pen.restore();
  }

  write(shape, place) {
    const pen = this.pen;
    pen.save();
    pen.translate(...place);
    pen.scale(shape.size / 100, -shape.size / 100); // Browsers refuse fonts of a fraction of a pixel.
    pen.font = `600 100px ${getComputedStyle(this.canvas).fontFamily}`;
    pen.fillText(shape.text, 0, 35);
    pen.restore();
  }

  darken(fog) {
    for (const light of runs(fog.points, 3)) {
      const outside = new Path2D(this.world);
      disc(outside, ...light);
      this.pen.clip(outside, "evenodd");
    }
    this.pen.fill(this.world);
  }

  trails() {
    const fades = 6;
    const first = Math.max(this.time - this.reel.trail, 0);
    const edge = (piece) => Math.round(first + ((this.time - first) * piece) / fades);
    for (const [owner, { fill }] of new Map([...this.bodies[first], ...this.bodies[this.time]])) {
      for (let piece = 0; piece < fades; piece++) {
        const path = new Path2D();
        let joined = false;
        for (let time = edge(piece); time <= edge(piece + 1); time++) {
          const body = this.bodies[time].get(owner);
          const seen = body && shown(body, this.view);
          if (seen) path[joined ? "lineTo" : "moveTo"](...body.at);
          if (seen && time === this.time && piece === fades - 1) {
            path.lineTo(...this.glide(owner).map((shift, axis) => body.at[axis] + shift));
          }
          joined = seen;
        }
        this.pen.globalAlpha = 0.4 + (0.5 * piece) / fades;
        this.draw({ path, stroke: fill, width: 2.5 });
      }
    }
    this.pen.globalAlpha = 1;
  }

  // The nearest agent within a finger's width of the pointer.
  agentAt({ offsetX, offsetY }) {
    const pointer = new DOMPoint(offsetX * devicePixelRatio, offsetY * devicePixelRatio);
    const { x, y } = this.pen.getTransform().inverse().transformPoint(pointer);
    const gap = (body) => Math.hypot(body.at[0] - x, body.at[1] - y) - body.size;
    const agents = this.reel.squads.flatMap((squad) => squad.agents);
    const near = agents
      .map((agent) => this.bodies[this.time].get(agent))
      .filter((body) => body && shown(body, this.view) && gap(body) < 20 * this.pixel);
    return near.sort((one, other) => gap(one) - gap(other))[0]?.owner;
  }
}
