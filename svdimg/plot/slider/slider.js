// The page: its picture, its figures and its controls.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [height, width, planes] = data.shape;
const terms = new Terms(data);
const count = data.values.length;
const state = { rank: data.rank, view: data.view, timer: null };

const canvas = Object.assign(byId("picture"), { width, height });
const context = canvas.getContext("2d");
const screenPixels = context.createImageData(width, height);
screenPixels.data.fill(255);
const approximation = new Uint8ClampedArray(terms.rows * terms.columns);
const shades = new Uint8ClampedArray(approximation.length);

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const CUT_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7"];
const CUT_DASHES = ["8 4", "10 3 2 3", "2 3", ""];
const ERROR_REACH = 64;
const PLOT = { left: 72, right: 466, top: 26, bottom: 252 };

const plain = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
const sumOf = (numbers) => numbers.reduce((total, number) => total + number, 0);

// A percentage that reads 100% only when it is.
function percent(share) {
  const gap = Math.abs(1 - share);
  const digits = Math.max(1, Math.min(Math.ceil(-Math.log10(gap)) - 2, 5));
  return gap < 1e-12 ? "100%" : `${(100 * share).toFixed(digits)}%`;
}

function addShape(parent, tag, attributes, text = "") {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

function paint(matrix) {
  const out = screenPixels.data;
  const [rowStep, pixelStep] = height > width ? [4, 4 * width] : [4 * width, 4];
  const green = planes === 3 ? 1 : 0;
  for (let row = 0, from = 0; row < terms.rows; row++) {
    const end = from + terms.columns;
    for (let to = row * rowStep; from < end; from += planes, to += pixelStep) {
      out[to] = matrix[from];
      out[to + 1] = matrix[from + green];
      out[to + 2] = matrix[from + 2 * green];
    }
  }
  context.putImageData(screenPixels, 0, 0);
}

function drawVector(svg, vector, channels) {
  const [length, reach] = [vector.length / channels, largest(vector)];
  const point = (along, value) => (svg.id === "down" ? `${-value},${along}` : `${along},${-value}`);
  svg.replaceChildren();
  addShape(svg, "polyline", { points: `${point(0, 0)} ${point(1, 0)}`, stroke: "#bbb" });
  (channels === 3 ? ["#d22", "#092", "#15d"] : ["#1a1a1a"]).forEach((stroke, channel) => {
    const at = (_, i) => point((i + 0.5) / length, (0.95 * vector[i * channels + channel]) / reach);
    addShape(svg, "polyline", { points: Array.from({ length }, at).join(" "), stroke });
  });
}

// Each view paints the picture, and returns its caption.
const VIEWS = {
  ranks(rank) {
    paint(approximation);
    return rank === 1 ? "The first layer alone" : `The sum of the first ${rank} layers`;
  },
  original() {
    paint(terms.original);
    return `The original: the sum of all ${count} layers`;
  },
  error(rank) {
    const [original, gain] = [terms.original, 128 / ERROR_REACH];
    for (let i = 0; i < shades.length; i++) shades[i] = 128 + gain * (original[i] - approximation[i]);
    paint(shades);
    return `What rank ${rank} leaves out. Gray is 0, and white is +${ERROR_REACH}.`;
  },
  layers(rank) {
    const [left, right, size] = [terms.left[rank - 1], terms.right[rank - 1], data.values[rank - 1]];
    // The first layer has no negative values, and is a picture in itself.
    const reach = (rank === 1 ? 1 : 0.6) * size * largest(left) * largest(right);
    const [zero, gain] = rank === 1 ? [0, size] : [128, (128 * size) / reach];
    for (let row = 0, i = 0; row < left.length; row++) {
      const weight = gain * left[row];
      for (let column = 0; column < right.length; column++) shades[i++] = zero + weight * right[column];
    }
    paint(shades);
    drawVector(byId(height > width ? "across" : "down"), left, 1);
    drawVector(byId(height > width ? "down" : "across"), right, planes);
    const scale = rank === 1 ? "" : ` Gray is 0, and white is +${plain(reach)}.`;
    return `Layer ${rank}: ${plain(size)} times the product of two vectors.${scale}`;
  },
};

// Both axes are logarithmic, since most of what can be seen happens in the first few ranks.
const lowest = Math.log10(data.values[count - 1]) - 0.3;
const highest = Math.log10(data.values[0]) + 0.3;
const across = (PLOT.right - PLOT.left - 20) / Math.log(Math.max(count, 2));
const xOf = (rank) => PLOT.left + 10 + across * Math.log(rank);
const yOf = (value) =>
  PLOT.bottom - ((PLOT.bottom - PLOT.top) * (Math.log10(value) - lowest)) / (highest - lowest);
const curveTo = (rank) =>
  data.values.slice(0, rank).map((value, index) => `${xOf(index + 1)},${yOf(value)}`).join(" ");

function drawSpectrum() {
  const svg = byId("spectrum");
  const upright = (x) => ({ x1: x, x2: x, y1: PLOT.top, y2: PLOT.bottom });
  const label = (x, y, anchor, text) => addShape(svg, "text", { x, y, "text-anchor": anchor }, text);
  const stride = Math.ceil((highest - lowest) / 7);
  for (let power = Math.ceil(lowest); power <= highest; power += stride) {
    const y = yOf(10 ** power);
    addShape(svg, "line", { x1: PLOT.left, x2: PLOT.right, y1: y, y2: y, stroke: "#ddd" });
    label(PLOT.left - 6, y + 5, "end", plain(10 ** power));
  }
  for (const rank of [1, 3, 10, 30, 100, 300].filter((rank) => rank <= count)) {
    addShape(svg, "line", { ...upright(xOf(rank)), stroke: "#ddd" });
    label(xOf(rank), PLOT.bottom + 20, "middle", rank);
  }
  label((PLOT.left + PLOT.right) / 2, 16, "middle", "Singular values");
  label((PLOT.left + PLOT.right) / 2, PLOT.bottom + 42, "middle", "Rank");
  Object.entries(data.cuts).forEach(([rule, rank], index) => {
    const style = { stroke: CUT_COLOURS[index], "stroke-dasharray": CUT_DASHES[index] };
    if (rank) addShape(svg, "line", { ...upright(xOf(rank)), ...style, "stroke-width": 2.5 });
    const button = byId("cuts").appendChild(document.createElement("button"));
    button.textContent = `${rule} keeps ${rank}`;
    button.style.borderLeftColor = style.stroke;
    button.addEventListener("click", () => choose(rank));
  });
  const line = { fill: "none", "stroke-width": 3 };
  addShape(svg, "polyline", { ...line, points: curveTo(count), stroke: "#aaa" });
  addShape(svg, "polyline", { ...line, id: "kept", stroke: "#1a1a1a" });
  addShape(svg, "circle", { id: "mark", r: 7, fill: "#1a1a1a", stroke: "white" });
}

function showFigures() {
  const { rank } = state;
  const error = terms.original && rank < count && meanSquaredError(approximation, terms.original);
  const psnr = error ? `${(10 * Math.log10(255 ** 2 / error)).toFixed(1)} dB` : "exact";
  byId("psnr").textContent = terms.original ? psnr : "…";
  byId("rank").textContent = `${rank} of ${count}`;
  byId("energy").textContent = percent(sumOf(data.values.slice(0, rank)) / sumOf(data.values));
  byId("stored").textContent = percent((rank * (terms.rows + terms.columns + 1)) / shades.length);
  byId("kept").setAttribute("points", curveTo(rank));
  byId("mark").setAttribute("cx", xOf(rank));
  byId("mark").setAttribute("cy", yOf(data.values[rank - 1]));
}

function show() {
  const { rank, view } = state;
  while (!terms.original && (view === "original" || view === "error")) terms.prepare();
  approximation.set(terms.sumAt(rank));
  byId("caption").textContent = VIEWS[view](rank);
  byId("frame").className = view;
  byId("slider").value = rank;
  for (const button of byId("views").children) {
    button.setAttribute("aria-pressed", button.value === view);
  }
  showFigures();
}

function pause() {
  clearTimeout(state.timer);
  state.timer = null;
  byId("play").textContent = "Play";
}

function choose(rank) {
  pause();
  state.rank = Math.min(Math.max(rank, 1), count);
  show();
}

// Through every rank, slowly at first, where one layer changes much.
function playFrom(rank) {
  choose(rank);
  if (rank >= count) return;
  byId("play").textContent = "Pause";
  state.timer = setTimeout(() => playFrom(rank + 1), 900 / (rank + 1));
}

function togglePlay() {
  if (state.timer) pause();
  else playFrom(state.rank < count ? state.rank + 1 : 1);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const moves = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 10, PageDown: -10 };
  const move = { ...moves, Home: -count, End: count }[event.key];
  const button = [...byId("views").children].find((b) => b.dataset.key === event.key.toLowerCase());
  if (move) choose(state.rank + move);
  else if (button) button.click();
  else if (event.key === " ") togglePlay();
  else return;
  event.preventDefault();
}

function onPointer(event) {
  if (!event.buttons) return;
  const point = new DOMPoint(event.clientX, event.clientY);
  const { x } = point.matrixTransform(byId("spectrum").getScreenCTM().inverse());
  choose(Math.round(Math.exp((x - xOf(1)) / across)));
}

function prepareInTheBackground() {
  const until = performance.now() + 15;
  while (!terms.original && performance.now() < until) terms.prepare();
  if (terms.original) showFigures();
  else setTimeout(prepareInTheBackground);
}

document.title = byId("name").textContent = `The SVD of ${data.name}`;
byId("about").textContent = `${data.about}: a matrix of ${terms.rows} by ${terms.columns}`;
document.body.style.setProperty("--aspect", Math.min(Math.max(width / height, 1 / 8), 8));
canvas.classList.toggle("coarse", Math.max(width, height) < 200);
byId("slider").max = count;
byId("slider").addEventListener("input", (event) => choose(event.target.valueAsNumber));
byId("play").addEventListener("click", togglePlay);
for (const button of byId("views").children) {
  button.addEventListener("click", () => {
    state.view = button.value;
    show();
  });
}
byId("spectrum").addEventListener("pointerdown", onPointer);
byId("spectrum").addEventListener("pointermove", onPointer);
document.addEventListener("keydown", onKey);
drawSpectrum();
show();
setTimeout(prepareInTheBackground);
