// Reads what report/packing.py writes.

const ARRAY_TYPES = { Uint8Array, Uint16Array, Uint32Array };

/** The data that an element came with. */
function dataOf(element) {
  return unpack(JSON.parse(element.querySelector("script").textContent));
}

async function unpack(value) {
  if (typeof value !== "object") return value;
  if ("deflated" in value) return inflate(value);
  const unpacking = Object.entries(value).map(async ([name, part]) => [name, await unpack(part)]);
  const parts = Object.fromEntries(await Promise.all(unpacking));
  return "lengths" in parts ? new Ragged(parts.values, parts.lengths) : parts;
}

async function inflate({ form, deflated }) {
  const characters = atob(deflated);
  const bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = characters.charCodeAt(place);
  const inflated = new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
  return form === "JSON" ? inflated.json() : new ARRAY_TYPES[form](await inflated.arrayBuffer());
}

/** Rows of numbers of different lengths. */
class Ragged {
  constructor(values, lengths) {
    this.values = values;
    this.offsets = new Uint32Array(lengths.length + 1);
    lengths.forEach((length, row) => (this.offsets[row + 1] = this.offsets[row] + length));
  }

  row(row) {
    return this.values.subarray(this.offsets[row], this.offsets[row + 1]);
  }

  /** Whether the row has a number for which `wanted` is true. */
  has(row, wanted) {
    for (let place = this.offsets[row]; place < this.offsets[row + 1]; place++) {
      if (wanted[this.values[place]]) return true;
    }
    return false;
  }

  sortEachRow() {
    for (let row = 0; row < this.offsets.length - 1; row++) this.row(row).sort();
  }

  compare(first, second) {
    const { values, offsets } = this;
    const firstLength = offsets[first + 1] - offsets[first];
    const secondLength = offsets[second + 1] - offsets[second];
    for (let step = 0; step < Math.min(firstLength, secondLength); step++) {
      const difference = values[offsets[first] + step] - values[offsets[second] + step];
      if (difference) return difference;
    }
    return firstLength - secondLength;
  }
}
