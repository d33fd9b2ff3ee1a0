//! Turns Ctrl-C, SIGTERM and a hang-up into a request to stop and save.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::Ending;

#[cfg(unix)]
const SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: [c_int; 2] = [SIGINT, SIGTERM];

static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let stop = Arc::default();
    // Only a second Ctrl-C skips the save: `timeout` sends SIGTERM twice.
    let pressed = Arc::default();
    flag::register_conditional_shutdown(SIGINT, Ending::Interrupted as c_int, Arc::clone(&pressed)).ok();
    flag::register(SIGINT, pressed).ok();
    for signal in SIGNALS.into_iter().filter(|&signal| signal == SIGINT || !is_ignored(signal)) {
        flag::register(signal, Arc::clone(&stop)).ok();
    }
    stop
});

/// Whether the user wants the run to stop. Signals are caught from the first call on.
pub(super) fn stop_requested() -> bool {
    STOP.load(Ordering::Relaxed)
}

/// As SIGHUP is under `nohup`. A handler would undo that.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe library reads a signal's disposition")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}
