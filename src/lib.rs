mod diagnostics;
mod ide;
mod kube;
mod text;
mod workspace;
mod yaml;
