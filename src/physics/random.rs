use glam::DVec2;

/// Random numbers that depend only on a key, so on neither the platform nor the order of work.
pub(crate) struct Random {
    seed: u64,
    drawn: u64,
}

impl Random {
    #[inline]
    pub fn new(key: &[u64]) -> Self {
        Self { seed: xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(key)), drawn: 0 }
    }

    /// Uniform, strictly between 0 and 1.
    pub fn unit(&mut self) -> f64 {
        self.drawn += 1;
        unit_of(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&[self.seed, self.drawn])))
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.unit() * count as f64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    pub fn direction(&mut self) -> DVec2 {
        direction(360.0 * self.unit())
    }

    /// The length of a vector of two standard normal numbers.
    pub fn rayleigh(&mut self) -> f64 {
        rayleigh_of(self.unit())
    }

    /// Two standard normal numbers for this id, by Box and Muller's method. A thermostat needs them for every ball, so they come
    /// from one hash, and the direction from a table.
    #[inline(always)]
    pub fn normal_pair(&self, id: u32) -> DVec2 {
        const COUNT: usize = 1024;
        static DIRECTIONS: std::sync::LazyLock<[DVec2; COUNT]> = std::sync::LazyLock::new(|| {
            std::array::from_fn(|step| direction(360.0 * (step as f64 + 0.5) / COUNT as f64))
        });
        let bits = xxhash_rust::xxh3::xxh3_64_with_seed(&u64::from(id).to_le_bytes(), self.seed);
        DIRECTIONS[bits as usize % COUNT] * rayleigh_of(unit_of(bits))
    }
}

/// From the top 52 bits.
#[inline]
fn unit_of(bits: u64) -> f64 {
    ((bits >> 12) as f64 + 0.5) / (1u64 << 52) as f64
}

#[inline]
fn rayleigh_of(unit: f64) -> f64 {
    (-2.0 * libm::log(unit)).sqrt()
}

/// The unit vector at this many degrees anticlockwise from +x; exact along the axes.
pub(crate) fn direction(degrees: f64) -> DVec2 {
    let quarters = (degrees / 90.0).round();
    let (sin, cos) = libm::sincos((degrees - 90.0 * quarters).to_radians());
    (0..quarters.rem_euclid(4.0) as u8).fold(DVec2::new(cos, sin), |vector, _| vector.perp()) + 0.0
}
