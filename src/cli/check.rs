//! `podsight check`.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::args::{CheckArgs, CheckCondition, CheckFormat};
use super::consequences::Responsibility;
use super::coverage::Coverage;
use super::earlier::Earlier;
use super::explore::{self, Explored};
use super::fix::{self, Destination};
use super::known::{self, Identity, Known, Record};
use super::load::{self, Loaded, Target};
use super::not_checked::{self, NotChecked};
use super::terminal::{Output, count};
use super::{Fatal, Status, ci, diff, json, text};
use crate::diagnostics::MISSING_SCHEMA;
use crate::diagnostics::{Checker, Diagnostic, Finding, Severity};
use crate::kube::Object;
use crate::model::{File, guard};
use crate::secrets::Secrets;
use crate::vfs::Disk;

/// The outcome for one file.
struct Checked {
    file: Arc<File>,
    workspace: usize,
    shown: Vec<Finding>,
    /// Below `--min-severity`.
    hidden: Vec<Finding>,
    coverage: Coverage,
    /// YAML that is no manifest does not count as a file that was checked.
    is_reported: bool,
}

impl Checked {
    fn new(args: &CheckArgs, file: &Arc<File>, workspace: usize, findings: Vec<Finding>) -> Self {
        let (shown, hidden): (Vec<_>, _) =
            findings.into_iter().partition(|it| it.diagnostic.severity >= args.min_severity());
        Self {
            file: file.clone(),
            workspace,
            is_reported: !shown.is_empty(),
            shown,
            hidden,
            coverage: Coverage::default(),
        }
    }
}

pub fn run(args: &CheckArgs) -> Result<Status, Fatal> {
    let load = if args.since.is_some() { load::load_for_history } else { load::load };
    let mut loaded = load(&args.inputs, args.rules())?;
    let status = if args.diff { preview(args, &mut loaded)? } else { report(args, &mut loaded)? };
    Ok(loaded.finish(status))
}

fn preview(args: &CheckArgs, loaded: &mut Loaded) -> Result<Status, Fatal> {
    let diffs = fix::preview(loaded, args.min_severity(), Output::Stdout.palette());
    Output::Stdout.write(&diffs.concat())?;
    let checked = check(args, loaded, &[]);
    Output::Stderr.write(&format!(
        "{}--fix would change {}.\n",
        totals(&checked, Extent::default()),
        count(diffs.len(), "file")
    ))?;
    Ok(if diffs.is_empty() { status(args, &checked) } else { Status::Findings })
}

fn report(args: &CheckArgs, loaded: &mut Loaded) -> Result<Status, Fatal> {
    let mut output = Output::Stdout;
    let destination = if load::reads_stdin(&args.inputs) { Destination::Memory } else { Destination::Disk };
    let fixed_files = if args.fix { fix::apply(loaded, args.min_severity(), destination) } else { 0 };
    if args.fix && load::reads_stdin(&args.inputs) {
        output = Output::Stderr;
        for target in &loaded.targets {
            // Text that was refused unread cannot be passed on, and empty output must not look like a result.
            match target.file.stream.refusal() {
                Some(reason) if target.file.stream.len() == 0 => return Err(reason.to_owned().into()),
                _ => Output::Stdout.write(&target.file.stream.text())?,
            }
        }
    }
    let explored = args.explore.then(|| explore::run(loaded));
    let mut checked = check(args, loaded, explored.as_ref().map_or(&[], |it| &it.diagnostics));
    let exploration = explored.as_ref().map(Explored::text).unwrap_or_default();
    if let Some(file) = &args.write_baseline {
        let path = file.as_deref().or(args.baseline.as_deref()).unwrap_or(Path::new(known::DEFAULT_BASELINE));
        return write_baseline(&Disk::absolute(&loaded.names.working_directory, path), &checked, loaded);
    }
    let known = drop_known(args, loaded, &mut checked)?;
    let (names, workspaces, secrets) = (&loaded.names, &loaded.workspaces, loaded.secrets());
    let coverage = Coverage::total(checked.iter().map(|it| &it.coverage));
    let mut not_checked = not_checked::unseen(loaded, &secrets);
    not_checked.extend(not_checked::skipped_policies(loaded));
    for it in &checked {
        let kinds = it.coverage.skipped_kinds();
        not_checked
            .extend(kinds.map(|kind| NotChecked::without_schema(&workspaces[it.workspace], &it.file, kind, names)));
    }
    let is_partial = not_checked.iter().any(NotChecked::fails);
    if !matches!(args.format, CheckFormat::Text | CheckFormat::Json) {
        // The formats of CI have no place for it, but the job's log has.
        Output::Stderr.write(&(not_checked::text(&not_checked, loaded) + &exploration))?;
    }
    match args.format {
        CheckFormat::Text => {
            let files: Vec<_> =
                checked.iter().map(|it| (&workspaces[it.workspace], &*it.file, &it.shown[..])).collect();
            output.write(&match args.statistics {
                true => text::statistics(checked.iter().flat_map(|it| &it.shown)),
                false => text::folded(&files, names, output.palette(), &secrets),
            })?;
            // "No findings" must not hide that a part was not checked.
            output.write(&(not_checked::text(&not_checked, loaded) + &exploration))?;
            let extent = Extent { is_partial, has_passed_over: !loaded.passed_over.is_empty() };
            let mut parts = [summary(args, &checked, extent, fixed_files, known, &secrets), coverage.text()];
            parts.rotate_left(usize::from(!coverage.is_whole()));
            output.write(&parts.concat())?;
        }
        CheckFormat::Json => {
            let diagnostics = checked
                .par_iter()
                .flat_map_iter(|it| {
                    it.shown.iter().map(|finding| {
                        json::Diagnostic::new(&workspaces[it.workspace], &it.file, finding, names, &secrets)
                    })
                })
                .collect();
            let (objects_checked, kinds_skipped) = (coverage.checked, coverage.skipped());
            let explored = explored.as_ref().map(|it| &it.charts[..]);
            let document = json::Diagnostics { diagnostics, objects_checked, kinds_skipped, not_checked, explored };
            output.write(&json::document(&document)?)?;
        }
        CheckFormat::Sarif => output.write(&json::document(&ci::sarif::log(&ci_report(loaded, &checked)))?)?,
        CheckFormat::Github => output.write(&ci::github::commands(&ci_report(loaded, &checked)))?,
        CheckFormat::Junit => output.write(&ci::junit::document(&ci_report(loaded, &checked), args.fail_on()))?,
    }
    if is_partial && args.fail_if.contains(&CheckCondition::NotChecked) {
        return Ok(Status::Findings);
    }
    Ok(status(args, &checked))
}

/// Files are named as seen from the baseline, so that it serves in any working directory.
fn write_baseline(path: &Path, checked: &[Checked], loaded: &Loaded) -> Result<Status, Fatal> {
    let folder = path.parent().unwrap_or(path);
    let secrets = loaded.secrets();
    let all: Vec<_> = checked
        .iter()
        .flat_map(|it| it.shown.iter().map(|finding| Record::of(folder, &it.file, finding, &secrets)))
        .collect();
    let said = format!("Wrote {} to {}.\n", count(all.len(), "finding"), crate::text::visible(&loaded.names.of(path)));
    known::write_baseline(path, all)?;
    Output::Stdout.write(&said).map(|()| Status::Clean)
}

/// Takes out the findings that `--since` or `--baseline` knows, and returns how many they are.
fn drop_known(args: &CheckArgs, loaded: &mut Loaded, checked: &mut [Checked]) -> Result<usize, Fatal> {
    if let Some(revision) = &args.since {
        let earlier = Earlier::at(Some(revision), &args.inputs, loaded)?;
        let (mut before, mut now) = (Vec::new(), Vec::new());
        for (earlier, workspace) in earlier.iter().zip(&loaded.workspaces) {
            let found = diff::findings::of(&Checker::default(), &earlier.state());
            before.extend(
                found.iter().map(|it| Known::of(&earlier.root, it.file, &it.finding, workspace, &earlier.root)),
            );
        }
        for it in checked.iter() {
            let Earlier { root, workspace, .. } = &earlier[it.workspace];
            now.extend(it.shown.iter().map(|finding| Known::of(root, &it.file, finding, workspace, root)));
        }
        let [_, are_known] = known::shared([&before, &now]);
        return Ok(drop_marked(checked, &are_known));
    }
    let Some(path) = &args.baseline else { return Ok(0) };
    let absolute = Disk::absolute(&loaded.names.working_directory, path);
    let root = absolute.parent().unwrap_or(&absolute);
    let before: Vec<Known> = known::read_baseline(path)?.into_iter().map(Known::from).collect();
    let mut now = Vec::new();
    for it in checked.iter() {
        now.extend(it.shown.iter().map(|finding| Known::from(Identity::of(root, &it.file, finding))));
    }
    let [are_used, mut are_known] = known::shared([&before, &now]);
    let unmatched = before.iter().zip(are_used).filter(|(_, is_used)| !is_used).map(|(it, _)| &it.identity);
    let (mut unmatched, secrets): (Vec<&Identity>, _) = (unmatched.collect(), loaded.secrets());
    let all = checked.iter().flat_map(|it| it.shown.iter().map(move |finding| (it, finding)));
    for (at, (it, finding)) in all.enumerate() {
        if are_known[at] || unmatched.is_empty() {
            continue;
        }
        // Near a Secret, a baseline may have only the start of a field.
        if let Some(position) = unmatched.iter().position(|entry| entry.is_cut_from(&now[at].identity))
            && finding.diagnostic.concerns_secret(&secrets)
        {
            unmatched.swap_remove(position);
            are_known[at] = true;
            continue;
        }
        // One entry at a base may stand for a finding in each of its overlays.
        let elsewhere = Identity::at_origins(root, &loaded.workspaces[it.workspace], finding);
        are_known[at] = elsewhere.iter().any(|identity| unmatched.contains(&identity));
    }
    Ok(drop_marked(checked, &are_known))
}

/// `are_known` has a mark for each finding that is shown, in order. Returns how many are taken out.
fn drop_marked(checked: &mut [Checked], are_known: &[bool]) -> usize {
    let mut each = are_known.iter();
    checked.iter_mut().for_each(|it| it.shown.retain(|_| each.next() == Some(&false)));
    are_known.iter().filter(|it| **it).count()
}

fn ci_report<'a>(loaded: &'a Loaded, checked: &'a [Checked]) -> ci::Report<'a> {
    let secrets = loaded.secrets();
    let file = |it: &'a Checked| {
        ci::FileReport::new(&loaded.workspaces[it.workspace], &it.file, &it.shown, &loaded.names, &secrets)
    };
    let files = checked.par_iter().filter(|it| it.is_reported).map(file).collect();
    ci::Report { files, failures: ci::failures(loaded) }
}

fn check(args: &CheckArgs, loaded: &mut Loaded, explored: &[Arc<Diagnostic>]) -> Vec<Checked> {
    let checkers: Vec<Checker> = loaded.workspaces.iter().map(|_| Checker::default()).collect();
    let mut checked = loaded.each_target(|loaded, Target { file, workspace }| {
        let mut findings = checkers[*workspace].check_with(&loaded.workspaces[*workspace], file, explored);
        findings.retain(|it| !is_skipped_kind(args, file, it));
        let coverage = Coverage::of(&loaded.workspaces[*workspace], file);
        let it = Checked::new(args, file, *workspace, findings);
        Checked {
            coverage,
            is_reported: it.is_reported || file.is_manifest() || crate::render::is_tool_file(file),
            ..it
        }
    });
    if !args.inputs.isolated {
        let outside: Vec<Checked> =
            checkers.iter().enumerate().flat_map(|(at, checker)| check_outside(args, loaded, at, checker)).collect();
        if !outside.is_empty() {
            checked.extend(outside);
            checked.sort_by(|a, b| a.file.path().cmp(b.file.path()));
        }
    }
    // The process is about to end, and freeing what the checkers keep would only take time.
    std::mem::forget(checkers);
    checked
}

/// The files of one workspace that lie outside the PATHs and have findings that those are answerable for.
fn check_outside(args: &CheckArgs, loaded: &Loaded, at: usize, checker: &Checker) -> Vec<Checked> {
    let workspace = &loaded.workspaces[at];
    let named: Vec<&File> = loaded.targets.iter().filter(|it| it.workspace == at).map(|it| &*it.file).collect();
    let responsibility = Responsibility::of(workspace, &named);
    let check = |path: &&Arc<Path>| {
        if loaded.resolver.resolve(path).is_excluded {
            return None;
        }
        let file = workspace.file(path)?;
        let mut findings = guard::guarded(path, || checker.check(workspace, file))?;
        findings.retain(|finding| responsibility.covers(&finding.diagnostic));
        (!findings.is_empty()).then(|| Checked::new(args, file, at, findings))
    };
    responsibility.others.par_iter().filter_map(check).collect()
}

fn is_skipped_kind(args: &CheckArgs, file: &File, finding: &Finding) -> bool {
    let is_named = |object: &Arc<Object>| {
        let names = [object.kind().to_owned(), format!("{}/{}", object.group(), object.kind())];
        object.root().get("kind").mark() == finding.diagnostic.place
            && args.skip_kinds.iter().any(|it| names.contains(it))
    };
    finding.diagnostic.rule.id == MISSING_SCHEMA.id && file.objects().any(is_named)
}

fn status(args: &CheckArgs, checked: &[Checked]) -> Status {
    let fails = checked.iter().flat_map(|it| &it.shown).any(|finding| finding.diagnostic.severity >= args.fail_on());
    if fails { Status::Findings } else { Status::Clean }
}

fn summary(
    args: &CheckArgs,
    checked: &[Checked],
    extent: Extent,
    fixed_files: usize,
    known: usize,
    secrets: &Secrets,
) -> String {
    let mut summary = totals(checked, extent);
    if known > 0 {
        summary += &format!("{} not shown.\n", count(known, "earlier finding"));
    }
    if fixed_files > 0 {
        summary += &format!("Fixed {}.\n", count(fixed_files, "file"));
    }
    let is_fixable = |finding: &&Finding| finding.diagnostic.safe_fix_to_apply(secrets).is_some();
    let fixable = checked.iter().flat_map(|it| &it.shown).filter(is_fixable).count();
    // What `--fix` has left, it would leave again.
    if fixable > 0 && !args.fix {
        summary += &format!("--fix can fix {}.\n", count(fixable, "finding"));
    }
    if let Some(hidden) = tally(checked.iter().flat_map(|it| &it.hidden)) {
        summary += &format!("{hidden} hidden; see all with --min-severity info.\n");
    }
    summary
}

/// What a run has left out.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// Whether something that is deployed could not be looked into.
    is_partial: bool,
    has_passed_over: bool,
}

fn totals(checked: &[Checked], extent: Extent) -> String {
    let files = checked.iter().filter(|it| it.is_reported).count();
    if files == 0 {
        let qualifier = if extent.has_passed_over { "other " } else { "" };
        return format!("No {qualifier}Kubernetes manifests found.\n");
    }
    let nothing = if extent.is_partial { "no findings in what could be checked" } else { "no findings" };
    let found = tally(checked.iter().flat_map(|it| &it.shown));
    format!("Checked {}: {}.\n", count(files, "file"), found.as_deref().unwrap_or(nothing))
}

/// `1 error, 2 warnings`, or `None` for no findings.
fn tally<'a>(findings: impl Iterator<Item = &'a Finding> + Clone) -> Option<String> {
    let parts: Vec<_> = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "advice note")]
        .into_iter()
        .map(|(severity, noun)| (findings.clone().filter(|it| it.diagnostic.severity == severity).count(), noun))
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}
