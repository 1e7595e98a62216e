//! Tests of the real binary. They are one program because linking is slow.

#![allow(clippy::disallowed_methods)]

mod adoption;
mod argo;
mod capacity;
mod ci;
mod cli;
mod client;
mod closed_files;
mod completion;
mod completions;
mod crds;
mod diff;
mod diff_action;
mod diff_comparisons;
mod diff_editor;
mod diff_history;
mod diff_narrowed;
mod diff_unseen;
mod diff_wording;
mod edits;
mod environments;
mod fix;
mod flux;
mod format;
mod gitops;
mod harm;
mod helm;
mod helmfile;
mod kustomize;
mod layers;
mod lifecycle;
mod limits;
mod live;
mod loading;
mod node;
mod origins;
mod policies;
mod project;
mod protocol;
mod pull;
#[cfg(unix)]
mod pull_logins;
mod pulled_cluster;
mod quiet;
mod render;
mod reports;
mod secrets;
mod server;
mod settings;
mod shown;
mod structure;
mod templates;
mod upgrades;
mod views;
mod workspace;
