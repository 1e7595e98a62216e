//! The numbers of a build's members by what they are looked up by, in little memory. Neither changes once it is made.

use std::ops::Range;
use std::path::Path;

use crate::workspace::index::{Key, hash};

#[derive(Default)]
pub struct ByKey {
    /// In order, and in step with `numbers`.
    keys: Box<[Key]>,
    numbers: Box<[u32]>,
}

impl ByKey {
    pub fn new(mut pairs: Vec<(Key, u32)>) -> Self {
        pairs.sort_unstable();
        pairs.dedup();
        let numbers = pairs.iter().map(|it| it.1).collect();
        Self { keys: pairs.into_iter().map(|it| it.0).collect(), numbers }
    }

    /// In ascending order.
    pub fn get(&self, key: Key) -> &[u32] {
        &self.numbers[self.keys.partition_point(|it| *it < key)..self.keys.partition_point(|it| *it <= key)]
    }
}

/// The hash of a file's path, and members in a row that it has a part in. A kustomization may have one in thousands.
type Run = (u64, Range<u32>);

#[derive(Default)]
pub struct ByFile(Box<[Run]>);

impl ByFile {
    /// In ascending order.
    pub fn get(&self, file: &Path) -> impl Iterator<Item = usize> {
        let wanted = hash(file);
        let later = self.0[self.0.partition_point(|run| run.0 < wanted)..].iter();
        later.take_while(move |run| run.0 == wanted).flat_map(|run| run.1.clone()).map(|number| number as usize)
    }
}

/// A [`ByFile`] that is being made, member by member.
#[derive(Default)]
pub struct Runs {
    ended: Vec<Run>,
    /// Those that reach the last member, in order.
    open: Vec<Run>,
}

impl Runs {
    pub fn push<'a>(&mut self, number: u32, files: impl Iterator<Item = &'a Path>) {
        let mut runs: Vec<Run> = files.map(|file| (hash(file), number..number + 1)).collect();
        runs.sort_unstable_by_key(|run| run.0);
        runs.dedup();
        for earlier in std::mem::replace(&mut self.open, runs) {
            match self.open.binary_search_by_key(&earlier.0, |run| run.0) {
                Ok(at) => self.open[at].1.start = earlier.1.start,
                Err(_) => self.ended.push(earlier),
            }
        }
    }

    pub fn finish(mut self) -> ByFile {
        self.ended.append(&mut self.open);
        self.ended.sort_unstable_by_key(|run| (run.0, run.1.start));
        ByFile(self.ended.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_its_members_in_order_and_each_once() {
        let mut runs = Runs::default();
        for (number, files) in (0..).zip(["a k", "b k b", "c", "a k", "k"]) {
            runs.push(number, files.split(' ').map(Path::new));
        }
        let by_file = runs.finish();
        let found = ["a", "b", "k", "z"].map(|file| Vec::from_iter(by_file.get(Path::new(file))));
        assert_eq!(found, [vec![0, 3], vec![1], vec![0, 1, 3, 4], vec![]]);
    }
}
