//! The tables of `carom bench --stages`.

use super::bench::Case;
use crate::Backend;
use crate::measure::Timing;

pub(super) fn lines(cases: &[Case]) -> Vec<String> {
    let mut lines = vec!["\nnanoseconds a collision, summed over threads, and then by the GPU's own clock".into()];
    lines.extend(table(cases.iter(), Case::times));
    let resident = cases.iter().filter(|case| case.backend == Backend::GpuResident);
    if resident.clone().next().is_some() {
        lines.push("\nthe work of gpu-resident: a collision, a window and a ball".into());
        lines.extend(table(resident, Case::relaxation_counts));
    }
    lines
}

/// A heading and a value.
type Cell = (&'static str, f64);

/// Leaves out what is 0.
fn table<'a>(cases: impl Iterator<Item = &'a Case>, cells: fn(&Case) -> Vec<Cell>) -> Vec<String> {
    let rows: Vec<_> = cases.map(|case| (case, cells(case))).collect();
    let mut lines = vec![format!("{:12} {:>8} {:>8}", "backend", "balls", "fraction")];
    for (case, _) in &rows {
        lines.push(format!("{:12} {:8} {:8}", case.backend.to_string(), case.balls, case.area_fraction));
    }
    let columns = rows.first().map_or(&[][..], |(_, cells)| cells).iter().enumerate();
    for (column, (heading, _)) in columns.filter(|&(column, _)| rows.iter().any(|(_, cells)| cells[column].1 > 0.0)) {
        let values = rows.iter().map(|(_, cells)| match cells[column].1 {
            0.0 => String::new(),
            value => format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize),
        });
        for (line, text) in lines.iter_mut().zip([heading.to_string()].into_iter().chain(values)) {
            *line += &format!("  {text:>0$}", heading.len().max(6));
        }
    }
    lines.iter().map(|line| line.trim_end().into()).collect()
}

impl Case {
    fn times(&self) -> Vec<Cell> {
        let Timing { profile, collisions, .. } = &self.timing;
        let seconds = [
            ("CPU busy", self.busy_seconds.unwrap_or(0.0)),
            ("copy", profile.copy_seconds),
            ("sort", profile.sort_seconds),
            ("first", profile.first_contact_seconds),
            ("resolve", profile.resolve_seconds),
            ("check", profile.check_seconds),
            ("wait", profile.gpu_wait_seconds),
            ("GPU sort", profile.gpu_sort_seconds),
            ("GPU first", profile.gpu_pairs_seconds),
            ("GPU resolve", profile.gpu_resolve_seconds),
        ];
        seconds.map(|(heading, seconds)| (heading, 1e9 * seconds / (*collisions).max(1) as f64)).into()
    }

    fn relaxation_counts(&self) -> Vec<Cell> {
        let Timing { profile, collisions, .. } = &self.timing;
        let per = |count: u64, of: u64| count as f64 / of.max(1) as f64;
        vec![
            ("searches", per(profile.path_rebuilds, *collisions)),
            ("pair tests", per(profile.pair_tests, *collisions)),
            ("bytes moved", per(profile.gpu_traffic, *collisions)),
            ("rounds", per(profile.rounds, profile.windows)),
            ("dispatches", per(profile.dispatches, profile.windows)),
            ("% redone", 100.0 * per(profile.redone_windows, profile.windows)),
            ("% on CPU", 100.0 * profile.handed_over()),
            ("collisions", per(*collisions, self.balls * profile.windows)),
            ("GPU bytes", per(profile.gpu_memory, self.balls)),
        ]
    }
}
