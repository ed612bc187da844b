// Sums of an image's rank-1 terms, in gray levels above black. The matrix has the picture's shorter
// side running down, and a pixel's channels in adjacent columns.

// A sum is kept at every so many ranks from 1, so that any rank is a few terms from a known one.
const SPACING = 32;
// Those are held as 16-bit whole numbers, in this fraction of a level, unless the picture has values
// of more than this many levels.
const FRACTION = 16;
const MAX_16_BIT_REACH = 1000;

function unpack({ first, steps, bytes }, length, fine) {
  const text = atob(bytes);
  const raw = new Int8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  const wide = new Int16Array(raw.buffer, 0, fine * length);
  return steps.map((step, term) => {
    if (term === 0) return Float64Array.from(first);
    const whole = term < fine ? wide.subarray(term * length) : raw.subarray((fine + term) * length);
    const vector = new Float32Array(length);
    for (let i = 0; i < length; i++) vector[i] = whole[i] * step;
    return vector;
  });
}

class Terms {
  constructor({ shape: [height, width, planes], values, left, right, fine, black, reach, isBytes }) {
    this.rows = Math.min(height, width);
    this.columns = Math.max(height, width) * planes;
    this.values = values;
    this.left = unpack(left, this.rows, fine);
    this.right = unpack(right, this.columns, fine);
    // An 8-bit picture is rounded and clipped at every rank, as svdimg writes it.
    this.Pixels = isBytes ? Uint8ClampedArray : Float32Array;
    this.Kept = reach > MAX_16_BIT_REACH ? Float32Array : Int16Array;
    const first = new Float32Array(this.rows * this.columns);
    for (let row = 0, i = 0; row < this.rows; row++) {
      const weight = values[0] * this.left[0][row];
      for (const entry of this.right[0]) first[i++] = weight * entry - black;
    }
    this.shown = { rank: 1, sum: first };
    this.ahead = { rank: 1, sum: first.slice() };
    this.kept = [];
    this.original = null;
    this.keep();
  }

  // Adds or takes away terms until `state` is of that rank. Four at a time is twice as fast.
  move(state, rank) {
    const { rows, columns, left, right, values } = this;
    const sum = state.sum;
    const sign = Math.sign(rank - state.rank);
    const end = Math.max(rank, state.rank);
    for (let first = Math.min(rank, state.rank); first < end; first += 4) {
      const four = [0, 1, 2, 3].map((offset) => first + offset);
      const [p, q, r, s] = four.map((term) => right[Math.min(term, end - 1)]);
      for (let row = 0; row < rows; row++) {
        const [a, b, c, d] = four.map((t) => (t < end ? sign * values[t] * left[t][row] : 0));
        addToRow(sum.subarray(row * columns, (row + 1) * columns), a, b, c, d, p, q, r, s);
      }
    }
    state.rank = rank;
  }

  // Keeps the sum that is ahead, if it is due, or is the last one and so the original.
  keep() {
    const { rank, sum } = this.ahead;
    if ((rank - 1) % SPACING === 0) {
      const kept = new this.Kept(sum.length);
      for (let i = 0; i < sum.length; i++) kept[i] = Math.floor(sum[i] * FRACTION + 0.5);
      this.kept.push(kept);
    }
    if (rank === this.values.length) this.original = new this.Pixels(sum);
  }

  // One short step towards having all the kept sums, and the original.
  prepare() {
    this.move(this.ahead, Math.min(this.ahead.rank + 8, this.values.length));
    this.keep();
  }

  sumAt(rank) {
    const { sum } = this.shown;
    const nearest = Math.min(Math.round((rank - 1) / SPACING), this.kept.length - 1);
    const keptRank = 1 + nearest * SPACING;
    if (Math.abs(keptRank - rank) + 4 < Math.abs(this.shown.rank - rank)) {
      const kept = this.kept[nearest];
      for (let i = 0; i < sum.length; i++) sum[i] = kept[i] / FRACTION;
      this.shown.rank = keptRank;
    }
    this.move(this.shown, rank);
    return sum;
  }
}

function addToRow(row, a, b, c, d, p, q, r, s) {
  for (let i = 0; i < row.length; i++) row[i] += a * p[i] + b * q[i] + c * r[i] + d * s[i];
}

function meanSquaredError(first, second) {
  let total = 0;
  for (let i = 0; i < first.length; i++) total += (first[i] - second[i]) * (first[i] - second[i]);
  return total / first.length;
}

function largest(vector) {
  return vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
}
