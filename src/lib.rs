//! A language server and linter that tells you what Kubernetes will do with your YAML.
//!
//! The crate is a program, not a library: its interfaces are the command line and the Language Server Protocol.

#![cfg_attr(test, allow(clippy::disallowed_methods))]

mod cli;
mod compare;
mod describe;
mod diagnostics;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod ide;
mod kube;
mod log;
mod message;
mod model;
mod phrase;
mod policy;
mod project;
mod pull;
mod render;
mod report;
mod schema;
mod secrets;
mod server;
mod template;
mod text;
mod unittest;
#[allow(clippy::disallowed_methods, reason = "this is the way to the disk and to git")]
mod vfs;
mod workspace;
mod yaml;

/// Runs `podsight` with the arguments of this process.
pub fn run() -> std::process::ExitCode {
    log::start();
    cli::run(server::run)
}
