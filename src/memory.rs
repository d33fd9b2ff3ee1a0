//! Refuses what memory cannot hold, before anything is allocated.

use crate::Result;
use crate::error::ensure;

const BYTES_A_BALL: u64 = 250;
const MOST_BALLS: u64 = 1 << 30;
/// Less than this is not worth the time that it takes to ask the system.
const ALWAYS_FITS: u64 = 25 << 20;

/// The least of the machine's memory, the limit of a container, Slurm or systemd, and `ulimit -v`.
fn limit() -> u64 {
    installed().into_iter().chain(address_space()).min().unwrap_or(isize::MAX as u64)
}

/// `None` on a system that does not say.
#[cfg(feature = "files")]
fn installed() -> Option<u64> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    let groups = [own, system.cgroup_limits()].into_iter().flatten().map(|limits| limits.total_memory);
    Some(groups.fold(system.total_memory(), u64::min))
}

#[cfg(not(feature = "files"))]
fn installed() -> Option<u64> {
    None
}

#[cfg(all(unix, feature = "files"))]
fn address_space() -> Option<u64> {
    /// Code, stacks and the allocator's arenas take this much address space before any ball does.
    const RESERVED: u64 = 400 << 20;
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current?;
    // Address space also counts what a growing list has reserved and not yet touched.
    Some(limit.saturating_sub(RESERVED) / 3 * 2)
}

#[cfg(not(all(unix, feature = "files")))]
fn address_space() -> Option<u64> {
    None
}

pub(crate) fn check_memory(what: &str, bytes: u64) -> Result<()> {
    let limit = if bytes < ALWAYS_FITS { ALWAYS_FITS } else { limit() };
    ensure!(bytes <= limit, "{what} needs about {} MB of memory, and there are {} MB", bytes >> 20, limit >> 20);
    Ok(())
}

pub(crate) fn check_room(balls: u64) -> Result<()> {
    let on_a_page = crate::browser::most_balls();
    ensure!(balls <= on_a_page, "{balls} balls are too many for a web page, which takes {on_a_page}; install carom");
    let limit = if balls < ALWAYS_FITS / BYTES_A_BALL { ALWAYS_FITS } else { limit() };
    let most = (limit / BYTES_A_BALL).min(MOST_BALLS);
    ensure!(balls <= most, "{balls} balls are too many for the memory that carom may use here; {most} would fit");
    Ok(())
}
