// The JavaScript side of src/suspension.rs.

let resume = () => {};

/** @returns {boolean} */
export function canSuspend() {
  return "Suspending" in WebAssembly;
}

/** @returns {Promise<void>} */
function untilWoken() {
  return new Promise((resolve) => {
    resume = resolve;
  });
}

/** A browser that cannot suspend needs something to import all the same. */
export const suspend = canSuspend() ? new WebAssembly.Suspending(untilWoken) : untilWoken;

export function wake() {
  resume();
}

export function wakeSoon() {
  setTimeout(wake);
}

// A pipeline that is created the plain way holds up all drawing until it is compiled, which may take many seconds, and
// wgpu knows no other way. So its calls are first rehearsed, to start the compiling on the side. When they come again,
// in the same order, they get the finished pipelines.

const createPlainly = globalThis.GPUDevice?.prototype.createComputePipeline;
/** @type {Promise<GPUComputePipeline | undefined>[]} */
let compiling = [];
/** @type {(GPUComputePipeline | undefined)[]} */
let compiled = [];

export function rehearsePipelines() {
  compiling = [];
  GPUDevice.prototype.createComputePipeline = function (descriptor) {
    // One that fails is created plainly later, which reports why.
    compiling.push(this.createComputePipelineAsync(descriptor).catch(() => undefined));
    return /** @type {GPUComputePipeline} */ ({});
  };
}

/** @returns {Promise<void>} */
export async function compileRehearsed() {
  restorePipelines();
  compiled = await Promise.all(compiling);
}

export function replayPipelines() {
  GPUDevice.prototype.createComputePipeline = function (descriptor) {
    return compiled.shift() ?? createPlainly.call(this, descriptor);
  };
}

export function restorePipelines() {
  GPUDevice.prototype.createComputePipeline = createPlainly;
}
