//! What the library needs from a web page, where it shares the only thread and may not block it.
//!
//! The page suspends the library's stack instead, so the code that waits for a GPU is the same everywhere. With no
//! [`Browser`] attached, as on every other target, each function here does the plain thing.

use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Wake, Waker};

/// The page's side.
pub trait Browser: Sync {
    /// Lets the page run until [`wake`](Self::wake) is called. It may return sooner.
    fn suspend(&self);

    fn wake(&self);

    /// Lets the page draw a frame, if it has waited for long.
    fn give_way(&self);

    /// Runs `compile`, perhaps twice, so that the pipelines which it creates hold up no frame.
    fn compile_aside(&self, compile: &mut dyn FnMut());

    fn most_balls(&self) -> u64;
}

static BROWSER: OnceLock<&dyn Browser> = OnceLock::new();

pub fn attach(browser: &'static dyn Browser) {
    BROWSER.get_or_init(|| browser);
}

pub(crate) fn attached() -> Option<&'static dyn Browser> {
    if cfg!(target_family = "wasm") { BROWSER.get().copied() } else { None }
}

/// For loops that may go on for seconds.
pub(crate) fn give_way() {
    attached().into_iter().for_each(Browser::give_way);
}

/// For whatever a suspended stack may be waiting for.
pub(crate) fn wake() {
    attached().into_iter().for_each(Browser::wake);
}

pub(crate) fn most_balls() -> u64 {
    attached().map_or(u64::MAX, Browser::most_balls)
}

pub(crate) fn compiled_aside<T>(compile: impl Fn() -> T) -> T {
    let mut compiled = None;
    attached().into_iter().for_each(|browser| browser.compile_aside(&mut || compiled = Some(compile())));
    compiled.unwrap_or_else(compile)
}

struct PageWaker;

impl Wake for PageWaker {
    fn wake(self: Arc<Self>) {
        wake();
    }
}

#[cfg(feature = "gpu")]
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let Some(browser) = attached() else { return pollster::block_on(future) };
    let mut future = std::pin::pin!(future);
    let waker = Waker::from(Arc::new(PageWaker));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => browser.suspend(),
        }
    }
}
