
"use strict";
// The page is whole without this script, which zooms its plots and reads values from them.
// It takes the curves from the paths that are drawn, whose coordinates are seconds and values.

const end = Number(document.querySelector(".plot")?.dataset.end ?? 1);
const whole = { low: 0, high: end };
const shortest = Math.min(end, 0.02);
let view = whole;
// pointed is the time under the pointer, and dragged the time at which a drag began.
let pointed = null;
let dragged = null;

const length = (range) => range.high - range.low;
const share = (range, value) => (value - range.low) / length(range);
const percent = (range, value) => `${100 * share(range, value)}%`;
const fromTop = (range, value) => `${100 - 100 * share(range, value)}%`;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const label = (value) => String(Number(value.toPrecision(9)));

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function make(name, attributes, text = "") {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
  element.textContent = text;
  return element;
}

// readLine gives a path's pieces, each a list of points.
function readLine(path) {
  const pieces = path.getAttribute("d").split("M").slice(1).map((piece) => {
    const numbers = piece.split(" ").map(Number);
    return Array.from({ length: numbers.length / 2 }, (_, i) => ({ time: numbers[2 * i], value: numbers[2 * i + 1] }));
  });
  return { path, pieces };
}

function readPanel(figure) {
  const svg = figure.querySelector(".panel");
  const pointer = make("rect", { class: "pointer", height: "100%", visibility: "hidden" });
  svg.lastElementChild.append(pointer);
  const lines = [...svg.querySelectorAll("path")].map(readLine);
  return { svg, pointer, lines, output: figure.querySelector("output") };
}

const plots = [...document.querySelectorAll(".plot")].map((element) => ({
  element,
  range: { low: Number(element.dataset.low), high: Number(element.dataset.high) },
  panels: [...element.querySelectorAll("figure")].map(readPanel),
  drawn: whole,
}));

// inView gives the points of a piece that are in view, and the one beyond each side.
function inView(piece) {
  const first = piece.findIndex((point) => point.time >= view.low);
  const last = piece.findLastIndex((point) => point.time <= view.high);
  return first < 0 || last < 0 ? [] : piece.slice(Math.max(0, first - 1), last + 2);
}

// fit gives the values in view, in all of a plot's panels, as far as the unzoomed plot shows them.
function fit(plot) {
  const points = plot.panels.flatMap((panel) => panel.lines.flatMap((line) => line.pieces.flatMap(inView)));
  if (view === whole || points.length === 0) return plot.range;
  const values = points.map((point) => clamp(point.value, plot.range.low, plot.range.high));
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const room = Math.max(0.06 * (high - low), 1e-3 * length(plot.range));
  return { low: low - room, high: high + room };
}

// ticks gives up to about some count of round values, as the page has them before any zoom.
function ticks(range, most) {
  const least = length(range) / most;
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 5].find((multiple) => multiple * unit >= least) ?? 10);
  const first = Math.ceil(range.low / step);
  return Array.from({ length: Math.floor(range.high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function drawAxes(svg, range) {
  svg.querySelector(".times").replaceChildren(...ticks(view, 7).flatMap((time) => {
    const x = percent(view, time);
    return [make("line", { x1: x, x2: x, y2: "100%" }), make("text", { x, y: "100%", dy: 13 }, `${label(time)} s`)];
  }));
  svg.querySelector(".values").replaceChildren(...ticks(range, 6).flatMap((value) => {
    const y = fromTop(range, value);
    return [make("line", { x2: "100%", y1: y, y2: y }), make("text", { x: -5, y, dy: 4 }, label(value))];
  }));
  for (const limit of svg.querySelectorAll(".limit")) {
    const y = fromTop(range, Number(limit.dataset.value));
    set(limit, { y1: y, y2: y });
  }
  for (const mark of svg.querySelectorAll(".mark")) {
    const x = percent(view, Number(mark.dataset.seconds));
    set(mark, { x1: x, x2: x });
  }
}

// drawCurves works in shares of the view, as a browser's own coordinates are too coarse for an hour's log.
function drawCurves(panel, range) {
  const place = (point) => `${share(view, point.time)} ${clamp(share(range, point.value), -1e3, 1e3)}`;
  set(panel.svg.querySelector(".curves"), { viewBox: "0 -1 1 1" });
  for (const { path, pieces } of panel.lines) {
    const shown = pieces.map(inView).filter((piece) => piece.length > 0);
    set(path, { d: shown.map((piece) => `M${piece.map(place).join(" ")}`).join("") });
  }
}

function span(className, textContent) {
  return Object.assign(document.createElement("span"), { className, textContent });
}

// nearest gives a line's point under the pointer, unless the line has a gap there.
function nearest(line) {
  const slack = length(view) / 200;
  const distance = (point) => Math.abs(point.time - pointed);
  const isUnder = (points) => points[0].time - slack <= pointed && pointed <= points.at(-1).time + slack;
  return line.pieces.find(isUnder)?.reduce((best, point) => (distance(point) < distance(best) ? point : best));
}

function drawPointer(panel) {
  panel.output.replaceChildren();
  set(panel.pointer, { visibility: pointed === null ? "hidden" : "visible" });
  if (pointed === null) return;
  const from = dragged ?? pointed;
  const width = Math.max(0.01, (100 * Math.abs(pointed - from)) / length(view));
  set(panel.pointer, { x: percent(view, Math.min(from, pointed)), width: `${width}%` });
  const found = panel.lines.map((line) => ({ line, point: nearest(line) })).filter(({ point }) => point);
  if (found.length === 0) return;
  const values = found.map(({ line, point }) => span(line.path.getAttribute("class"), label(point.value)));
  panel.output.append(`${label(found.at(-1).point.time)} s`, ...values);
}

// draw brings the plots up to date: those on the screen, or all of them.
function draw(all = false) {
  const isOnScreen = (box) => box.bottom > -200 && box.top < innerHeight + 200;
  for (const plot of plots.filter(({ element }) => all || isOnScreen(element.getBoundingClientRect()))) {
    plot.panels.forEach(drawPointer);
    if (plot.drawn === view) continue;
    plot.drawn = view;
    const range = fit(plot);
    for (const panel of plot.panels) {
      drawAxes(panel.svg, range);
      drawCurves(panel, range);
    }
  }
}

// show keeps the view within the runs.
function show(low, high) {
  const seconds = clamp(high - low, shortest, end);
  const start = clamp(low, 0, end - seconds);
  view = seconds === end ? whole : { low: start, high: start + seconds };
  draw();
}

const showAll = () => show(0, end);

function listen(svg) {
  const timeOf = (event) => {
    const box = svg.querySelector(".frame").getBoundingClientRect();
    return view.low + length(view) * clamp((event.clientX - box.left) / box.width, 0, 1);
  };
  const point = (time) => {
    pointed = time;
    draw();
  };
  svg.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    svg.setPointerCapture(event.pointerId);
    dragged = timeOf(event);
  });
  svg.addEventListener("pointermove", (event) => point(timeOf(event)));
  svg.addEventListener("pointerleave", () => point(null));
  svg.addEventListener("pointercancel", () => (dragged = null));
  svg.addEventListener("pointerup", (event) => {
    const to = timeOf(event);
    const from = dragged ?? to;
    dragged = null;
    if (Math.abs(to - from) > length(view) / 100) show(Math.min(from, to), Math.max(from, to));
    point(timeOf(event));
  });
  svg.addEventListener("dblclick", showAll);
  // The wheel alone must scroll, as the plots fill the page. A pinch comes with Ctrl too.
  svg.addEventListener("wheel", (event) => {
    const turn = clamp((event.deltaY || event.deltaX) * (event.deltaMode === 0 ? 1 : 30), -200, 200);
    if (event.ctrlKey || event.metaKey) {
      const at = timeOf(event);
      const factor = Math.max(Math.exp(turn / 300), shortest / length(view));
      show(at - factor * (at - view.low), at + factor * (view.high - at));
    } else if (event.shiftKey) {
      const shift = (length(view) * turn) / 600;
      show(view.low + shift, view.high + shift);
    } else {
      return;
    }
    event.preventDefault();
  }, { passive: false });
}

for (const plot of plots) plot.panels.forEach((panel) => listen(panel.svg));
for (const button of document.querySelectorAll("button[data-seconds]")) {
  const seconds = Number(button.dataset.seconds);
  button.addEventListener("click", () => show(seconds - 2, seconds + 1));
}
for (const control of document.querySelectorAll("[hidden]")) control.hidden = false;
document.querySelector("#whole").addEventListener("click", showAll);
addEventListener("keydown", (event) => event.key === "Escape" && showAll());
addEventListener("scroll", () => draw());
addEventListener("resize", () => draw());
addEventListener("beforeprint", () => draw(true));
