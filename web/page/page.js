// All that touches the document: the canvas, files, the link, and messages in plain words.

import load, { open, show, tell } from "./carom.js";
import { canSuspend } from "./suspension.js";

/** Room for the page's most balls, each written out in full. */
const MOST_BYTES = 50e6;
/** A GPU that is lost again and again is given up. */
const MOST_CANVASES = 4;
const CANNOT_RUN = "This browser cannot run carom, which needs WebAssembly with SIMD. Please use a newer one.";
const CANNOT_DRAW =
  "carom cannot draw here: it needs WebGPU or WebGL2, and this browser offers neither. " +
  "Turn on its hardware acceleration, or use another.";

const message = /** @type {HTMLElement} */ (document.querySelector("#message"));
const notice = /** @type {HTMLElement} */ (document.querySelector("#notice"));
let canvases = 0;
/** @type {() => unknown} */
let turn;

/**
 * @param {string} words
 * @param {unknown} cause
 */
function giveUp(words, cause) {
  console.warn(cause);
  document.querySelector("canvas")?.remove();
  message.textContent = words;
  message.hidden = false;
}

export async function start() {
  message.textContent = "Loading carom…";
  try {
    const exports = await load();
    turn = canSuspend() ? WebAssembly.promising(exports.turn) : exports.turn;
  } catch (error) {
    const isTooOld = typeof WebAssembly === "undefined" || error instanceof WebAssembly.CompileError;
    return giveUp(isTooOld ? CANNOT_RUN : "carom could not be downloaded. Please reload the page.", error);
  }
  addEventListener("hashchange", () => location.reload());
  addEventListener("beforeunload", (event) => {
    if (document.body.dataset.unsaved === "true") event.preventDefault();
  });
  addEventListener("drop", (event) => openFiles(event.dataTransfer?.files), { capture: true });
  addEventListener("error", (event) => stop(event.error));
  await showOnNewCanvas();
}

/** @param {unknown} cause */
function stop(cause) {
  // Nothing else throws one, and after it no call into the module can be trusted.
  if (cause instanceof WebAssembly.RuntimeError) {
    giveUp("carom has stopped, for lack of memory or by a fault of its own. Please reload the page.", cause);
  }
}

/** A canvas keeps its first kind of context, even when that is lost. */
async function showOnNewCanvas() {
  if (++canvases > MOST_CANVASES) return giveUp("The GPU keeps failing. Please reload the page.", "too many lost GPUs");
  const canvas = document.createElement("canvas");
  canvas.addEventListener("webglcontextlost", showOnNewCanvas, { once: true });
  document.querySelector("canvas")?.replaceWith(canvas);
  try {
    await show(canvas);
    message.hidden = true;
    canvas.focus();
  } catch (error) {
    giveUp(CANNOT_DRAW, error);
  }
}

/** @param {GPUDevice} device */
export function watchDevice(device) {
  device.lost.then(showOnNewCanvas);
}

/** The turn comes after the frame that asks for it has been shown. */
export function scheduleTurn() {
  setTimeout(async () => {
    try {
      await turn();
    } catch (error) {
      stop(error);
      throw error;
    }
  });
}

/** @param {FileList | null | undefined} list */
async function openFiles(list) {
  const files = [...(list ?? [])];
  if (files.reduce((bytes, file) => bytes + file.size, 0) > MOST_BYTES) {
    return tell(`The page opens files of up to ${MOST_BYTES / 1e6} MB. For larger ones, install carom.`, true);
  }
  try {
    const contents = await Promise.all(files.map(async (file) => new Uint8Array(await file.arrayBuffer())));
    open(
      files.map((file) => file.name),
      contents,
    );
  } catch (error) {
    tell(`The file cannot be read: ${error}`, true);
  }
}

export function askToOpen() {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.addEventListener("change", () => openFiles(input.files));
  input.click();
}

/**
 * @param {string} name
 * @param {Blob | Uint8Array<ArrayBuffer>} contents
 */
export function saveFile(name, contents) {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // The browser may first ask where to save it.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

/**
 * @param {string} name
 * @param {number} width
 * @param {Uint8Array<ArrayBuffer>} pixels Rows of RGBA bytes.
 */
export async function savePicture(name, width, pixels) {
  const image = new ImageData(new Uint8ClampedArray(pixels.buffer), width);
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  saveFile(name, await canvas.convertToBlob());
}

/** @param {string} fragment */
export async function share(fragment) {
  history.replaceState(null, "", `${location.pathname}#${fragment}`);
  try {
    await navigator.clipboard.writeText(location.href);
    tell("The link is copied, and is in the address bar too.", false);
  } catch {
    tell("The link is in the address bar: copy it from there.", false);
  }
}

export function toggleFullScreen() {
  if (!document.fullscreenEnabled) return tell("This browser does not let a page fill the screen.", true);
  const change = document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  change.catch((error) => tell(`The browser has refused: ${error}`, true));
}

/**
 * @param {string} title
 * @param {string} text The notice that the canvas shows, which a screen reader then reads out.
 */
export function describe(title, text) {
  if (document.title !== `${title} · carom`) document.title = `${title} · carom`;
  if (notice.textContent !== text) notice.textContent = text;
}

/**
 * @param {string} key
 * @param {string} value
 */
export function publish(key, value) {
  if (document.body.dataset[key] !== value) document.body.dataset[key] = value;
}
