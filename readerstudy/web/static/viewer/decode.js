// A worker that fetches and unpacks display levels; `imaging/levels.py` describes the format.

const TIMEOUT_MS = 120_000;

/** @param {Uint8Array} planes @param {number} columns */
function decode(planes, columns) {
  const pixels = new Uint16Array(planes.length / 2);
  for (let at = 0; at < pixels.length; at++) {
    const zigzag = planes[at] | (planes[pixels.length + at] << 8);
    pixels[at] = (at < columns ? 0 : pixels[at - columns]) + ((zigzag >>> 1) ^ -(zigzag & 1));
  }
  return pixels;
}

addEventListener("message", async ({ data: { url, columns }, ports: [port] }) => {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) return port.postMessage({ status: response.status });
    const pixels = decode(new Uint8Array(await response.arrayBuffer()), columns);
    port.postMessage({ pixels }, [pixels.buffer]);
  } catch {
    port.postMessage({});
  }
});
