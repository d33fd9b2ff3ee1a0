// Times `cpu` and matter.js on the standard gas in headless Chromium. Run `scripts/web` and `npm ci` first.

import { fileURLToPath } from "node:url";
import { Site } from "./tests/browser.js";

const BALLS = 10_000;
const ROUNDS = 5;

/** It runs in the page. */
async function measure({ module = "", balls = 0, rounds = 0 }) {
  /** @type {typeof import("./dist/carom.js")} */
  const { default: load, Gas } = await import(module);
  await load();
  /** @param {(round: number) => number} work Returns how much it has done. */
  const medianRate = (work) =>
    Array.from({ length: rounds }, (_, round) => {
      const start = performance.now();
      return work(round) / (performance.now() - start) / 1000;
    }).sort((a, b) => a - b)[rounds >> 1];

  const span = 50;
  const periodic = new Gas(balls, true);
  let before = periodic.advance(span);
  const collisions = medianRate((round) => {
    const last = before;
    before = periodic.advance(span * (round + 2));
    return before - last;
  });

  const walled = new Gas(balls, false);
  const state = walled.state();
  const carom = medianRate((round) => walled.advance(span * (round + 1)) && span * balls);

  // matter.js is tuned for pixels, and counts velocities by the step.
  const pixels = 20;
  const steps = 60;
  const { Bodies, Body, Composite, Engine } = /** @type {any} */ (globalThis).Matter;
  const engine = Engine.create({ gravity: { y: 0 } });
  const elastic = { restitution: 1, friction: 0, frictionAir: 0, frictionStatic: 0 };
  const side = walled.side() * pixels;
  const bodies = Array.from({ length: balls }, (_, ball) => {
    const [x, y, vx, vy] = state.subarray(4 * ball, 4 * ball + 4).map((value) => value * pixels);
    const body = Bodies.circle(x, y, pixels / 2, { ...elastic, inertia: Infinity });
    Body.setVelocity(body, { x: vx / steps, y: vy / steps });
    return body;
  });
  const walls = [-0.5, 1.5].flatMap((beyond) => [
    Bodies.rectangle(beyond * side, side / 2, side, 3 * side, { ...elastic, isStatic: true }),
    Bodies.rectangle(side / 2, beyond * side, 3 * side, side, { ...elastic, isStatic: true }),
  ]);
  Composite.add(engine.world, [...bodies, ...walls]);
  const energy = () => bodies.reduce((sum, body) => sum + Body.getSpeed(body) ** 2, 0);
  const start = energy();
  const matter = medianRate(() => {
    for (let step = 0; step < steps; step++) Engine.update(engine, 1000 / steps);
    return balls;
  });
  return {
    "carom, periodic: M collisions a second": collisions,
    "carom, walled: M ball·time units a second": carom,
    "matter.js, walled: M ball·time units a second": matter,
    [`matter.js: energy drift in ${rounds} time units`]: energy() / start - 1,
  };
}

const site = await Site.start("webgl2");
try {
  const page = await site.browser.newPage({ bypassCSP: true });
  await page.route("**/main.js", (route) => route.abort());
  await page.goto(site.url);
  await page.addScriptTag({ path: fileURLToPath(import.meta.resolve("matter-js/build/matter.js")) });
  const figures = await page.evaluate(measure, { module: `${site.url}carom.js`, balls: BALLS, rounds: ROUNDS });
  for (const [name, figure] of Object.entries(figures)) console.log(`${name}: ${figure.toPrecision(3)}`);
} finally {
  await site.stop();
}
