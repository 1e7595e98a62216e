//! The places where a container's figures could be written: where they stand now, or in a layer that is laid over that.

use std::path::Path;
use std::sync::Arc;

use crate::diagnostics::fixes;
use crate::kube::rightsizing::Resize;
use crate::kube::{Container, Side};
use crate::render::helm::{DEFAULTS_FILE, Release, Values};
use crate::workspace::Scope;
use crate::yaml::edit::{self, Literal};
use crate::yaml::{self, Change, Extent, Kind, Node, Tree};

/// Each is a guess that still has to be proved. Those that add the least come first.
pub fn ways_to_write(
    scope: &Scope,
    container: &Container,
    figures: &[Resize],
) -> impl Iterator<Item = Vec<Change>> + use<> {
    let values: Vec<_> = figures.iter().map(|it| (it.side, it.resource, it.amount.to_string())).collect();
    let in_place = fixes::resources::set(container.node, &values);
    let is_in_template =
        |changes: &Vec<Change>| changes.iter().any(|it| scope.workspace.is_chart_template(&it.place.file));
    let mut ways = Vec::from_iter(in_place.clone().filter(|it| !is_in_template(it)));
    for release in scope.workspace.reader().releases_in(&scope.unit.id) {
        ways.extend(in_values(scope, release, container, figures));
    }
    // The entries for this container in the patches that were applied to it.
    let is_patch = |it: &Node| it.is_map() && scope.unit.has_patch(it.tree().id());
    let patched: Vec<Node> = container.node.origins().filter(is_patch).collect();
    ways.extend(patched.into_iter().rev().filter_map(|it| fixes::resources::set(it, &values)));
    ways.extend(in_new_patch(scope, container, figures));
    ways.extend(in_place.filter(is_in_template));
    ways.into_iter()
}

/// The blocks in a chart's values that make a container's `resources`, or would if they were not empty.
pub fn resources_in_values<'a>(container: &Container<'a>) -> Vec<Node<'a>> {
    let amounts = container.resources.node.descendants().filter(|it| it.is_scalar()).flat_map(Node::origins);
    let printed = container.node.descendants().filter(|it| !it.is_scalar()).flat_map(Node::origins);
    let blocks = amounts.flat_map(Node::ancestors).chain(printed);
    blocks.filter(|it| !it.is_key() && it.name().to_lowercase().ends_with("resources")).collect()
}

/// One way for each layer of a release's values, from the one that wins down to the chart's defaults.
fn in_values(scope: &Scope, release: &Release, container: &Container, figures: &[Resize]) -> Vec<Vec<Change>> {
    let mut trees: Vec<Arc<Tree>> = Vec::new();
    let defaults = scope.workspace.file(&release.chart.join(DEFAULTS_FILE));
    trees.extend(defaults.into_iter().flat_map(|it| it.stream.documents()).map(|it| it.tree.clone()));
    for values in &release.values {
        match values {
            Values::File(file) => trees.extend(file.stream.documents().iter().map(|it| it.tree.clone())),
            Values::Map(draft) => trees.push(Arc::new(draft.freeze(Extent::Whole))),
            Values::Set(..) => {}
        }
    }
    // A deployer's values are written in several places if an overlay patches them.
    let layers: Vec<Node> = trees.iter().flat_map(|it| it.root().origins()).collect();
    let blocks = resources_in_values(container);
    let mut merged = Literal::Map(Vec::new());
    for figure in figures {
        let steps = [figure.side.key(), figure.resource];
        let present = container.resources.node.get(steps[0]).get(steps[1]);
        let own = present
            .origins()
            .filter(|it| present.is_set() && it.is_scalar())
            .find_map(|it| keys_of(it, &layers, &release.chart));
        let in_block =
            || Some([blocks.iter().find_map(|it| keys_of(*it, &layers, &release.chart))?, steps.to_vec()].concat());
        let Some(keys) = own.or_else(in_block) else { return Vec::new() };
        insert(&mut merged, &keys, Literal::str(figure.amount.to_string()));
    }
    layers.into_iter().rev().filter_map(|it| edit::merge(it, merged.clone())).collect()
}

/// The keys that lead to a written value from the top of the release's values. `None` if it is not among those.
fn keys_of<'a>(node: Node<'a>, layers: &[Node], chart: &Path) -> Option<Vec<&'a str>> {
    let (mut keys, mut step) = (Vec::new(), node);
    while !layers.contains(&step)
        && let Some(holder) = step.parent()
    {
        if !holder.is_map() {
            return None;
        }
        keys.push(step.name());
        step = holder;
    }
    if !layers.contains(&step) {
        // The defaults of a subchart lie under its name, and those of an archive in the one folder that it holds.
        let folder = node.tree().file().strip_prefix(chart).ok().filter(|it| it.ends_with(DEFAULTS_FILE))?.parent()?;
        let parts: Vec<&str> = folder.iter().filter_map(|it| it.to_str()).collect();
        keys.extend(parts.windows(2).rev().filter(|it| it[0] == "charts").map(|it| subchart_name(it[1])));
    }
    keys.reverse();
    Some(keys)
}

/// `redis` for `redis` and for `redis-1.2.3.tgz`.
fn subchart_name(entry: &str) -> &str {
    let is_version = |at: &usize| entry[at + 1..].trim_start_matches('v').starts_with(|it: char| it.is_ascii_digit());
    let version = entry.match_indices('-').map(|it| it.0).find(is_version);
    match version {
        Some(at) if entry.ends_with(".tgz") => &entry[..at],
        _ => entry,
    }
}

fn insert(map: &mut Literal, keys: &[&str], value: Literal) {
    let (Literal::Map(entries), [key, rest @ ..]) = (&mut *map, keys) else {
        *map = value;
        return;
    };
    let position = entries.iter().position(|it| it.0 == *key).unwrap_or_else(|| {
        entries.push(((*key).to_owned(), Literal::Map(Vec::new())));
        entries.len() - 1
    });
    insert(&mut entries[position].1, rest, value);
}

/// A patch of its own, in the unit's topmost kustomization or else in the Flux Kustomization that deploys it.
fn in_new_patch(scope: &Scope, container: &Container, figures: &[Resize]) -> Vec<Vec<Change>> {
    let (object, reader) = (scope.object, scope.workspace.reader());
    let written = object.root().at("metadata.name").origin();
    let name = written.str().unwrap_or(object.name());
    let target = Literal::map([("kind", Literal::str(object.kind())), ("name", Literal::str(name))]);
    let entry = Literal::map([("target", target), ("patch", Literal::Lines(patch(scope, name, container, figures)))]);

    let kustomizations = reader.top_kustomizations(&scope.unit.id).into_iter().map(|it| it.root());
    let deployer = scope.unit.deployer.as_ref().filter(|it| it.kind() == "Kustomization").map(|it| it.spec());
    kustomizations.chain(deployer).filter_map(|it| fixes::add_item(it, "patches", entry.clone())).collect()
}

/// The lines of a strategic merge patch.
fn patch(scope: &Scope, name: &str, container: &Container, figures: &[Resize]) -> Vec<String> {
    let scalar = |text: &str| match yaml::resolve(text) == Kind::Str
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "./-".contains(it))
    {
        true => text.to_owned(),
        false => serde_json::Value::from(text).to_string(),
    };
    let object = scope.object;
    let mut lines = vec![
        format!("apiVersion: {}", scalar(object.api_version())),
        format!("kind: {}", scalar(object.kind())),
        "metadata:".to_owned(),
        format!("  name: {}", scalar(name)),
    ];
    let mut holders: Vec<Node> = container.node.ancestors().take_while(|it| *it != object.root()).collect();
    holders.reverse();
    for (depth, holder) in holders.iter().enumerate() {
        lines.push(format!("{}{}:", "  ".repeat(depth), scalar(holder.name())));
    }
    let margin = "  ".repeat(holders.len());
    // Kustomize puts the containers that a patch names first, so those before this one are named too.
    for earlier in holders.last().into_iter().flat_map(|it| it.items()).take_while(|it| *it != container.node) {
        lines.push(format!("{margin}- name: {}", scalar(earlier.get("name").text())));
    }
    lines.extend([format!("{margin}- name: {}", scalar(container.name)), format!("{margin}  resources:")]);
    for side in Side::BOTH.into_iter().filter(|side| figures.iter().any(|it| it.side == *side)) {
        lines.push(format!("{margin}    {}:", side.key()));
        let own = figures.iter().filter(|it| it.side == side);
        lines.extend(own.map(|it| format!("{margin}      {}: {}", it.resource, scalar(&it.amount.to_string()))));
    }
    lines
}
