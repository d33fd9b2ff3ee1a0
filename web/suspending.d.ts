// JavaScript Promise Integration, which TypeScript's own declarations lack.
declare namespace WebAssembly {
  class Suspending {
    constructor(wait: () => Promise<void>);
  }
  function promising(exported: () => void): () => Promise<void>;
}
