//! carom's window in a web page. `page/main.js` starts it, and `docs/web.md` describes it.
//!
//! As on the desktop, a `screen` shows the interface and a `worker` runs the session. Here they take turns on one
//! thread, and the worker is suspended wherever it has to wait.

#![cfg(target_family = "wasm")]

mod address;
mod benchmark;
mod page;
mod screen;
mod suspension;
mod worker;
