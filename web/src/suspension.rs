//! Lets the worker wait in the middle of a call, by WebAssembly's JavaScript Promise Integration.
//!
//! Only the worker is ever suspended. Whatever runs meanwhile puts its frames beyond the worker's on Rust's stack, and
//! has returned before the worker goes on. So the stack needs no saving, and the module also loads in a browser that
//! cannot suspend, which wasm-bindgen's own support for this rules out.

use std::cell::Cell;

use carom::browser::{Browser, block_on};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use wasm_bindgen_futures::js_sys::Promise;
use web_time::{Duration, Instant};

/// One window of so many takes about a twentieth of a second, and nothing interrupts a window.
const MOST_BALLS: u64 = 200_000;
/// Work that has gone on for this long gives way to a frame.
const LONGEST_STRETCH: Duration = Duration::from_millis(50);

// wasm-bindgen would wrap it in a JavaScript function, across which nothing can be suspended.
#[link(wasm_import_module = "./suspension.js")]
unsafe extern "C" {
    safe fn suspend();
}

#[wasm_bindgen(raw_module = "./suspension.js")]
extern "C" {
    #[wasm_bindgen(js_name = canSuspend)]
    pub fn can_suspend() -> bool;

    fn wake();

    #[wasm_bindgen(js_name = wakeSoon)]
    fn wake_soon();

    #[wasm_bindgen(js_name = rehearsePipelines)]
    fn rehearse_pipelines();

    #[wasm_bindgen(js_name = compileRehearsed)]
    fn compile_rehearsed() -> Promise;

    #[wasm_bindgen(js_name = replayPipelines)]
    fn replay_pipelines();

    #[wasm_bindgen(js_name = restorePipelines)]
    fn restore_pipelines();
}

thread_local! {
    /// Since when the worker has had the thread; `None` while anything else has.
    static RUNNING_SINCE: Cell<Option<Instant>> = const { Cell::new(None) };
    static IS_COMPILING: Cell<bool> = const { Cell::new(false) };
}

/// Runs a turn of the worker's.
pub fn suspendable(turn: impl FnOnce()) {
    carom::browser::attach(&Page);
    RUNNING_SINCE.set(can_suspend().then(Instant::now));
    turn();
    RUNNING_SINCE.set(None);
}

pub fn is_compiling() -> bool {
    IS_COMPILING.get()
}

struct Page;

impl Browser for Page {
    fn suspend(&self) {
        assert!(RUNNING_SINCE.take().is_some(), "only the worker may wait");
        suspend();
        RUNNING_SINCE.set(Some(Instant::now()));
    }

    fn wake(&self) {
        wake();
    }

    fn give_way(&self) {
        if RUNNING_SINCE.get().is_some_and(|since| since.elapsed() > LONGEST_STRETCH) {
            wake_soon();
            self.suspend();
        }
    }

    fn compile_aside(&self, compile: &mut dyn FnMut()) {
        rehearse_pipelines();
        compile();
        IS_COMPILING.set(true);
        block_on(JsFuture::from(compile_rehearsed())).ok();
        IS_COMPILING.set(false);
        replay_pipelines();
        compile();
        restore_pipelines();
    }

    fn most_balls(&self) -> u64 {
        MOST_BALLS
    }
}
