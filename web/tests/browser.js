// Serves web/dist as a plain file server would, and drives Chromium on it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @import { BrowserContextOptions, Page } from "playwright-core" */

export const DIST = new URL("../dist/", import.meta.url);
/** Not at the root, as on most hosts. */
const FOLDER = "/physics/carom/";
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm", ".svg": "image/svg+xml" };
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
/** Chromium's flags for each thing that it may have to draw with, all in software. */
const GRAPHICS = {
  webgpu: [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--enable-unsafe-swiftshader",
  ],
  webgl2: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
  nothing: ["--disable-gpu", "--disable-software-rasterizer", "--disable-3d-apis"],
};
/** Only a fault takes this long. */
const PATIENCE_MS = 300_000;

/**
 * What the native command prints.
 * @param {...string} words
 */
export function native(...words) {
  const command = fileURLToPath(new URL("../../target/release/carom", import.meta.url));
  return execFileSync(command, words, { stdio: "pipe", encoding: "utf8" });
}

/**
 * The hash that it ends on.
 * @param {...string} options Those of `carom run`.
 * @returns {string}
 */
export function nativeHash(...options) {
  return JSON.parse(native("run", ...options, "--backend=cpu", "--json")).state_hash;
}

/** A server and a browser. */
export class Site {
  /**
   * @param {import("node:http").Server} server
   * @param {import("playwright-core").Browser} browser
   */
  constructor(server, browser) {
    this.server = server;
    this.browser = browser;
    this.url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}${FOLDER}`;
  }

  /** @param {keyof typeof GRAPHICS} graphics */
  static async start(graphics) {
    const executablePath = execFileSync("which", [process.env.CHROMIUM ?? "chromium"], { encoding: "utf8" }).trim();
    const browser = await chromium.launch({ executablePath, args: [...QUIET, ...GRAPHICS[graphics]] });
    const server = createServer((request, response) => {
      const path = new URL(request.url ?? "", "http://127.0.0.1").pathname;
      const name = path === FOLDER ? "index.html" : basename(path);
      const found = path.startsWith(FOLDER) ? readFile(new URL(name, DIST)) : Promise.reject();
      found.then(
        (bytes) => response.writeHead(200, { "Content-Type": TYPES[extname(name)] }).end(bytes),
        () => response.writeHead(404).end(),
      );
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    return new Site(server, browser);
  }

  async stop() {
    await this.browser.close();
    this.server.close();
  }

  /**
   * Uses the page in a new window. It fails if the console shows an error, or anything goes to another host.
   * @template T
   * @param {string} address What follows the page's own.
   * @param {(visit: Visit) => Promise<T>} use
   * @param {BrowserContextOptions & { prelude?: () => void }} [options] The prelude runs before the page's scripts.
   * @returns {Promise<T>}
   */
  async visit(address, use, { prelude, ...options } = {}) {
    const context = await this.browser.newContext({ viewport: { width: 960, height: 600 }, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    /** @type {string[]} */
    const faults = [];
    const page = await context.newPage();
    const crash = new Promise((_, reject) => page.on("pageerror", reject));
    page.on("console", (line) => {
      // Chromium reports a misuse of the GPU as a mere warning.
      if (line.type() === "error" || /\[Invalid |GL_INVALID|WGSL|While /.test(line.text())) faults.push(line.text());
    });
    page.on("request", (request) => {
      if (!request.url().replace("blob:", "").startsWith(new URL(this.url).origin)) faults.push(request.url());
    });
    if (prelude) await page.addInitScript(prelude);
    try {
      return await Promise.race([page.goto(this.url + address).then(() => use(new Visit(page))), crash]);
    } finally {
      await context.close();
      assert.deepEqual(faults, []);
    }
  }
}

/** The open page. */
export class Visit {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /**
   * What the page publishes, and its notice.
   * @returns {Promise<Record<string, string>>}
   */
  status() {
    return this.page.evaluate(() => ({
      ...document.body.dataset,
      notice: document.querySelector("#notice")?.textContent ?? "",
    }));
  }

  /** @param {(status: Record<string, string>) => unknown} holds */
  async until(holds) {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const status = await this.status();
      if (status.scene && holds(status)) return status;
      assert.ok(Date.now() < deadline, `${holds} never held: ${JSON.stringify(status)}`);
      await this.page.waitForTimeout(50);
    }
  }

  /** @param {number} time */
  pausedAt(time) {
    return this.until((status) => status.hash && Number(status.time) === time);
  }

  /** Waits until the interface has answered the last input. A menu needs a frame to find its size. */
  async settle() {
    for (let frame = 0; frame < 5; frame++) await this.page.evaluate(() => new Promise(requestAnimationFrame));
  }

  /** Waits for a second in which the clock stands still and WebGL draws nothing. */
  async untilIdle() {
    const isIdle = async () => {
      const { prototype } = WebGL2RenderingContext;
      const { viewport } = prototype;
      const { time } = document.body.dataset;
      let hasDrawn = false;
      prototype.viewport = function (...rectangle) {
        hasDrawn = true;
        viewport.apply(this, rectangle);
      };
      await new Promise((resolve) => setTimeout(resolve, 1000));
      prototype.viewport = viewport;
      return !hasDrawn && time === document.body.dataset.time;
    };
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await this.page.evaluate(isIdle))) assert.ok(Date.now() < deadline, "the page never rests");
  }

  /**
   * A headless browser hides no tab, so this tells the page as a browser would.
   * @param {boolean} hidden
   */
  setHidden(hidden) {
    return this.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      Object.defineProperty(document, "visibilityState", { value: value ? "hidden" : "visible", configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  }

  /** @param {...string} keys */
  async press(...keys) {
    for (const key of keys) {
      await this.settle();
      await this.page.keyboard.press(key);
    }
  }

  /** @param {...[number, number]} places */
  async click(...places) {
    for (const place of places) {
      await this.page.mouse.move(...place);
      await this.settle();
      await this.page.mouse.click(...place);
    }
  }

  /** @param {...[number, number]} places */
  async tap(...places) {
    for (const place of places) {
      await this.settle();
      await this.page.touchscreen.tap(...place);
    }
  }

  /**
   * @param {[number, number]} from
   * @param {[number, number]} to
   */
  async drag(from, to) {
    const { mouse } = this.page;
    for (const step of [() => mouse.move(...from), () => mouse.down(), () => mouse.move(...to), () => mouse.up()]) {
      await this.settle();
      await step();
    }
  }

  /**
   * Moves fingers, each from one place to another.
   * @param {...[number, number, number, number]} fingers
   */
  async swipe(...fingers) {
    const device = await this.page.context().newCDPSession(this.page);
    for (const share of [0, 0.5, 1]) {
      const touchPoints = fingers.map(([x, y, toX, toY], id) => ({
        x: x + share * (toX - x),
        y: y + share * (toY - y),
        id,
      }));
      await device.send("Input.dispatchTouchEvent", { type: share ? "touchMove" : "touchStart", touchPoints });
      await this.settle();
    }
    await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  }

  /**
   * The name and bytes of the file that a key saves.
   * @param {string} key
   */
  async save(key) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press(key)]);
    return { name: download.suggestedFilename(), buffer: await readFile(await download.path()) };
  }

  /** @param {...{ name: string, buffer: Buffer }} files */
  async open(...files) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.press("Control+o")]);
    await chooser.setFiles(files.map((file) => ({ ...file, mimeType: "application/octet-stream" })));
  }

  /**
   * The share of a PNG's pixels that are colourful, as balls are and the background is not.
   * @param {Buffer} png
   * @returns {Promise<number>}
   */
  colourfulShare(png) {
    return this.page.evaluate(async (text) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))]));
      const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (
        new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true })
      );
      canvas.drawImage(image, 0, 0);
      const { data } = canvas.getImageData(0, 0, image.width, image.height);
      let colourful = 0;
      for (let at = 0; at < data.length; at += 4) {
        const channels = data.subarray(at, at + 3);
        colourful += Number(Math.max(...channels) - Math.min(...channels) > 60);
      }
      return colourful / (image.width * image.height);
    }, png.toString("base64"));
  }

  /** Fails unless the middle of the scene shows balls. */
  async assertDrawsBalls() {
    await this.settle();
    const share = await this.colourfulShare(
      await this.page.screenshot({ clip: { x: 280, y: 220, width: 200, height: 200 } }),
    );
    assert.ok(share > 0.05, `only ${share} of the scene is coloured`);
  }
}
