// The model in the page. page.py writes a bit for each cell, and a byte for each cell that is not zero.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function decode(id, Kind) {
  const text = byId(id).textContent;
  byId(id).remove();
  if (Uint8Array.fromBase64) return new Kind(Uint8Array.fromBase64(text).buffer);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Kind(bytes.buffer);
}

const present = decode("present", Int32Array);
const cells = decode("cells", data.signed ? Int8Array : Uint8Array);
const steps = decode("steps", Float32Array);
const inverseNorms = decode("inverse-norms", Float32Array);
const starts = new Uint32Array(steps.length + 1);
decode("sizes", Uint32Array).forEach((size, row) => (starts[row + 1] = starts[row] + size));
const stride = Math.ceil(data.dimensions.length / 32);
/** The words that have a vector here: the model's commonest. */
const held = steps.length;

function vector(row, factor = 1) {
  const values = new Float32Array(data.dimensions.length);
  for (let column = 0, cell = starts[row]; column < values.length; column++) {
    if ((present[row * stride + (column >> 5)] >> (column & 31)) & 1) {
      values[column] = cells[cell++] * steps[row] * factor;
    }
  }
  return values;
}

function cosines(query) {
  const unit = vector(query, inverseNorms[query]);
  const result = new Float32Array(held);
  for (let row = 0, cell = 0; row < held; row++) {
    let sum = 0;
    for (let group = 0; group < stride; group++) {
      for (let bits = present[row * stride + group]; bits; bits &= bits - 1) {
        sum += cells[cell++] * unit[32 * group + 31 - Math.clz32(bits & -bits)];
      }
    }
    result[row] = sum * steps[row] * inverseNorms[row];
  }
  result[query] = 0;
  return result;
}

/** The indices of the highest positive values, highest first. */
function highest(values, count) {
  const top = [];
  for (let index = 0, floor = 0; index < values.length; index++) {
    if (values[index] <= floor) continue;
    const place = top.findIndex((other) => values[other] < values[index]);
    top.splice(place < 0 ? top.length : place, 0, index);
    if (top.length > count) top.pop();
    if (top.length === count) floor = values[top[count - 1]];
  }
  return top;
}
