use std::path::PathBuf;

/// Everything that can go wrong in carom.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene, an option or an edit that cannot be simulated.
    #[error("{0}")]
    Invalid(String),
    /// An id that no ball has.
    #[error("there is no ball {0}")]
    NoSuchBall(u32),
    /// A ball at this place would overlap another or a boundary, or lie outside the box.
    #[error("there is no room for a ball at {0}")]
    NoRoom(glam::DVec2),
    /// A file whose contents are wrong.
    #[error("{}{}: {message}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    File {
        /// The file.
        path: PathBuf,
        /// The line at fault, counting from 1.
        line: Option<u64>,
        /// What is wrong, and how to mend it.
        message: String,
    },
    /// A file that cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file that cannot be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// Touching balls that span the box pass an impulse back and forth for ever.
    #[error("jam at time {}: {} no room to move; make the box larger or the balls smaller", Number(*time), name_balls(balls))]
    Jam {
        /// The clock when the jam was found.
        time: f64,
        /// The ids of the jammed balls.
        balls: Vec<u32>,
    },
    /// A contact was found only after its time: a bug in carom or in the GPU's driver.
    #[error(
        "the collision of ball {ball} with {partner} at time {time} was missed; unless a checkpoint has been edited, this is a bug in carom or in the GPU's driver"
    )]
    Missed {
        /// When the contact was.
        time: f64,
        /// The ball.
        ball: u32,
        /// What it should have hit.
        partner: crate::Partner,
    },
    /// A run that cannot reach its goal.
    #[error("{0}")]
    Stalled(String),
    /// No graphics adapter can run compute shaders.
    #[error(
        "no GPU adapter found; install your card's Vulkan driver, or a software one \
         (Debian, Ubuntu: apt install mesa-vulkan-drivers libvulkan1), give a container \
         NVIDIA_DRIVER_CAPABILITIES=graphics, or simulate with the backend cpu"
    )]
    NoAdapter,
    /// An adapter that cannot run [`Backend::GpuResident`](crate::Backend::GpuResident).
    #[error("gpu-resident cannot run on {adapter}: {reason}; use the backend cpu or gpu")]
    Unsuitable {
        /// The adapter's name.
        adapter: String,
        /// What it lacks, or gets wrong.
        reason: String,
    },
    /// The GPU or the window system failed.
    #[error("GPU error: {0}")]
    Gpu(String),
}

/// A result with carom's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

fn name_balls(balls: &[u32]) -> String {
    const NAMED: usize = 12;
    let names = balls.iter().take(NAMED).map(u32::to_string).collect::<Vec<_>>().join(", ");
    match balls.len() {
        1 => format!("ball {names} has"),
        count if count > NAMED => format!("balls {names} and {} more have", count - NAMED),
        _ => format!("balls {names} have"),
    }
}

/// Shows a number in full, with an exponent if it is very large or small.
pub(crate) struct Number(pub f64);

impl std::fmt::Display for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let plain = self.0 == 0.0 || (1e-5..1e10).contains(&self.0.abs());
        if plain { self.0.fmt(formatter) } else { std::fmt::LowerExp::fmt(&self.0, formatter) }
    }
}

/// Returns [`Error::Invalid`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
