//! What Kustomize makes of a file: hints by overlay, and the files that a kustomization names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::hover::qos;
use super::{Analysis, Hint, View, markdown};
use crate::diagnostics::phrase::{self, code};
use crate::kube::{CPU, Container, MEMORY, QosClass, Side};
use crate::text::Span;
use crate::workspace::Standing;
use crate::workspace::kustomize::overlay_names;
use crate::yaml::{Node, Place};

pub struct FileLink {
    pub span: Span,
    pub target: Arc<Path>,
}

impl Analysis<'_> {
    /// The files that a kustomization names and that exist. For a folder, that is its kustomization.
    pub fn file_links(&self) -> Vec<FileLink> {
        let Some(own) = self.file.kustomization() else { return Vec::new() };
        let links = own.links.iter().filter_map(|link| {
            let target = match self.workspace.kustomization_in(&link.path) {
                Some(file) => file.path(),
                None => Some(&link.path).filter(|path| self.workspace.has_file_at(path))?,
            };
            Some(FileLink {
                span: self.file.stream.span_of(&own.tree().node(link.node).place())?,
                target: target.clone(),
            })
        });
        links.collect()
    }

    pub fn linked_file(&self, offset: u32) -> Option<Arc<Path>> {
        self.file_links().into_iter().find(|link| link.span.touches(offset)).map(|link| link.target)
    }

    /// From the name in a patch to the objects that it is for.
    pub(super) fn patched_at(&self, offset: u32) -> Vec<Place> {
        let mut places = Vec::new();
        self.each_view_in_every_build(Span::at(offset), |view| {
            let name = view.scope.object.root().at("metadata.name");
            let is_here = view.span(name).is_some_and(|span| span.touches(offset));
            places.extend((is_here && name.place().file != *self.file.path()).then(|| name.place()));
        });
        places
    }

    /// Adds to the QoS hints the class in each overlay that has another.
    pub(super) fn add_overlay_classes(&self, range: Span, hints: &mut Vec<Hint>) {
        if self.workspace.standing(self.file) != Standing::Built {
            return;
        }
        let builds = self.workspace.root_builds(self.file);
        let mut classes: BTreeMap<u32, BTreeMap<String, QosClass>> = BTreeMap::new();
        for (build, name) in builds.iter().zip(overlay_names(&builds)) {
            self.each_view_in(build, range, &mut |view| {
                for pod in view.pods.iter().filter(|pod| !pod.is_fragment()) {
                    if let Some((offset, qos)) = view.hint_offset(pod.spec).zip(pod.qos()) {
                        classes.entry(offset).or_default().insert(name.clone(), qos.class);
                    }
                }
            });
        }
        for hint in hints {
            let Some((own, by_overlay)) = hint.label.strip_prefix("QoS: ").zip(classes.get(&hint.offset)) else {
                continue;
            };
            let own = own.split(' ').next().unwrap_or_default().to_owned();
            let mut others: BTreeMap<String, Vec<&str>> = BTreeMap::new();
            for (name, class) in by_overlay.iter().filter(|(_, class)| class.to_string() != own) {
                others.entry(class.to_string()).or_default().push(name);
            }
            if others.is_empty() {
                continue;
            }
            let group = |(class, names): (&String, &Vec<&str>)| match names.join(", ") {
                listed if names.len() > 1 && listed.len() > 16 => format!(" · {} overlays: {class}", names.len()),
                listed => format!(" · {}: {class}", phrase::shorten(&listed, qos::HINT_WIDTH / 2)),
            };
            hint.label = format!("QoS: {own}{}", others.iter().map(group).collect::<String>());
            let lines = by_overlay.iter().map(|(name, class)| format!("{}: {class}", code(name)));
            hint.tooltip = Some(format!(
                "{}\n\nBy overlay:\n\n{}",
                hint.tooltip.take().unwrap_or_default(),
                markdown::bullets(lines)
            ));
        }
    }
}

impl View<'_> {
    /// On a patch's `resources`, what they come to together with the base's.
    pub(super) fn merged_resources(&self, container: &Container) -> Option<String> {
        let block = container.resources.node;
        let is_elsewhere = |node: Node| node.is_scalar() && self.span(node).is_none();
        if block.origins().count() < 2
            || block.place().file == *self.file.path()
            || !block.descendants().any(is_elsewhere)
        {
            return None;
        }
        let side = |side: Side| {
            let amounts = [CPU, MEMORY].map(|name| container.resources.side(side).get(name).known());
            let shown = amounts.map(|it| it.map_or("-".to_owned(), |amount| amount.quantity.to_string()));
            amounts.iter().any(Option::is_some).then(|| format!("{:.3} {}", side.name(), shown.join("/")))
        };
        let parts: Vec<String> = Side::BOTH.into_iter().filter_map(side).collect();
        (!parts.is_empty()).then(|| format!("merged: {}", parts.join(", ")))
    }
}
