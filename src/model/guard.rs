//! Keeps the cost of a bug to one answer about one file.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use super::Cancelled;

/// Does `work` on the file at `path`. If it panics, logs which file that was and gives `None`. Cancelled work goes on
/// unwinding.
pub fn guarded<T>(path: &Path, work: impl FnOnce() -> T) -> Option<T> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Some(result),
        Err(payload) if payload.is::<Cancelled>() => panic::resume_unwind(payload),
        Err(_) => {
            tracing::error!("the bug was met in {path:?}");
            None
        }
    }
}

/// Has every panic in this process logged with its place in the code, and with nothing from a user's file.
pub fn log_panics() {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map_or_else(String::new, |place| format!(" at {place}"));
        tracing::error!("a bug in podsight{place}: {}", printable(info.payload()));
    }));
}

/// A message that was put together at run time may quote the text in hand, which may be a Secret.
fn printable(payload: &(dyn Any + Send)) -> &'static str {
    payload.downcast_ref().copied().unwrap_or("the message is withheld, since it may quote the file")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_costs_one_result() {
        let first_byte = |text: &str| guarded(Path::new("web.yaml"), || text.as_bytes()[0]);
        assert_eq!(["a", "", "b"].map(first_byte), [Some(b'a'), None, Some(b'b')]);
    }

    #[test]
    fn the_log_never_quotes_a_file() {
        let secret = String::from("password: hunter2é");
        let payload = panic::catch_unwind(|| secret[..secret.len() - 1].len()).unwrap_err();
        assert!(payload.downcast_ref::<String>().unwrap().contains("hunter2"));
        assert!(!printable(&*payload).contains("hunter2"));
        assert_eq!(printable(&*panic::catch_unwind(|| panic!("no root")).unwrap_err()), "no root");
    }
}
