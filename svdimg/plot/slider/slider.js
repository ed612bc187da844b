// The page's figures and controls.

const state = { rank: data.rank, view: data.view, timer: null };
const trueValues = data.values.map((value) => value * data.unit);
const plot = new SpectrumPlot(byId("spectrum"), trueValues, data.cuts);
const slider = byId("slider");

// A finger must go this many pixels sideways to drag, since it may be about to scroll.
const MIN_DRAG = 10;
const SIDEWAYS_KEYS = { ArrowRight: 1, ArrowLeft: -1 };
const SCROLLING_KEYS = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10, Home: -count, End: count };

const sumOf = (numbers) => numbers.reduce((total, number) => total + number, 0);
// The track is logarithmic, like the spectrum, so that the low ranks have room.
const placeOf = (rank) => (slider.max * Math.log(rank)) / Math.log(Math.max(count, 2));
const rankAt = (place) => Math.round(count ** (place / slider.max));

// A percentage that reads 100% only when it is.
function percent(share) {
  const gap = Math.abs(1 - share);
  const digits = Math.max(1, Math.min(Math.ceil(-Math.log10(gap)) - 2, 5));
  return gap < 1e-12 ? "100%" : `${(100 * share).toFixed(digits)}%`;
}

function psnrText(rank) {
  if (!terms.original) return "…";
  const error = rank < count ? meanSquaredError(approximation, terms.original) : 0;
  return error ? `${(10 * Math.log10(data.peak ** 2 / error)).toFixed(1)} dB` : "exact";
}

function showStoredValues(rank) {
  const whole = shades.length;
  const isOriginal = state.view === "original";
  const stored = isOriginal ? whole : rank * (terms.rows + terms.columns + 1);
  const verdict = stored > whole ? "more than" : "in place of";
  byId("stored").textContent = percent(stored / whole);
  byId("storage").textContent = isOriginal
    ? `The matrix itself has ${whole.toLocaleString("en")} values.`
    : `Each layer takes ${terms.rows} + ${terms.columns} + 1 values. That is ` +
      `${stored.toLocaleString("en")}, ${verdict} the matrix's ${whole.toLocaleString("en")}.`;
}

function showFigures() {
  const rank = state.view === "original" ? count : state.rank;
  byId("rank").textContent = `${rank} of ${count}`;
  byId("energy").textContent = percent(sumOf(data.values.slice(0, rank)) / sumOf(data.values));
  byId("psnr").textContent = psnrText(rank);
  showStoredValues(rank);
  plot.mark(rank);
}

function show() {
  const { rank, view } = state;
  while (!terms.original && (view === "original" || view === "error")) terms.prepare();
  approximation.set(terms.sumAt(rank));
  byId("caption").textContent = VIEWS[view](rank);
  byId("frame").className = view;
  slider.value = placeOf(rank);
  slider.setAttribute("aria-valuetext", `${rank} of ${count}`);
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
  if (state.view === "original") state.view = "ranks"; // where the rank would show nothing
  show();
}

function chooseView(view) {
  if (view === "original") pause();
  state.view = view;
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

// Keys that could scroll the page are left to do so, unless the slider has the focus.
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event;
  const page = document.documentElement;
  const isMagnified = visualViewport.scale > 1;
  const isTall = page.scrollHeight > page.clientHeight + 1;
  const takesSideways = target === slider || !isMagnified;
  const takesScrolling = target === slider || !(isMagnified || isTall);
  const move = (takesSideways && SIDEWAYS_KEYS[key]) || (takesScrolling && SCROLLING_KEYS[key]);
  const button = [...byId("views").children].find((each) => each.dataset.key === key.toLowerCase());
  if (move) choose(state.rank + move);
  else if (button) chooseView(button.value);
  else if (key === " " && takesScrolling && target.tagName !== "BUTTON") togglePlay();
  else return;
  event.preventDefault();
}

// A click or a tap picks a rank, and so does a drag sideways. Scrolling and other buttons do not.
function listenToSpectrum(svg) {
  let start = null;
  let isDragging = false;
  svg.addEventListener("pointerdown", (event) => {
    start = event;
    isDragging = false;
  });
  svg.addEventListener("pointermove", (event) => {
    if (!start || event.buttons !== 1) return;
    const sideways = Math.abs(event.clientX - start.clientX);
    isDragging ||= sideways > Math.max(MIN_DRAG, 2 * Math.abs(event.clientY - start.clientY));
    if (isDragging) choose(plot.rankAt(event.clientX, false));
  });
  svg.addEventListener("click", (event) => {
    if (!isDragging) choose(plot.rankAt(event.clientX, true));
    start = null;
  });
}

function addCutButtons() {
  Object.entries(data.cuts).forEach(([rule, rank], index) => {
    const button = byId("cuts").appendChild(document.createElement("button"));
    button.textContent = `${rule} keeps ${rank}`;
    button.style.borderLeftColor = CUT_COLOURS[index];
    button.addEventListener("click", () => choose(rank));
  });
}

function redrawPlot() {
  plot.draw();
  showFigures();
}

function prepareInTheBackground() {
  const until = performance.now() + 15;
  while (!terms.original && performance.now() < until) terms.prepare();
  if (terms.original) showFigures();
  else setTimeout(prepareInTheBackground);
}

document.title = `The SVD of ${data.name}`;
byId("name").textContent = document.title;
byId("about").textContent = data.about;
document.body.style.setProperty("--aspect", Math.min(Math.max(width / height, 1 / 8), 8));
canvas.classList.toggle("coarse", Math.max(width, height) < 200);
addCutButtons();
slider.addEventListener("input", () => choose(rankAt(slider.valueAsNumber)));
byId("play").addEventListener("click", togglePlay);
byId("lower").addEventListener("click", () => choose(state.rank - 1));
byId("higher").addEventListener("click", () => choose(state.rank + 1));
for (const button of byId("views").children) {
  button.addEventListener("click", () => chooseView(button.value));
}
listenToSpectrum(byId("spectrum"));
document.addEventListener("keydown", onKey);
// After Back, a browser puts the thumb where it sees fit, once the page has been shown.
addEventListener("pageshow", () => setTimeout(show));
plot.draw();
show();
new ResizeObserver(redrawPlot).observe(byId("plot"));
setTimeout(prepareInTheBackground);
