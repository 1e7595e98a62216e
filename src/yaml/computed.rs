//! Text that is written nowhere, but was worked out from values that are.

use std::sync::Arc;

use super::{NodeId, Tree};

/// What a policy's expressions have made. It need not look like its inputs, and is secret if one of them is.
pub struct Computed {
    pub texts: Vec<String>,
    /// For a sentence, what to say in its place if it is secret.
    pub stand_in: Option<String>,
    /// Each with all that lies below it.
    pub inputs: Vec<(Arc<Tree>, NodeId)>,
}
