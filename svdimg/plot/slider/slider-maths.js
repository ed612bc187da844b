// Sums of an image's rank-1 terms, in gray levels above black. The matrix has the picture's shorter
// side running down, and a pixel's channels in adjacent columns.

// A sum is kept as a checkpoint at every so many ranks from 1, so that any rank is a few terms from one.
const CHECKPOINT_SPACING = 32;
// Those are held as 16-bit whole numbers, in this fraction of a level, unless the picture has values
// of more than this many levels.
const FRACTION = 16;
const MAX_16_BIT_MAGNITUDE = 1000;

// Decodes the singular vectors of one side, each of `length` entries, as template.py has packed them.
function unpack({ first, steps, bytes }, length, count16Bit) {
  const text = atob(bytes);
  const raw = new Int8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  const int16s = new Int16Array(raw.buffer, 0, count16Bit * length);
  return steps.map((step, term) => {
    if (term === 0) return Float64Array.from(first);
    const whole =
      term < count16Bit ? int16s.subarray(term * length) : raw.subarray((count16Bit + term) * length);
    const vector = new Float32Array(length);
    for (let i = 0; i < length; i++) vector[i] = whole[i] * step;
    return vector;
  });
}

// The SVD, and two running sums of its terms: the one that is `shown`, and one that runs `ahead` in idle
// time to make the checkpoints.
class Terms {
  constructor({ shape, values, left, right, count16Bit, black, maxMagnitude, isBytes }) {
    const [height, width, planes] = shape;
    this.rows = Math.min(height, width);
    this.columns = Math.max(height, width) * planes;
    this.values = values;
    this.left = unpack(left, this.rows, count16Bit);
    this.right = unpack(right, this.columns, count16Bit);
    // An 8-bit picture is rounded and clipped at every rank, as svdimg writes it.
    this.Pixels = isBytes ? Uint8ClampedArray : Float32Array;
    this.Checkpoint = maxMagnitude > MAX_16_BIT_MAGNITUDE ? Float32Array : Int16Array;
    const first = new Float32Array(this.rows * this.columns);
    for (let row = 0, i = 0; row < this.rows; row++) {
      const weight = values[0] * this.left[0][row];
      for (const entry of this.right[0]) first[i++] = weight * entry - black;
    }
    this.shown = { rank: 1, sum: first };
    this.ahead = { rank: 1, sum: first.slice() };
    this.checkpoints = [];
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
    if ((rank - 1) % CHECKPOINT_SPACING === 0) {
      const checkpoint = new this.Checkpoint(sum.length);
      for (let i = 0; i < sum.length; i++) checkpoint[i] = Math.floor(sum[i] * FRACTION + 0.5);
      this.checkpoints.push(checkpoint);
    }
    if (rank === this.values.length) this.original = new this.Pixels(sum);
  }

  // One short step towards having all the checkpoints, and the original.
  prepare() {
    this.move(this.ahead, Math.min(this.ahead.rank + 8, this.values.length));
    this.keep();
  }

  // Returns the rank-r matrix, reached from the last one shown or from a checkpoint if that is nearer.
  sumAt(rank) {
    const { sum } = this.shown;
    const nearest = Math.min(Math.round((rank - 1) / CHECKPOINT_SPACING), this.checkpoints.length - 1);
    const checkpointRank = 1 + nearest * CHECKPOINT_SPACING;
    if (Math.abs(checkpointRank - rank) + 4 < Math.abs(this.shown.rank - rank)) {
      const checkpoint = this.checkpoints[nearest];
      for (let i = 0; i < sum.length; i++) sum[i] = checkpoint[i] / FRACTION;
      this.shown.rank = checkpointRank;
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
