//! Numbers by a hash, in little memory. It is made once and never changed.

#[derive(Default)]
pub struct Table {
    /// In order, and in step with `numbers`.
    hashes: Box<[u64]>,
    numbers: Box<[u32]>,
}

impl Table {
    pub fn new(mut pairs: Vec<(u64, u32)>) -> Self {
        pairs.sort_unstable();
        pairs.dedup();
        Self { hashes: pairs.iter().map(|it| it.0).collect(), numbers: pairs.iter().map(|it| it.1).collect() }
    }

    /// In ascending order.
    pub fn get(&self, hash: u64) -> &[u32] {
        &self.numbers[self.hashes.partition_point(|it| *it < hash)..self.hashes.partition_point(|it| *it <= hash)]
    }
}
