//! Telling a finding that was there before from a new one, wherever its line has moved.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Fatal, json};
use crate::diagnostics::Finding;
use crate::model::File;
use crate::vfs::{self, Disk, FileSystem};

pub const DEFAULT_BASELINE: &str = "podsight-baseline.json";
const BASELINE_VERSION: u32 = 1;
const MAX_BASELINE_BYTES: usize = 256 << 20;

/// What stays the same about a finding while the text around it changes. It has no part of any value.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    file: String,
    rule: String,
    object: String,
    /// Without the positions in lists.
    field: String,
}

impl Identity {
    /// The file is named as seen from `root`.
    pub fn of(root: &Path, file: &File, finding: &Finding) -> Self {
        let object = file.objects_in(finding.span).next().map(|(_, it)| it).filter(|it| !it.is_values());
        let is_position = |part: &&str| part.parse::<usize>().is_ok();
        Self {
            file: vfs::relative(root, file.path()),
            rule: finding.diagnostic.rule.id.to_owned(),
            object: object
                .map(|it| format!("{}/{}", it.namespace().unwrap_or_default(), it.label()))
                .unwrap_or_default(),
            field: finding.diagnostic.field.split(['[', ']']).filter(|part| !is_position(part)).collect(),
        }
    }

    /// For code scanning. `occurrence` tells apart those of one identity.
    pub fn fingerprint(&self, occurrence: usize) -> String {
        let parts = [&self.file, &self.rule, &self.object, &self.field];
        let digest =
            parts.iter().fold(Sha256::new(), |digest, part| digest.chain_update(part).chain_update([0])).finalize();
        format!("{}:{occurrence}", digest[..16].iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    }
}

/// For each of two lists of findings with their messages, which of them the other list has too.
pub fn shared(lists: [&[(Identity, &str)]; 2]) -> [Vec<bool>; 2] {
    let mut found = lists.map(|list| vec![false; list.len()]);
    // The same in every way; with other figures in its message; and in an object that has moved to another file.
    for (by_file, by_message) in [(true, true), (true, false), (false, true)] {
        let key = |(it, message): &(Identity, &str)| {
            let file = if by_file || it.object.is_empty() { it.file.clone() } else { String::new() };
            (Identity { file, ..it.clone() }, by_message.then(|| message.to_string()))
        };
        let mut waiting = BTreeMap::<_, Vec<usize>>::new();
        for (at, item) in lists[0].iter().enumerate().rev().filter(|(at, _)| !found[0][*at]) {
            waiting.entry(key(item)).or_default().push(at);
        }
        for (at, item) in lists[1].iter().enumerate() {
            if !found[1][at]
                && let Some(earlier) = waiting.get_mut(&key(item)).and_then(Vec::pop)
            {
                (found[0][earlier], found[1][at]) = (true, true);
            }
        }
    }
    found
}

#[derive(Serialize, Deserialize)]
struct Baseline<T> {
    version: u32,
    findings: T,
}

pub fn write_baseline(path: &Path, mut findings: Vec<Identity>) -> Result<(), Fatal> {
    findings.sort();
    let text = json::document(&Baseline { version: BASELINE_VERSION, findings })?;
    Disk::store(path, text.as_bytes()).map_err(|error| format!("{}: {error}", path.display()).into())
}

pub fn read_baseline(path: &Path) -> Result<Vec<Identity>, Fatal> {
    let read = || -> Result<_, Box<dyn std::error::Error>> {
        let bytes = Disk.read(path, MAX_BASELINE_BYTES)?.bytes;
        let baseline: Baseline<serde_json::Value> =
            serde_json::from_str(vfs::text(&bytes)?.trim_start_matches('\u{feff}'))?;
        if baseline.version > BASELINE_VERSION {
            return Err("a later podsight wrote it; upgrade, or write it again".into());
        }
        Ok(serde_json::from_value(baseline.findings)?)
    };
    read().map_err(|error| format!("the baseline {} cannot be read: {error}", path.display()).into())
}
