//! Tests of the real binary. They are one program because linking is slow.

mod ci;
mod cli;
mod client;
mod closed_files;
mod completion;
mod completions;
mod crds;
mod fix;
mod format;
mod gitops;
mod harm;
mod kustomize;
mod layers;
mod loading;
mod policies;
mod project;
mod protocol;
mod pull;
mod render;
mod reports;
mod server;
mod settings;
mod structure;
mod views;
mod workspace;
