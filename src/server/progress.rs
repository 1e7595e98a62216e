//! Telling the editor how far indexing has come.

use std::sync::atomic::{AtomicU32, Ordering};

use tokio::sync::watch;
use tower_lsp::lsp_types::{self as lsp, WorkDoneProgress, notification, request};

use super::session::Session;

/// Ends when it is dropped.
pub struct Progress(watch::Sender<usize>);

impl Progress {
    pub fn begin(session: &Session, total: usize) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let (sender, mut done) = watch::channel(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        // The first scan is always shown; a later one only if it is long.
        if total == 0 || (number > 0 && total < 200) || !session.state().abilities.progress {
            return Self(sender);
        }
        let (client, token) = (session.client.clone(), lsp::NumberOrString::String(format!("podsight/index/{number}")));
        session.runtime.spawn(async move {
            let create = lsp::WorkDoneProgressCreateParams { token: token.clone() };
            if client.send_request::<request::WorkDoneProgressCreate>(create).await.is_err() {
                return;
            }
            let send = |value| {
                let value = lsp::ProgressParamsValue::WorkDone(value);
                client.send_notification::<notification::Progress>(lsp::ProgressParams { token: token.clone(), value })
            };
            let title = "Indexing manifests".to_owned();
            send(WorkDoneProgress::Begin(lsp::WorkDoneProgressBegin {
                title,
                percentage: Some(0),
                ..Default::default()
            }))
            .await;
            while done.changed().await.is_ok() {
                let count = *done.borrow_and_update();
                let (message, percentage) =
                    (Some(format!("{count} of {total} files")), Some((count * 100 / total) as u32));
                send(WorkDoneProgress::Report(lsp::WorkDoneProgressReport { message, percentage, cancellable: None }))
                    .await;
                tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            }
            send(WorkDoneProgress::End(Default::default())).await;
        });
        Self(sender)
    }

    pub fn report(&self, done: usize) {
        self.0.send_replace(done);
    }
}
