//! Runs the tests of open suites, and those behind the coverage of open templates.
//!
//! A chart may have thousands. So they run in pauses, stop at each keystroke, and have threads that no request needs.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;

use super::chart_tests::LastRun;
use super::session::Session;
use super::snapshot::Snapshot;
use crate::model::{Cancelled, cancellable};
use crate::unittest;

/// How long the workspace must stay as it is before the tests start.
const PAUSE: Duration = Duration::from_millis(300);

/// Half of the cores stay free for the answers.
static THREADS: LazyLock<ThreadPool> = LazyLock::new(|| {
    let count = (std::thread::available_parallelism().map_or(1, usize::from) / 2).clamp(1, 4);
    ThreadPoolBuilder::new().num_threads(count).build().expect("a thread can be started")
});

pub async fn run(session: Arc<Session>) {
    let mut finished = None;
    loop {
        let revision = session.state().revision();
        if revision.is_none() || revision == finished {
            session.tests_are_stale.notified().await;
            continue;
        }
        tokio::time::sleep(PAUSE).await;
        if session.state().revision() == revision && run_all(&session).await.is_ok() {
            finished = revision;
        }
    }
}

/// The suites come first, since each takes only a part of the time that coverage does.
async fn run_all(session: &Session) -> Result<(), Cancelled> {
    let mut snapshots = Vec::new();
    {
        let state = session.state();
        for mut snapshot in state.open_paths().iter().filter_map(|path| state.snapshot(path)) {
            snapshot.surroundings.workspace.stop_on(state.until_next_edit());
            snapshots.push(snapshot);
        }
    }
    let (templates, others): (Vec<_>, Vec<_>) =
        snapshots.into_iter().partition(|it| it.workspace.is_chart_template(it.file.path()));
    for snapshot in others {
        let path = snapshot.file.path().clone();
        // A file that is no suite any more must lose its last results.
        if unittest::is_suite(&snapshot.file) || snapshot.last_runs.contains_key(&path) {
            let run = on_own_threads(snapshot.clone(), LastRun::of_suite).await?;
            let run = run.unwrap_or_else(|| LastRun::empty(&snapshot));
            session.reconfigure(|state| state.set_last_run(run));
        }
    }

    let mut by_chart = FxHashMap::<Arc<Path>, Vec<Snapshot>>::default();
    for snapshot in templates.into_iter().filter(|it| it.workspace.reader().shows_coverage()) {
        let chart = snapshot.workspace.reader().charts_around(snapshot.file.path()).next().map(|it| it.path().clone());
        if let Some(chart) = chart {
            by_chart.entry(chart).or_default().push(snapshot);
        }
    }
    for templates in by_chart.into_values() {
        let runs = on_own_threads(templates[0].clone(), move |first| {
            if first.analysis().coverage_switch().is_none() {
                return templates.iter().map(LastRun::empty).collect();
            }
            let coverage = unittest::coverage_of(&first.workspace, &first.file, &first.secrets());
            Vec::from_iter(templates.iter().map(|it| LastRun::of_template(it, coverage.as_ref())))
        });
        for run in runs.await?.unwrap_or_default() {
            session.reconfigure(|state| state.set_last_run(run));
        }
    }
    Ok(())
}

/// `None` after a panic.
async fn on_own_threads<T: Send + 'static>(
    snapshot: Snapshot,
    work: impl FnOnce(&Snapshot) -> T + Send + 'static,
) -> Result<Option<T>, Cancelled> {
    let (sender, outcome) = oneshot::channel();
    THREADS.spawn(move || _ = sender.send(cancellable(|| snapshot.guarded(work))));
    outcome.await.unwrap_or(Ok(None))
}
