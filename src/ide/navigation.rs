//! Go to definition, find references, and workspace symbols.

use std::path::Path;
use std::sync::Arc;

use super::uses::Uses;
use super::{Analysis, Symbol, View};
use crate::kube::{Reference, reference};
use crate::model::File;
use crate::text::{Edit, Span};
use crate::workspace::Workspace;
use crate::yaml::{Node, Place};

const MOST_SYMBOLS: usize = 500;

pub type Edits = Vec<(Arc<Path>, Edit)>;

impl<'a> View<'a> {
    fn is_at(&self, node: Node, offset: u32) -> bool {
        self.span(node).is_some_and(|span| span.touches(offset))
    }

    pub(super) fn reference_at(&self, offset: u32) -> Option<Reference<'a>> {
        reference::with_those_by_shape(self.scope.object, &self.pods).into_iter().find(|it| self.is_at(it.node, offset))
    }

    /// The workloads that the selector at `offset` matches.
    fn selected_at(&self, offset: u32) -> Vec<Place> {
        let Some(selector) = self.scope.object.pod_selector() else { return Vec::new() };
        if !self.is_at(selector.node, offset) && !self.is_at(selector.node.key(), offset) {
            return Vec::new();
        }
        let workloads = self.scope.selected_by(&selector).known().unwrap_or_default();
        workloads.iter().map(|it| it.object.root().at("metadata.name").mark()).collect()
    }

    /// The selectors that match the pod labels at `offset`.
    fn selecting_at(&self, offset: u32) -> Vec<Place> {
        let labels = self.scope.object.pod_template().map(|template| template.at("metadata.labels"));
        if !labels.is_some_and(|labels| self.is_at(labels, offset) || self.is_at(labels.key(), offset)) {
            return Vec::new();
        }
        let holders =
            ["Service", "PodDisruptionBudget", "NetworkPolicy"].into_iter().flat_map(|kind| self.scope.selectors(kind));
        holders.filter_map(|it| Some(it.object.pod_selector()?.node.mark())).collect()
    }
}

impl Analysis<'_> {
    pub fn definitions(&self, offset: u32) -> Vec<Place> {
        let mut places = Vec::from_iter(self.anchor(offset));
        places.extend(self.chart_definitions(offset));
        places.extend(self.patched_at(offset));
        places.extend(self.jumps_at(offset));
        self.each_view_in_every_unit(Span::at(offset), |view| {
            places.extend(view.reference_at(offset).iter().flat_map(|it| view.scope.targets(it)).map(Node::place));
            places.extend(view.selected_at(offset));
        });
        self.in_order(places)
    }

    pub fn references(&self, offset: u32, with_declaration: bool) -> Vec<Place> {
        let mut places = self.chart_references(offset, with_declaration);
        self.each_view_in_every_unit(Span::at(offset), |view| {
            places.extend(view.selected_at(offset));
            places.extend(view.selecting_at(offset));
        });
        if let Some(uses) = Uses::at(*self, offset) {
            places.extend(uses.references.iter().map(|it| it.node.place()));
            if with_declaration {
                places.extend(uses.declarations.iter().map(|it| it.node.place()));
            }
        }
        self.in_order(places)
    }

    fn in_order(&self, mut places: Vec<Place>) -> Vec<Place> {
        places.sort_by_cached_key(|it| {
            (it.file.clone(), self.workspace.file(&it.file).and_then(|file| file.stream.span_of(it)))
        });
        places.dedup();
        places
    }
}

/// The objects whose `Kind/name` holds the letters of `query` in order, best matches first.
pub fn workspace_symbols<'a>(workspace: &'a Workspace, query: &str) -> Vec<(&'a File, Symbol)> {
    let query = query.to_lowercase();
    let mut found = Vec::new();
    for file in workspace.files() {
        for (offset, object) in file.objects_in(Span::new(0, file.stream.len())).filter(|(_, it)| !it.is_values()) {
            let label = object.label().to_lowercase();
            let mut letters = label.chars();
            if query.chars().filter(|it| *it != ' ').all(|wanted| letters.any(|it| it == wanted)) {
                found.push((!label.contains(&query), label, file, offset, object));
            }
        }
    }
    found.sort_by(|a, b| (a.0, &a.1, a.2.path(), a.3).cmp(&(b.0, &b.1, b.2.path(), b.3)));
    found
        .into_iter()
        .take(MOST_SYMBOLS)
        .map(|(.., file, offset, object)| (&**file, Symbol::of_object(object, offset)))
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::ide::testing::ask;

    const PROJECT: &str = "\
#- a/web.yaml
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  containers:
  - ports: [{name: http, containerPort: 80}]
    livenessProbe: {tcpSocket: {port: 'http'}}
    env: [{name: A, valueFrom: {configMapKeyRef: {name: shop, key: mode}}}]
    volumeMounts: [{name: data, subPath: mode}]
  volumes: [{name: data, configMap: {name: shop}}]
#- a/rest.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {mode: live}}
---
{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {app: web}, ports: [{targetPort: http}]}}
#- b/other.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {mode: test}}
";

    /// Puts the cursor at the end of the first `before`.
    fn at(before: &str) -> String {
        PROJECT.replacen(before, &format!("{before}$0"), 1)
    }

    fn definitions(before: &str) -> Vec<String> {
        ask(&at(before), |analysis, offset| {
            let show = |place: &crate::yaml::Place| {
                let stream = &analysis.workspace.file(&place.file).unwrap().stream;
                format!("{} {}", place.file.display(), &stream.text()[stream.span_of(place).unwrap().range()])
            };
            analysis.definitions(offset).iter().map(show).collect()
        })
    }

    #[test]
    fn the_nearest_definition_wins() {
        assert_eq!(definitions("key: mo"), ["/project/a/rest.yaml mode"]);
        assert_eq!(definitions("targetPort: ht"), ["/project/a/web.yaml http"]);
        assert_eq!(definitions("selector: {ap"), ["/project/a/web.yaml web"]);
    }
}
