//! The language server.
//!
//! One thread owns the protocol and applies changes in the order they arrive. Analysis runs on other threads, each
//! time on a snapshot, so a slow or failing answer holds up nothing else.

mod backend;
mod base;
mod buffer;
mod capabilities;
mod chart_tests;
mod charts;
mod closed_files;
mod completion;
mod edit;
mod editor_process;
mod editor_settings;
mod environments;
mod first_answer;
mod framing;
mod from_proto;
mod indexer;
mod lens_detail;
mod memory;
mod navigation;
mod pages;
mod progress;
mod publisher;
mod pull;
mod requests;
mod session;
mod snapshot;
mod state;
mod structure;
mod templates;
mod test_runner;
mod to_proto;
mod transport;
mod views;
mod watches;

use std::process::ExitCode;

use tower_lsp::LspService;

use backend::Backend;

/// Serves one editor on standard input and output, until it says `exit` or goes away.
pub fn run() -> ExitCode {
    memory::share_one_heap();
    // Two more than there are cores, so that a hover need not wait for the builds that diagnostics and hints are in.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(6) + 2;
    let runtime =
        match tokio::runtime::Builder::new_current_thread().max_blocking_threads(threads).enable_time().build() {
            Ok(runtime) => runtime,
            Err(error) => {
                tracing::error!("cannot start the server: {error}");
                return ExitCode::from(2);
            }
        };
    let (service, socket) = LspService::new(|client| Backend::new(client, runtime.handle().clone()));
    let status = runtime.block_on(transport::serve(service, socket));
    // Nobody is left to read what an analysis still under way would say.
    runtime.shutdown_background();
    status
}
