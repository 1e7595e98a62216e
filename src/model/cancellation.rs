//! Stopping work that nobody waits for any more. It unwinds, so that no function in between has to know of it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A switch that all its clones share.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

/// What cancelled work unwinds with.
#[derive(Debug)]
pub struct Cancelled;

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Unwinds to the nearest [`cancellable`] if it was cancelled.
    pub fn stop_if_cancelled(&self) {
        if self.0.load(Ordering::Relaxed) {
            panic::resume_unwind(Box::new(Cancelled));
        }
    }
}

pub fn cancellable<T>(work: impl FnOnce() -> T) -> Result<T, Cancelled> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<Cancelled>() {
        Ok(cancelled) => *cancelled,
        Err(panic) => panic::resume_unwind(panic),
    })
}
