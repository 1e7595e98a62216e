//! Flux and Argo CD: from the objects that tell them what to deploy, down to what that is.

mod application_set;
mod argo;
mod build;
mod catalog;
mod chart;
mod conflicts;
mod deployer;
mod envsubst;
mod flux;
mod graph;
mod references;
mod release;
mod renderer;
mod repository;
mod source;
mod variables;

pub use renderer::GitOps;
