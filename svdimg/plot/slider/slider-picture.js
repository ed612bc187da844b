// The picture: each of its four views paints the canvas, and returns a caption.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [height, width, planes] = data.shape;
const terms = new Terms(data);
const count = data.values.length;

const canvas = Object.assign(byId("picture"), { width, height });
const context = canvas.getContext("2d");
const screenPixels = context.createImageData(width, height);
screenPixels.data.fill(255);
const approximation = new terms.Pixels(terms.rows * terms.columns);
const shades = new Uint8ClampedArray(approximation.length);

// In the error view, white is this many times the RMS error.
const ERROR_REACH = 3;
// In the layer view it is this share of the largest value, which few pixels come near.
const LAYER_REACH = 0.6;

// A number to three digits, with an exponent if it would be long without one.
function formatNumber(number) {
  const isLong = number !== 0 && (number < 1e-3 || number >= 1e6);
  const notation = isLong ? "scientific" : "standard";
  return number.toLocaleString("en", { maximumSignificantDigits: 3, notation }).toLowerCase();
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

function paintPicture(matrix) {
  paint(data.isInverted ? matrix.map((level) => 255 - level) : matrix);
}

function drawVector(svg, vector, channels) {
  const [length, reach] = [vector.length / channels, largest(vector)];
  const point = (along, value) => (svg.id === "down" ? `${-value},${along}` : `${along},${-value}`);
  svg.replaceChildren();
  addShape(svg, "polyline", { points: `${point(0, 0)} ${point(1, 0)}`, class: "grid" });
  (channels === 3 ? ["#e33", "#1a3", "#37f"] : ["currentColor"]).forEach((stroke, channel) => {
    const at = (_, i) => point((i + 0.5) / length, (0.95 * vector[i * channels + channel]) / reach);
    addShape(svg, "polyline", { points: Array.from({ length }, at).join(" "), stroke });
  });
}

const scaleText = (reach) => `Gray is 0, and white is +${formatNumber(reach * data.unit)}.`;

const VIEWS = {
  ranks(rank) {
    paintPicture(approximation);
    return rank === 1 ? "The first layer alone" : `The sum of the first ${rank} layers`;
  },
  original() {
    paintPicture(terms.original);
    return `The original: the sum of all ${count} layers`;
  },
  error(rank) {
    const { original } = terms;
    const reach = rank < count ? ERROR_REACH * Math.sqrt(meanSquaredError(original, approximation)) : 0;
    const gain = reach ? 128 / reach : 0;
    for (let i = 0; i < shades.length; i++) shades[i] = 128 + gain * (original[i] - approximation[i]);
    paint(shades);
    return reach ? `What rank ${rank} leaves out. ${scaleText(reach)}` : `Rank ${rank} leaves nothing out.`;
  },
  layers(rank) {
    const left = terms.left[rank - 1];
    const right = terms.right[rank - 1];
    const size = data.values[rank - 1];
    drawVector(byId(height > width ? "across" : "down"), left, 1);
    drawVector(byId(height > width ? "down" : "across"), right, planes);
    const caption = `Layer ${rank}: ${formatNumber(size * data.unit)} times the product of two vectors.`;
    // Without negative values, the first layer is a picture in itself.
    if (rank === 1 && data.black >= 0) {
      paintPicture(approximation);
      return caption;
    }
    const reach = LAYER_REACH * size * largest(left) * largest(right);
    for (let row = 0, i = 0; row < left.length; row++) {
      const weight = (128 * size * left[row]) / reach;
      for (let column = 0; column < right.length; column++) shades[i++] = 128 + weight * right[column];
    }
    paint(shades);
    return `${caption} ${scaleText(reach)}`;
  },
};
