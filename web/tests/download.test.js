// What a visitor fetches, and gets where nothing can draw.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { DIST, Site } from "./browser.js";

test("the page is at most 4 MB compressed", () => {
  const bytes = readdirSync(DIST).reduce((sum, name) => sum + gzipSync(readFileSync(new URL(name, DIST))).length, 0);
  assert.ok(bytes <= 4e6, `${bytes} bytes`);
});

test("with neither WebGPU nor WebGL2 it says so in words", async (context) => {
  const site = await Site.start("nothing");
  context.after(() => site.stop());
  await site.visit("", ({ page }) => page.getByText("it needs WebGPU or WebGL2").waitFor());
});
