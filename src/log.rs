//! The log, which goes to standard error.

use std::io;

use tracing::level_filters::LevelFilter;

/// Logs errors and warnings or, if `PODSIGHT_LOG` names a level such as `debug`, all from that level up.
pub fn start() {
    let level = std::env::var("PODSIGHT_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::WARN);
    let own = tracing_subscriber::filter::Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let format = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false).without_time();
    // Other crates' messages are left out, since tower-lsp's quote the documents.
    let subscriber = tracing_subscriber::layer::SubscriberExt::with(
        tracing_subscriber::registry(),
        tracing_subscriber::Layer::with_filter(format, own),
    );
    let _ = tracing::subscriber::set_global_default(subscriber);
    crate::model::guard::log_panics();
}
