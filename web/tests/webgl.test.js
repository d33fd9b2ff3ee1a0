// The page in a browser that has only WebGL2. All that does not depend on the GPU is tested here.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { native, nativeHash, Site } from "./browser.js";

/** @import { Visit } from "./browser.js" */

const site = await Site.start("webgl2");
const folder = mkdtempSync(join(tmpdir(), "carom-"));
after(async () => {
  rmSync(folder, { recursive: true });
  await site.stop();
});

/** @type {[number, number]} */
const SHARE_BUTTON = [836, 20];
const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
const MARKUP = "<img src=x onerror=alert(1)>";
const SCENE = `version = 1
view = { title = "${MARKUP}", pause_at = 1 }
box = { size = [20, 20] }
group = [{ count = 50, temperature = 1 }]`;

/** @param {{ name: string, buffer: Buffer }} file */
function stored({ name, buffer }) {
  writeFileSync(join(folder, name), buffer);
  return join(folder, name);
}

/** @param {Visit} visit */
async function share(visit) {
  await visit.click(SHARE_BUTTON);
  await visit.until((status) => status.notice.includes("address bar"));
  return new URL(visit.page.url()).hash;
}

test("cpu gives the native hash, and WebGL2 draws it", () =>
  site.visit("?scene=gas&balls=2000&until=2&speed=10", async (visit) => {
    const { drawing, backend, hash } = await visit.pausedAt(2);
    assert.deepEqual([drawing, backend, hash], ["webgl2", "cpu", nativeHash("gas", "--balls=2000", "--time=2")]);
    await visit.assertDrawsBalls();
  }));

test("every scene gives the native hash", async () => {
  const scenes = [...native("scenes").matchAll(/^([a-z-]+) {2}/gm)].map((match) => match[1]);
  assert.ok(scenes.length > 20);
  for (const scene of scenes) {
    await site.visit(`?scene=${scene}&until=0.5&speed=100`, async (visit) => {
      const { hash, notice } = await visit.pausedAt(0.5);
      assert.deepEqual([scene, hash, notice], [scene, nativeHash(scene, "--time=0.5"), ""]);
    });
  }
});

test("a link reopens an edited scene, and runs it to the same bits", async () => {
  const [link, checkpoint] = await site.visit("?scene=empty", async (visit) => {
    await visit.until(() => true);
    await visit.press("2");
    await visit.drag([250, 300], [330, 310]);
    await visit.click([400, 320]);
    await visit.press("4");
    await visit.drag([480, 220], [500, 420]);
    await visit.until((status) => status.balls === "2" && status.unsaved === "true");
    return [await share(visit), stored(await visit.save("k"))];
  });
  await site.visit(`?until=30&speed=100${link}`, async (visit) => {
    const { balls, hash } = await visit.pausedAt(30);
    assert.deepEqual([balls, hash], ["2", nativeHash(checkpoint, "--time=30")]);
  });
});

test("files open and save, and their text stays text in a link", async () => {
  const file = { name: "mine.toml", buffer: Buffer.from(SCENE) };
  const link = await site.visit("?scene=empty", async (visit) => {
    await visit.until(() => true);
    await visit.open(file);
    assert.equal((await visit.pausedAt(1)).hash, nativeHash(stored(file), "--time=1"));
    const saved = await visit.save("Control+s");
    assert.equal(JSON.parse(native("run", stored(saved), "--time=1", "--json")).balls, 50);
    const picture = await visit.save("Control+p");
    assert.deepEqual([saved.name, picture.name], ["mine.toml", "mine.png"]);
    assert.ok((await visit.colourfulShare(picture.buffer)) > 0.02);
    await visit.open({ name: "bad.toml", buffer: Buffer.from("[box") });
    assert.equal((await visit.until((status) => status.notice.includes("bad.toml"))).balls, "50");
    return share(visit);
  });
  await site.visit(link, async (visit) => {
    await visit.pausedAt(1);
    assert.equal(await visit.page.title(), `${MARKUP} · carom`);
    assert.equal(await visit.page.locator("img").count(), 0);
  });
});

test("a wrong address gets a message, and the first scene", async () => {
  for (const [address, words] of [
    [`#link=${randomBytes(60).toString("base64url")}`, "cut short or altered"],
    [`#link=${"A".repeat(500_001)}`, "may have 500000"],
    ["?scene=galtn", "galton"],
    ["?scene=gas&balls=1e9", "too many"],
    ["?until=soon", "must be a number"],
    ["?backend=gpu", "It has: cpu"],
  ]) {
    await site.visit(address, async (visit) => {
      const { scene, notice } = await visit.until((status) => status.notice);
      assert.ok(scene === "classic" && notice.includes(words), `${scene}: ${notice}`);
    });
  }
});

test("on a phone, a finger adds a ball, aims it and plays", () => {
  const use = async (/** @type {Visit} */ visit) => {
    await visit.until(() => true);
    await visit.tap([85, 440]);
    await visit.swipe([150, 280, 220, 300]);
    await visit.until((status) => status.balls === "1");
    await visit.tap([135, 771]);
    await visit.until((status) => Number(status.time) > 0.2);
    await visit.tap([135, 771]);
    await visit.until((status) => status.hash);
    const ball = (await visit.save("Control+s")).buffer.toString();
    assert.match(ball, /velocity = \[[1-9][\d.]*, -/, "it flies as it was aimed, to the right and down");
  };
  return site.visit("?scene=empty", use, PHONE);
});

test("on a phone, a finger pumps the gas lab and pushes its piston", () => {
  const use = async (/** @type {Visit} */ visit) => {
    await visit.until((status) => status.balls === "500");
    await visit.tap([117, 651]);
    await visit.until((status) => status.balls === "550");
    await visit.swipe([306, 267, 210, 267]);
    const scene = (await visit.save("Control+s")).buffer.toString();
    assert.match(scene, /\bto = 7\d\b/, "the piston is bound for the middle of the box");
  };
  return site.visit("?scene=gas-lab", use, PHONE);
});

test("on a phone, a finger moves a ball of the collision lab nearer, and it hits sooner", () => {
  const use = async (/** @type {Visit} */ visit) => {
    await visit.until(() => true);
    await visit.swipe([100, 267, 160, 267]);
    await visit.tap([260, 771]);
    const { time } = await visit.until((status) => status.hash && Number(status.time) > 0);
    assert.ok(Math.abs(Number(time) - 1.2) < 0.1, `it hit at ${time}`);
  };
  return site.visit("?scene=collision-lab", use, PHONE);
});

test("a scene that is too heavy still hears a pause, and then draws nothing", () =>
  site.visit("?scene=gas&balls=20000&speed=1e6", async (visit) => {
    await visit.until((status) => Number(status.time) > 0);
    await visit.page.keyboard.press("Space");
    await visit.until((status) => status.hash);
    await visit.untilIdle();
  }));

test("a hidden tab does nothing, and goes on when it is shown", () =>
  site.visit("?scene=gas&balls=100", async (visit) => {
    await visit.until((status) => Number(status.time) > 0);
    await visit.setHidden(true);
    await visit.untilIdle();
    const { time } = await visit.status();
    await visit.setHidden(false);
    await visit.until((status) => Number(status.time) > Number(time));
  }));
