use super::Quantity;

/// The CPU time that a limit allows in each scheduling period.
#[derive(Clone, Copy, Debug)]
pub struct CpuQuota {
    pub micros: i128,
}

impl CpuQuota {
    pub const PERIOD_MICROS: i128 = 100_000;
    /// The kernel's floor, which makes limits under 10m act as 10m.
    pub const LEAST_MICROS: i128 = 1_000;

    pub fn of(limit: Quantity) -> Self {
        Self { micros: (limit.milli() * 100).max(Self::LEAST_MICROS) }
    }

    /// How long `threads` busy threads run before they stall, or `None` if they never do.
    pub fn spent_after(self, threads: i128) -> Option<i128> {
        Some(self.micros / threads).filter(|micros| *micros < Self::PERIOD_MICROS)
    }
}
