// The plot of the singular values. It is drawn in the screen's own pixels, so that its labels keep
// their size. Both axes are logarithmic, since most of what can be seen happens in the first ranks.

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const CUT_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7"];
const CUT_DASHES = ["8 4", "10 3 2 3", "2 3", ""];
const RANK_TICKS = [1, 3, 10, 30, 100, 300];
// A click this many pixels from a cut's line means that cut.
const SNAP_DISTANCE = 8;

class SpectrumPlot {
  constructor(svg, values, cuts) {
    this.svg = svg;
    this.values = values;
    this.cuts = cuts;
    this.lowest = Math.log10(values.at(-1)) - 0.3;
    this.highest = Math.log10(values[0]) + 0.3;
  }

  xOf(rank) {
    return this.box.left + this.em / 2 + this.stretch * Math.log(rank);
  }

  yOf(value) {
    const share = (Math.log10(value) - this.lowest) / (this.highest - this.lowest);
    return this.box.bottom - share * (this.box.bottom - this.box.top);
  }

  // The rank under a pointer. With `snaps`, a cut's line draws it from some way off.
  rankAt(clientX, snaps) {
    const x = clientX - this.svg.getBoundingClientRect().left;
    const rank = Math.round(Math.exp((x - this.xOf(1)) / this.stretch));
    const distance = (cut) => Math.abs(this.xOf(cut) - x);
    const near = Object.values(this.cuts).filter((cut) => snaps && distance(cut) < SNAP_DISTANCE);
    return near.sort((one, other) => distance(one) - distance(other))[0] ?? rank;
  }

  curveTo(rank) {
    const point = (value, index) => `${this.xOf(index + 1)},${this.yOf(value)}`;
    return this.values.slice(0, rank).map(point).join(" ");
  }

  label(x, y, anchor, text) {
    return addShape(this.svg, "text", { x, y, "text-anchor": anchor }, text);
  }

  upright(rank, style) {
    const x = this.xOf(rank);
    addShape(this.svg, "line", { x1: x, x2: x, y1: this.box.top, y2: this.box.bottom, ...style });
  }

  // The powers of ten that are labelled, as many as there is room for.
  valueTicks(room) {
    const stride = Math.ceil((this.highest - this.lowest) / Math.max(room / (2 * this.em), 1));
    const ticks = [];
    for (let power = Math.ceil(this.lowest); power <= this.highest; power += stride) {
      ticks.push(10 ** power);
    }
    return ticks;
  }

  drawAxes() {
    const { svg, em } = this;
    const size = svg.getBoundingClientRect();
    const box = { right: size.width - em, top: 1.5 * em, bottom: size.height - 2.6 * em };
    const ticks = this.valueTicks(box.bottom - box.top);
    const labels = ticks.map((value) => this.label(0, 0, "end", formatNumber(value)));
    box.left = Math.max(0, ...labels.map((label) => label.getComputedTextLength())) + em / 2;
    this.box = box;
    this.stretch = (box.right - box.left - em) / Math.log(Math.max(this.values.length, 2));
    ticks.forEach((value, index) => {
      const y = this.yOf(value);
      addShape(svg, "line", { x1: box.left, x2: box.right, y1: y, y2: y, class: "grid" });
      labels[index].setAttribute("x", box.left - em / 3);
      labels[index].setAttribute("y", y + em / 3);
    });
    for (const rank of RANK_TICKS.filter((tick) => tick <= this.values.length)) {
      this.upright(rank, { class: "grid" });
      this.label(this.xOf(rank), box.bottom + 1.2 * em, "middle", rank);
    }
    const middle = (box.left + box.right) / 2;
    this.label(middle, em, "middle", "Singular values");
    this.label(middle, box.bottom + 2.3 * em, "middle", "Rank");
  }

  // Each label has a row of its own at the foot of the plot, on the side of its line with more room.
  drawCutLabels() {
    const { box, em } = this;
    Object.entries(this.cuts).forEach(([rule, rank], index) => {
      if (!rank) return;
      const x = this.xOf(rank);
      const isOnTheRight = x < (box.left + box.right) / 2;
      const y = box.bottom - (0.4 + 1.15 * index) * em;
      const name = rule.split(" for ")[0]; // its button has the rest
      const label = this.label(isOnTheRight ? x + 4 : x - 4, y, isOnTheRight ? "start" : "end", name);
      label.classList.add("cut");
    });
  }

  draw() {
    const { svg } = this;
    svg.replaceChildren();
    this.em = parseFloat(getComputedStyle(svg).fontSize);
    this.drawAxes();
    Object.values(this.cuts).forEach((rank, index) => {
      const style = { stroke: CUT_COLOURS[index], "stroke-dasharray": CUT_DASHES[index] };
      if (rank) this.upright(rank, { ...style, class: "cut" });
    });
    this.drawCutLabels();
    addShape(svg, "polyline", { id: "all", points: this.curveTo(this.values.length) });
    addShape(svg, "polyline", { id: "kept" });
    addShape(svg, "circle", { id: "mark", r: 0.45 * this.em });
  }

  mark(rank) {
    byId("kept").setAttribute("points", this.curveTo(rank));
    byId("mark").setAttribute("cx", this.xOf(rank));
    byId("mark").setAttribute("cy", this.yOf(this.values[rank - 1]));
  }
}
