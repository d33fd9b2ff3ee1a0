// The page in a browser that has WebGPU.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { nativeHash, Site } from "./browser.js";

const site = await Site.start("webgpu");
after(() => site.stop());

test("it starts on the CPU where the GPU is only software, and draws with WebGPU", () =>
  site.visit("?scene=gas&balls=2000&until=0.5", async (visit) => {
    const { drawing, backend, hash } = await visit.pausedAt(0.5);
    assert.deepEqual([drawing, backend, hash], ["webgpu", "cpu", nativeHash("gas", "--balls=2000", "--time=0.5")]);
    await visit.assertDrawsBalls();
  }));

for (const name of ["gpu", "gpu-resident"]) {
  test(`${name} gives the native hash, and the check agrees`, () =>
    site.visit(`?scene=gas&balls=2000&until=2&speed=10&backend=${name}`, async (visit) => {
      const { backend, hash, check, notice } = await visit.pausedAt(2);
      assert.deepEqual([backend, notice, hash], [name, "", nativeHash("gas", "--balls=2000", "--time=2")]);
      assert.match(check, /^cpu agrees \d{4}$/);
      await visit.assertDrawsBalls();
    }));
}

test("a lost GPU leaves cpu running, with the same bits", () => {
  const prelude = () => {
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
      const device = await requestDevice.call(this, descriptor);
      addEventListener("lose", () => device.destroy(), { once: true });
      return device;
    };
  };
  const use = async (/** @type {import("./browser.js").Visit} */ visit) => {
    await visit.until((status) => status.backend === "gpu" && Number(status.time) > 0);
    await visit.page.evaluate(() => dispatchEvent(new Event("lose")));
    const { backend, hash } = await visit.pausedAt(4);
    assert.deepEqual([backend, hash], ["cpu", nativeHash("gas", "--balls=500", "--time=4")]);
    await visit.assertDrawsBalls();
  };
  return site.visit("?scene=gas&balls=500&until=4&speed=1&backend=gpu", use, { prelude });
});
