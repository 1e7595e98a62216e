//! `podsight pull`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::args::PullArgs;
use super::terminal::{self, Output, count};
use super::{Fatal, Status, load};
use crate::model::Remote;
use crate::model::cache::Cache;
use crate::pull::{self, Miss, Puller, Want};
use crate::text::visible;
use crate::vfs::{Disk, Entry, FileSystem};

/// A chart or a base may name more, and is looked into once it is there.
const MOST_ROUNDS: usize = 6;
const AT_ONCE: usize = 6;

/// What came of each path in the cache that was tried.
type Tried = BTreeMap<PathBuf, (Remote, Result<(), Miss>)>;

pub fn run(args: &PullArgs) -> Result<Status, Fatal> {
    let puller = Puller::new(&args.catalog).map_err(|reason| format!("--catalog: {reason}"))?;
    let (mut tried, mut wants, mut status) = (Tried::new(), BTreeSet::new(), Status::Clean);
    for round in 0..MOST_ROUNDS {
        let mut loaded = load::load(&args.inputs, Default::default())?;
        if loaded.targets.iter().any(|it| it.file.settings.cache.is_none()) {
            return Err("there is no folder for the cache; set PODSIGHT_CACHE".to_owned().into());
        }
        let found = loaded.each_target(|loaded, it| pull::wanted(&loaded.workspaces[it.workspace], &it.file));
        wants = found.into_iter().flatten().collect::<BTreeSet<Want>>();
        if round == 0 {
            status = loaded.finish(status);
        }
        if args.dry_run {
            return list(args, &puller, &wants).map(|()| status);
        }
        // A chart may hold the CRD that makes a schema needless, so schemas come last.
        let is_schema = |it: &&Want| matches!(it.choices[0], Remote::Schema { .. });
        let stages =
            [Vec::from_iter(wants.iter().filter(|it| !is_schema(it))), Vec::from_iter(wants.iter().filter(is_schema))];
        let before = tried.len();
        if get_all(args, &puller, &stages[0], &mut tried) == 0 {
            // The second choice of each is tried once the first has failed.
            (0..2).for_each(|_| _ = get_all(args, &puller, &stages[1], &mut tried));
        }
        if tried.len() == before {
            break;
        }
    }
    for cache in
        tried.iter().filter(|(_, it)| it.1.is_ok()).filter_map(|(path, _)| Cache::around(path)).collect::<BTreeSet<_>>()
    {
        pull::announce(&cache).map_err(|error| format!("{}: {error}", cache.folder().display()))?;
    }
    Ok(status.max(summarise(&puller, &wants, &tried)?))
}

fn is_cached(want: &Want, remote: &Remote) -> bool {
    Disk.entry(&want.cache.path(remote)) != Entry::Missing
}

fn list(args: &PullArgs, puller: &Puller, wants: &BTreeSet<Want>) -> Result<(), Fatal> {
    let lacking = wants.iter().filter(|want| args.refresh || !want.choices.iter().any(|it| is_cached(want, it)));
    let addresses: BTreeSet<String> = lacking.flat_map(|want| &want.choices).map(|it| puller.describe(it)).collect();
    Output::Stdout.write(&addresses.iter().map(|it| format!("{}\n", visible(it))).collect::<String>())?;
    Output::Stderr
        .write(&format!("Would ask for {}. Nothing was pulled.\n", crate::phrase::count(addresses.len(), "address")))
}

/// Tries the next choice of each want that is not met. Returns how many it got.
fn get_all(args: &PullArgs, puller: &Puller, wants: &[&Want], tried: &mut Tried) -> usize {
    let mut next = BTreeMap::new();
    for want in wants {
        let is_met = |it: &Remote| match tried.get(&want.cache.path(it)) {
            Some((_, outcome)) => outcome.is_ok(),
            None => !args.refresh && is_cached(want, it),
        };
        let untried = want.choices.iter().find(|it| !tried.contains_key(&want.cache.path(it)));
        next.extend(
            untried.filter(|_| !want.choices.iter().any(is_met)).map(|it| (want.cache.path(it), (it, &want.cache))),
        );
    }
    let (total, queue, done) = (next.len(), Mutex::new(next.into_iter()), AtomicUsize::new(0));
    let work = || {
        let get = |(path, (remote, cache)): (PathBuf, (&Remote, &Cache))| {
            let outcome = puller.get(remote, cache);
            let (number, verb) =
                (done.fetch_add(1, Ordering::Relaxed) + 1, if outcome.is_ok() { "got   " } else { "missed" });
            let _ = Output::Stderr.write(&format!("[{number}/{total}] {verb} {}\n", visible(&puller.describe(remote))));
            (path, (remote.clone(), outcome))
        };
        std::iter::from_fn(|| queue.lock().ok()?.next()).map(get).collect::<Vec<_>>()
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..AT_ONCE.min(total)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|it| it.join().unwrap_or_default()).collect()
    });
    let got = outcomes.iter().filter(|(_, (_, outcome))| outcome.is_ok()).count();
    tried.extend(outcomes);
    got
}

/// Names what is still wanted and could not be had. A kind that no one publishes a schema for is no failure.
fn summarise(puller: &Puller, wants: &BTreeSet<Want>, tried: &Tried) -> Result<Status, Fatal> {
    let (mut failures, mut unlisted) = (BTreeSet::new(), BTreeSet::new());
    for want in wants {
        let outcomes = Vec::from_iter(want.choices.iter().filter_map(|it| tried.get(&want.cache.path(it))));
        for (remote, outcome) in outcomes.iter().filter(|_| outcomes.iter().all(|(_, it)| it.is_err())) {
            match (outcome, remote) {
                (Err(Miss::Failed(reason)), _) => {
                    _ = failures.insert(format!("could not get {}: {reason}", puller.describe(remote)))
                }
                (_, Remote::Schema { group, kind, version }) => {
                    _ = unlisted.insert(format!("{kind} ({group}/{version})"))
                }
                (_, Remote::Document(_)) => {}
                _ => _ = failures.insert(format!("could not get {}: it is not there", puller.describe(remote))),
            }
        }
    }
    failures.iter().for_each(|it| terminal::complain(it));
    if !unlisted.is_empty() {
        terminal::warn(&format!("the catalogue has no schema for {}", Vec::from_iter(unlisted).join(", ")));
    }
    let got = tried.values().filter(|(_, outcome)| outcome.is_ok()).count();
    Output::Stdout.write(&match (got, wants.first()) {
        (1.., Some(want)) => {
            format!("Pulled {} into {}.\n", count(got, "item"), visible(&want.cache.folder().to_string_lossy()))
        }
        _ if tried.is_empty() => "There is nothing to pull.\n".to_owned(),
        _ => format!("Pulled {}.\n", count(got, "item")),
    })?;
    Ok(if failures.is_empty() { Status::Clean } else { Status::Findings })
}
