//! A source that is a chart. Argo CD renders it with `helm template`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::application::{has_several_sources, sources, tracking};
use super::glob::{Pattern, Syntax};
use super::source::Found;
use super::stop::{Stop, refuse, skip};
use crate::model::Gap;
use crate::phrase::code;
use crate::render::deploy::context::Tracking;
use crate::render::deploy::releases::assignment;
use crate::render::deploy::repository::below;
use crate::render::helm::{CHART_FILE, Crds, Release, Typing, Values};
use crate::render::{Plan, Source};
use crate::vfs::{self, Entry};
use crate::yaml::{Draft, Kind, Node, UNKNOWN};

const LONGEST_NAME: usize = 53;

pub fn follow(source: &Found, plan: &mut Plan) -> Result<Source, Stop> {
    let (cx, options, object) = (source.cx, source.options("helm"), &source.cx.deployer.object);
    if source.tracking != Tracking::Elsewhere && !cx.reader.entry(&source.path.join(CHART_FILE)).is_file() {
        let node = if options.is_set() { options } else { source.entry.get("path") };
        return refuse(node, "Argo CD builds this source with Helm, but its folder has no `Chart.yaml`.");
    }
    if options.get("version").str().is_some_and(|it| !["", "v3"].contains(&it)) {
        return refuse(options.get("version"), "Argo CD takes only `v3` here. Remove it.");
    }
    let name =
        [options.get("releaseName"), object.root().at("metadata.name")].into_iter().find(|it| !it.text().is_empty());
    name.map(check_name).transpose()?;
    let namespaces = [options.get("namespace"), object.spec().at("destination.namespace")];
    let namespace = namespaces.into_iter().map(Node::text).find(|it| !it.is_empty());
    let mut release = cx.release(source.path.clone(), source.at, name.map_or("", Node::text).to_owned(), namespace);

    let is_on = |key: &str| options.get(key).bool() == Some(true);
    release.crds = if is_on("skipCrds") { Crds::None } else { Crds::All };
    (release.skips_tests, release.skips_schema) = (is_on("skipTests"), is_on("skipSchemaValidation"));
    release.helm_version = Some(super::config::helm_version(cx));
    release.kube_version = kube_version(options.get("kubeVersion"))?;
    release.api_versions = options.get("apiVersions").items().map(|it| it.text().to_owned()).collect();
    add_values_files(source, &mut release, plan)?;
    let given = add_inline_values(source, &mut release).and_then(|()| add_parameters(source, &mut release, plan));

    let own = source.entry.position().map_or("source".to_owned(), |at| format!("sources.{at}"));
    // Values that are half typed are refused, but the editor must still learn which chart they are for.
    let chart = cx.chart_source(plan, release, |tree| {
        let is_set = tree.root().get("kind").text() == "ApplicationSet";
        let path = format!("{}spec.{own}.helm.valuesObject", if is_set { "spec.template." } else { "" });
        path.split('.').map(str::to_owned).collect()
    });
    given.map(|()| chart)
}

fn check_name(name: Node) -> Result<(), Stop> {
    static VALID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$").expect("it is valid")
    });
    match name.str().filter(|it| !it.contains(UNKNOWN)) {
        Some(text) if text.len() > LONGEST_NAME || !VALID.is_match(text) => refuse(
            name,
            format!(
                "Helm refuses {} as the name of a release. Set `helm.releaseName` to at most {LONGEST_NAME} \
                 lower-case letters, digits, dashes and dots.",
                code(text)
            ),
        ),
        _ => Ok(()),
    }
}

/// Argo CD keeps only the numbers of a version such as `v1.31.4-eks`.
fn kube_version(node: Node) -> Result<Option<String>, Stop> {
    static NUMBERS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\s*v?(\d+(?:\.\d+)+)").expect("it is valid"));
    if !node.is_scalar() || node.text().is_empty() {
        return Ok(None);
    }
    match NUMBERS.captures(node.text()) {
        Some(found) => Ok(Some(found[1].to_owned())),
        None => refuse(node, format!("{} is not a version of Kubernetes, such as `1.34.0`.", code(node.text()))),
    }
}

/// Where an entry of `valueFiles` or `fileParameters` leads.
enum Location {
    /// A path or a pattern in this repository.
    Here(PathBuf, Tracking),
    /// A path in the archive of the chart.
    Packed(String),
}

fn locate(source: &Found, node: Node) -> Result<Location, Stop> {
    let (cx, spec, mut written) = (source.cx, source.cx.deployer.object.spec(), source.draft(node));
    let (mut start, mut own) = (Some(&source.path), source.tracking);
    if has_several_sources(spec) && node.text().starts_with('$') {
        let (name, path) = node.text()[1..].split_once('/').unwrap_or((&node.text()[1..], ""));
        let all = sources(spec);
        let Some(lender) = all.iter().find(|it| all.len() > 1 && it.get("ref").text() == name) else {
            return refuse(
                node,
                format!("No other source has {} as its `ref`, so Argo CD builds nothing.", code(name)),
            );
        };
        if lender.get("chart").is_set() {
            return refuse(node, "Argo CD cannot take files from a source that has a `chart`.");
        }
        (start, own, written) = (cx.root(), tracking(cx, *lender, lender.get("targetRevision")), written.string(path));
        if own == Tracking::Elsewhere {
            return skip(node, "This file is in another repository or revision, so its values are not known.");
        }
    }
    let Some(text) = source.environment.text(&written).filter(|it| !it.contains("://") && !it.contains("{{")) else {
        return skip(node, "This file is not in the repository, or its name is not known. Nor are its values.");
    };
    let root = if own == Tracking::Elsewhere { None } else { cx.root() };
    let Some((root, start)) = root.zip(start) else {
        return Ok(Location::Packed(text.trim_start_matches("./").trim_start_matches('/').to_owned()));
    };
    match below(root, start, &text) {
        Some(path) => Ok(Location::Here(path, own)),
        None => refuse(node, "This path leaves the repository, so Argo CD refuses it."),
    }
}

/// [`locate`], but a file that is out of view only leaves the values incomplete.
fn locate_or_note(
    source: &Found,
    node: Node,
    release: &mut Release,
    plan: &mut Plan,
) -> Result<Option<Location>, Stop> {
    match locate(source, node) {
        Err(Stop::Gap(gap)) => {
            release.is_whole = false;
            plan.gaps.push(gap);
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn add_values_files(source: &Found, release: &mut Release, plan: &mut Plan) -> Result<(), Stop> {
    let (cx, options) = (source.cx, source.options("helm"));
    let may_lack = options.get("ignoreMissingValueFiles").bool() == Some(true);
    let mut entries = Vec::new();
    for node in options.get("valueFiles").items() {
        entries.extend(locate_or_note(source, node, release, plan)?.map(|it| (node, it)));
    }
    let is_named = |path: &Path| entries.iter().any(|(_, it)| matches!(it, Location::Here(own, _) if own == path));
    let mut seen = Vec::new();
    for (node, location) in &entries {
        let (path, tracking) = match location {
            Location::Here(path, tracking) => (path, *tracking),
            Location::Packed(name) => {
                add_packed_values(source, (*node, name), may_lack, release, plan)?;
                continue;
            }
        };
        let mut found = files_at(source, path);
        if found.is_empty() && !may_lack {
            release.is_whole = false;
            match cx.missing(*node, path, "file") {
                Some(problem) if tracking == Tracking::ThisBranch => plan.problems.push(problem),
                _ => plan.gaps.push(Gap::not_followed(*node, "This file is not here, so its values are not known.")),
            }
        }
        plan.links.extend(found.iter().map(|file| (node.place(), file.clone())));
        // A file that is named by itself is read at that place in the list, and each file only once.
        found.retain(|file| (**file == **path || !is_named(file)) && !seen.contains(file));
        found.iter().for_each(|file| cx.add_values_file(release, Some(file), false));
        seen.extend(found);
    }
    Ok(())
}

/// The file at `path` or, for a pattern, those that match: a folder's own files come before those of its folders.
fn files_at(source: &Found, path: &Path) -> Vec<Arc<Path>> {
    let Some(root) = source.cx.root() else { return Vec::new() };
    let relative = path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if !relative.contains(['*', '?', '[']) {
        return Vec::from_iter((source.cx.reader.entry(path) != Entry::Missing).then(|| path.into()));
    }
    let pattern = Pattern::new(&relative, Syntax::Values);
    let mut found = source.cx.reader.everything_under(root).files.clone();
    found.retain(|file| file.strip_prefix(root).is_ok_and(|it| pattern.matches(it)));
    found.sort_by(|a, b| (a.parent(), a).cmp(&(b.parent(), b)));
    found
}

fn add_packed_values(
    source: &Found,
    (node, name): (Node, &str),
    may_lack: bool,
    release: &mut Release,
    plan: &mut Plan,
) -> Result<(), Stop> {
    match release.packed_file(source.cx.reader, name) {
        Some(Some(file)) => {
            let documents = file.stream.documents().iter().map(|it| Draft::of(&it.tree, it.tree.root()));
            // Its defaults are the chart's own, and are not judged as values that a user gives.
            if name != "values.yaml" {
                release.values.extend(documents.filter(Draft::is_set).map(Values::Map));
            }
        }
        Some(None) if name.contains(['*', '?', '[']) => {
            release.is_whole = false;
            plan.gaps.push(Gap::not_followed(node, "A pattern is not followed inside a pulled chart."));
        }
        Some(None) if !may_lack && name != "values.yaml" => {
            let message =
                "The chart has no such file. To read one from a repository, add that as a source with a `ref`.";
            return refuse(node, message);
        }
        _ => {}
    }
    Ok(())
}

fn add_inline_values(source: &Found, release: &mut Release) -> Result<(), Stop> {
    let [object, text] = ["valuesObject", "values"].map(|key| source.options("helm").get(key));
    if object.is_set() {
        release.values.push(Values::Map(source.draft(object)));
    } else if text.is_set() {
        let documents = source.draft(text).embedded().unwrap_or_default();
        let is_known = !text.text().contains(UNKNOWN);
        if is_known
            && text.kind() == Kind::Str
            && documents.iter().any(|it| !matches!(it.kind(), Kind::Map | Kind::Unknown))
        {
            return refuse(text, "Helm cannot read this as a map of values.");
        }
        release.is_whole &= is_known;
        release.values.extend(documents.into_iter().map(Values::Map));
    }
    Ok(())
}

/// Helm applies `--set`, then `--set-string`, then `--set-file`, in whatever order they are given.
fn add_parameters(source: &Found, release: &mut Release, plan: &mut Plan) -> Result<(), Stop> {
    let options = source.options("helm");
    for (is_forced, typing) in [(false, Typing::Guessed), (true, Typing::Strings)] {
        let parameters = options.get("parameters").items();
        for parameter in parameters.filter(|it| (it.get("forceString").bool() == Some(true)) == is_forced) {
            let (name, value) = (parameter.get("name"), parameter.get("value"));
            let text = source.environment.text(&source.draft(value));
            let at = source.draft(if value.is_set() { value } else { name });
            release.values.push(assignment(name.text(), text.as_deref(), typing, at));
        }
    }
    for parameter in options.get("fileParameters").items() {
        let (name, node) = (parameter.get("name").text(), parameter.get("path"));
        let mut contents = None;
        if let Some(Location::Here(path, tracking)) = locate_or_note(source, node, release, plan)? {
            contents = source.cx.reader.read(&path).and_then(|bytes| Some(vfs::text(&bytes).ok()?.into_owned()));
            if source.cx.reader.entry(&path) == Entry::Missing && tracking == Tracking::ThisBranch {
                plan.problems.extend(source.cx.missing(node, &path, "file"));
            }
        }
        release.values.push(match contents {
            Some(text) => {
                let escaped = text.replace('\\', "\\\\").replace(',', "\\,").replace('{', "\\{");
                Values::Set(format!("{name}={escaped}"), Typing::Strings, Some(source.draft(node)))
            }
            None => assignment(name, None, Typing::Unknown, source.draft(node)),
        });
    }
    Ok(())
}
