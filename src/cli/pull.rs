//! `podsight pull`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::args::PullArgs;
use super::earlier::Earlier;
use super::terminal::{self, Output, count};
use super::{Fatal, Status, load, not_checked};
use crate::compare::State;
use crate::model::cache::Cache;
use crate::model::{File, Remote, guard};
use crate::pull::{self, Miss, Puller, Want};
use crate::text::visible;
use crate::workspace::pulled_images::PulledImage;

/// A chart or a base may name more, and is looked into once it is there.
const MOST_ROUNDS: usize = 20;
const AT_ONCE: usize = 6;

/// What came of each path in the cache that was tried.
type Tried = BTreeMap<PathBuf, (Remote, Result<(), Miss>)>;

pub fn run(args: &PullArgs) -> Result<Status, Fatal> {
    let puller = Puller::new(&args.catalog).map_err(|reason| format!("--catalog: {reason}"))?;
    let (mut tried, mut wants, mut status) = (Tried::new(), BTreeSet::new(), Status::Clean);
    let wanted = if args.images { pull::wanted_images } else { pull::wanted };
    for round in 0.. {
        let load = if args.since.is_some() { load::load_for_history } else { load::load };
        let mut loaded = load(&args.inputs, Default::default())?;
        if loaded.targets.iter().any(|it| it.file.settings.cache.is_none()) {
            return Err("there is no folder for the cache; set PODSIGHT_CACHE".to_owned().into());
        }
        let found = loaded.each_target(|loaded, it| wanted(&loaded.workspaces[it.workspace], &it.file));
        wants = found.into_iter().flatten().collect::<BTreeSet<Want>>();
        if let Some(revision) = &args.since {
            for earlier in Earlier::at(Some(revision), &args.inputs, &mut loaded)? {
                let State { workspace, files, .. } = earlier.state();
                let of_file = |file: &&File| guard::guarded(file.path(), || wanted(workspace, file));
                wants.extend(files.iter().filter_map(of_file).flatten());
            }
        }
        if round == 0 {
            // The images of a chart that is not pulled are not known.
            if args.images {
                Output::Stderr.write(&not_checked::text(&not_checked::unseen(&loaded, &loaded.secrets()), &loaded))?;
            }
            status = loaded.finish(status);
        }
        if args.dry_run {
            return list(args, &puller, &wants).map(|()| status);
        }
        // A chart may hold the CRD that makes a schema needless, so schemas come last.
        let (schemas, others): (Vec<&Want>, Vec<&Want>) =
            wants.iter().partition(|it| matches!(it.choices[0], Remote::Schema { .. }));
        let (others, before) = (lacking(args, others), tried.len());
        if round >= MOST_ROUNDS
            && let Some((remote, _)) = untried(&others, &tried).into_values().next()
        {
            let reason = format!("charts and bases name each other deeper than the limit of {MOST_ROUNDS} levels");
            terminal::complain(&format!("could not get {}: {reason}", puller.describe(remote)));
            status = status.max(Status::Findings);
            break;
        }
        if get_all(&puller, &others, &mut tried) == 0 {
            get_all(&puller, &lacking(args, schemas), &mut tried);
        }
        // An image names nothing further.
        if tried.len() == before || args.images {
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

fn list(args: &PullArgs, puller: &Puller, wants: &BTreeSet<Want>) -> Result<(), Fatal> {
    let remotes = lacking(args, wants.iter().collect()).into_iter().flat_map(|want| &want.choices);
    let addresses: BTreeSet<String> = remotes.map(|it| puller.describe(it)).collect();
    Output::Stdout.write(&addresses.iter().map(|it| format!("{}\n", visible(it))).collect::<String>())?;
    Output::Stderr
        .write(&format!("Would ask for {}. Nothing was pulled.\n", crate::phrase::count(addresses.len(), "address")))
}

/// With `--refresh`, all of them count as lacking.
fn lacking<'a>(args: &PullArgs, mut wants: Vec<&'a Want>) -> Vec<&'a Want> {
    if !args.refresh {
        wants.retain(|want| !want.choices.iter().any(|it| pull::is_cached(it, &want.cache)));
    }
    wants
}

/// The next choice of each want that is not met yet, by its path in the cache.
fn untried<'a>(wants: &[&'a Want], tried: &Tried) -> BTreeMap<PathBuf, (&'a Remote, &'a Cache)> {
    let mut next = BTreeMap::new();
    for want in wants {
        let outcome = |it: &Remote| tried.get(&want.cache.path(it)).map(|(_, outcome)| outcome);
        let is_met = want.choices.iter().any(|it| matches!(outcome(it), Some(Ok(()))));
        if !is_met && let Some(choice) = want.choices.iter().find(|it| outcome(it).is_none()) {
            next.insert(want.cache.path(choice), (choice, &want.cache));
        }
    }
    next
}

/// Tries the choices of each want in turn, until one of them is there. Returns how many it got.
fn get_all(puller: &Puller, wants: &[&Want], tried: &mut Tried) -> usize {
    let mut got = 0;
    loop {
        let next = untried(wants, tried);
        if next.is_empty() {
            return got;
        }
        got += get_in_parallel(puller, next, tried);
    }
}

/// `next` has what to get by its path in the cache. Returns how many it got.
fn get_in_parallel(puller: &Puller, next: BTreeMap<PathBuf, (&Remote, &Cache)>, tried: &mut Tried) -> usize {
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
        if outcomes.iter().all(|(_, it)| it.is_err()) {
            for (remote, outcome) in outcomes {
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
    }
    failures.iter().for_each(|it| terminal::complain(it));
    for (path, (remote, outcome)) in tried {
        if matches!((remote, outcome), (Remote::Image(_), Ok(())))
            && pull::stored(path).is_some_and(|it: PulledImage| !it.exists)
        {
            terminal::warn(&format!("{} does not exist", puller.describe(remote)));
        }
    }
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
