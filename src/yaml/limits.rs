//! How much one file may hold. Each limit is checked while parsing, before the memory is spent.

use std::fmt;

pub const MAX_FILE_BYTES: usize = 128 << 20;
pub const MAX_DEPTH: usize = 200;
pub const MAX_DOCUMENTS: usize = 500_000;
pub const MAX_NODES: usize = 16_000_000;
const MAX_ALIASED: usize = 1_000_000;
/// Copied text counts as one value for each of these.
pub const BYTES_PER_ALIASED_VALUE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    FileSize,
    Depth,
    Documents,
    Nodes,
    Aliases,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::FileSize => write!(f, "This file is larger than the limit of {} MiB.", MAX_FILE_BYTES >> 20),
            Limit::Depth => write!(f, "This file is nested deeper than the limit of {MAX_DEPTH} levels."),
            Limit::Documents => write!(f, "This file has more than the limit of {MAX_DOCUMENTS} documents."),
            Limit::Nodes => write!(f, "This file has more than the limit of {MAX_NODES} keys and values."),
            Limit::Aliases => write!(f, "This file's aliases expand to more than the limit of {MAX_ALIASED} values."),
        }
    }
}

/// What has been spent of the limits that add up over a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub nodes: usize,
    pub aliased: usize,
}

impl Usage {
    pub fn plus(self, other: Usage) -> Result<Usage, Limit> {
        let sum = Usage { nodes: self.nodes + other.nodes, aliased: self.aliased + other.aliased };
        if sum.aliased > MAX_ALIASED {
            Err(Limit::Aliases)
        } else if sum.nodes > MAX_NODES {
            Err(Limit::Nodes)
        } else {
            Ok(sum)
        }
    }

    pub fn minus(self, other: Usage) -> Usage {
        Usage { nodes: self.nodes - other.nodes, aliased: self.aliased - other.aliased }
    }
}
