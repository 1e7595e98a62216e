//! `podsight pull --cluster`.

use super::args::PullArgs;
use super::terminal::{self, Output};
use super::{Fatal, Status, load};
use crate::model::settings::Settings;
use crate::pull::cluster::{Kubectl, Outcome, RESOURCES};
use crate::text::visible;
use crate::vfs::Disk;

pub fn run(args: &PullArgs) -> Result<Status, Fatal> {
    if args.dry_run {
        let lines = RESOURCES.map(|it| format!("kubectl get {it} --all-namespaces\n")).concat();
        Output::Stdout.write(&format!("kubectl get --raw=/version\n{lines}"))?;
        return Output::Stderr.write("Nothing was pulled.\n").map(|()| Status::Clean);
    }
    let settings = settings(args)?;
    let cache = settings.cache.as_ref().ok_or("there is no folder for the cache; set PODSIGHT_CACHE".to_owned())?;
    let kubectl = Kubectl::new(args.context.as_deref(), cache)?;
    let progress = |resource: &str, outcome| match outcome {
        Outcome::Read(count) => _ = Output::Stderr.write(&format!("{count:>6} {resource}\n")),
        Outcome::NotServed => _ = Output::Stderr.write(&format!("     - {resource} is not served\n")),
        Outcome::Skipped(reason) => terminal::warn(&format!("skipped {resource}: {reason}")),
    };
    let summary = match kubectl.pull(cache, progress) {
        Ok(summary) => summary,
        Err(reason) => {
            terminal::complain(&format!("could not read the cluster of {}: {reason}", kubectl.context));
            return Ok(Status::Findings);
        }
    };
    crate::pull::announce(cache).map_err(|error| format!("{}: {error}", cache.folder().display()))?;
    let version = summary.version.map(|it| format!(" (Kubernetes {it})")).unwrap_or_default();
    let done = format!("Pulled {}{version} into {}.", summary.context, cache.cluster(&summary.context).display());
    Output::Stdout.write(&format!("{}\n", visible(&done)))?;
    if settings.clusters.iter().all(|it| it.context != summary.context) {
        let context = toml::Value::from(summary.context).to_string();
        let setting = format!("[[clusters]]\ncontext = {}\npaths = [\".\"]", visible(&context));
        Output::Stdout.write(&format!("To use it, name what is deployed there in podsight.toml:\n\n{setting}\n"))?;
    }
    Ok(Status::Clean)
}

/// Those of the first PATH, which may hold no manifest yet.
fn settings(args: &PullArgs) -> Result<std::sync::Arc<Settings>, Fatal> {
    let loaded = load::load(&args.inputs, Default::default())?;
    let first = Disk::absolute(&loaded.names.working_directory, &args.inputs.paths[0]);
    let is_file = loaded.targets.iter().any(|it| **it.file.path() == *first);
    Ok(loaded.resolver.resolve(&if is_file { first } else { first.join("podsight.toml") }).settings)
}
