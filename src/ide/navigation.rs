//! Go to definition, find references, rename, and workspace symbols.

use std::path::Path;
use std::sync::Arc;

use super::{Analysis, Symbol, View};
use crate::kube::{self, Reference};
use crate::model::{File, Workspace};
use crate::phrase::code;
use crate::text::{Edit, Span};
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Node, Place};

const MOST_SYMBOLS: usize = 500;

pub type Edits = Vec<(Arc<Path>, Edit)>;

/// A name as it is declared, and what renaming it must keep to.
struct Declaration {
    place: Place,
    name: String,
    is_key: bool,
}

impl Declaration {
    fn of(node: Node) -> Self {
        Self { place: node.place(), name: node.origin().text().to_owned(), is_key: node.is_key() }
    }
}

impl<'a> View<'a> {
    fn is_at(&self, node: Node, offset: u32) -> bool {
        self.span(node).is_some_and(|span| span.touches(offset))
    }

    pub(super) fn reference_at(&self, offset: u32) -> Option<Reference<'a>> {
        kube::references(self.scope.object, &self.pods).into_iter().find(|it| self.is_at(it.node, offset))
    }

    /// The names that this object offers to others.
    fn declarations(&self) -> Vec<Node<'a>> {
        let (root, spec) = (self.scope.object.root(), self.scope.object.spec());
        let names = |list: Node<'a>| list.items().map(|item| item.get("name"));
        let mut all = vec![root.at("metadata.name")];
        match self.scope.object.built_in_kind() {
            "ConfigMap" | "Secret" => {
                all.extend(
                    ["data", "binaryData", "stringData"]
                        .into_iter()
                        .flat_map(|key| root.get(key).entries())
                        .map(|(_, it)| it.key()),
                );
            }
            "Service" => all.extend(names(spec.get("ports"))),
            _ => all.extend(spec.get("volumeClaimTemplates").items().map(|claim| claim.at("metadata.name"))),
        }
        all.extend(self.pods.iter().flat_map(|pod| names(pod.spec.get("volumes"))));
        all.extend(self.containers().flat_map(|(_, it)| names(it.node.get("ports")).chain([it.node.get("name")])));
        all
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
        let mut places = Vec::from_iter(self.anchor(offset).or_else(|| self.chart_value_definition(offset)));
        places.extend(self.patched_at(offset));
        self.each_view_in_every_unit(Span::at(offset), |view| {
            places.extend(view.reference_at(offset).iter().flat_map(|it| view.scope.targets(it)).map(Node::place));
            places.extend(view.selected_at(offset));
        });
        self.in_order(places)
    }

    pub fn references(&self, offset: u32, with_declaration: bool) -> Vec<Place> {
        let mut places = Vec::new();
        self.each_view_in_every_unit(Span::at(offset), |view| {
            places.extend(view.selected_at(offset));
            places.extend(view.selecting_at(offset));
        });
        if let Some((_, declarations)) = self.declarations_at(offset) {
            self.each_use(declarations, |node, is_declaration| {
                places.extend((with_declaration || !is_declaration).then(|| node.place()))
            });
        }
        self.in_order(places)
    }

    /// The name at `offset`, if it can be renamed.
    pub fn renamable(&self, offset: u32) -> Option<(Span, String)> {
        let (span, declarations) = self.declarations_at(offset)?;
        Some((span, declarations.first()?.name.clone()))
    }

    /// The edits that rename the declaration and all its uses, or why that cannot be done.
    pub fn rename(&self, offset: u32, new: &str) -> Result<Edits, String> {
        let (_, declarations) =
            self.declarations_at(offset).ok_or("Nothing that is declared in the workspace has this name.")?;
        let is_key = declarations.iter().all(|it| it.is_key);
        let is_allowed = |it: char| {
            it.is_ascii_lowercase()
                || it.is_ascii_digit()
                || "-.:".contains(it)
                || (is_key && (it.is_ascii_uppercase() || it == '_'))
        };
        if new.is_empty() || new.len() > 253 || !new.chars().all(is_allowed) {
            let letters =
                if is_key { "letters, digits, `-`, `_` and `.`" } else { "lower-case letters, digits, `-` and `.`" };
            return Err(format!("{} is not a valid name: use {letters}.", code(new)));
        }
        let (mut changes, mut is_taken) = (Vec::new(), false);
        self.each_use(declarations, |node, is_declaration| {
            is_taken |= is_declaration && node.text() != new && has_sibling_named(node, new);
            // A built name may have a prefix, but a generator's key is only a part of what is written.
            let rename = |written: Node| {
                node.text().contains(written.text()).then(|| edit::replace(written, Literal::str(new)))?
            };
            changes.extend(node.origins().map(rename));
        });
        if is_taken {
            return Err(format!("{} is already taken.", code(new)));
        }
        let changes = changes.into_iter().collect::<Option<Vec<_>>>();
        let mut files = changes.iter().flatten().filter_map(|change| self.workspace.file(&change.place.file));
        if let Some(file) = files.find(|file| file.is_encrypted()) {
            let name = file.path().file_name().unwrap_or_default().to_string_lossy();
            return Err(format!(
                "{} has this name too, and would not decrypt after an edit made without sops.",
                code(&name)
            ));
        }
        changes
            .and_then(|changes| self.edits(&changes))
            .ok_or_else(|| "One of its uses cannot be edited safely.".to_owned())
    }

    /// The span under the cursor, and the declarations that it is or names.
    fn declarations_at(&self, offset: u32) -> Option<(Span, Vec<Declaration>)> {
        let mut found = None;
        self.each_view_in_every_unit(Span::at(offset), |view| {
            let (node, declared) = match view.reference_at(offset) {
                Some(reference) => (reference.node, view.scope.targets(&reference)),
                None => match view.declarations().into_iter().find(|it| it.is_set() && view.is_at(*it, offset)) {
                    Some(node) => (node, vec![node]),
                    None => return,
                },
            };
            if !declared.is_empty() && found.is_none() {
                found = view.span(node).map(|span| (span, declared.into_iter().map(Declaration::of).collect()));
            }
        });
        found
    }

    /// Visits the declarations and each reference to them. A reference that names several draws them all in.
    fn each_use(&self, mut declarations: Vec<Declaration>, mut visit: impl FnMut(Node, bool)) {
        let Some(name) = declarations.first().map(|it| it.name.clone()) else { return };
        let mentions = |file: &&Arc<File>| file.stream.documents().iter().any(|it| it.tree.source().contains(&name));
        let files: Vec<_> = self.workspace.files().filter(mentions).collect();
        let each_view = |visit: &mut dyn FnMut(&View)| {
            files.iter().for_each(|file| {
                Analysis { file, ..*self }.each_view_in_every_unit(Span::new(0, file.stream.len()), &mut *visit)
            });
        };
        let uses = |view: &View, declarations: &[Declaration], visit: &mut dyn FnMut(Node, &[Node])| {
            for reference in
                kube::references(view.scope.object, &view.pods).iter().filter(|it| it.node.origin().text() == name)
            {
                let targets = view.scope.targets(reference);
                if targets.iter().any(|target| declarations.iter().any(|it| it.place == target.place())) {
                    visit(reference.node, &targets);
                }
            }
        };
        let mut more = Vec::new();
        each_view(&mut |view| {
            uses(view, &declarations, &mut |_, targets| {
                more.extend(targets.iter().copied().skip(usize::from(targets.len() == 1)).map(Declaration::of))
            })
        });
        declarations.append(&mut more);
        each_view(&mut |view| {
            uses(view, &declarations, &mut |node, _| visit(node, false));
            let own = view.declarations().into_iter().filter(|node| node.is_set());
            own.filter(|node| declarations.iter().any(|it| it.place == node.place()))
                .for_each(|node| visit(node, true));
        });
    }

    fn in_order(&self, mut places: Vec<Place>) -> Vec<Place> {
        places.sort_by_cached_key(|it| {
            (it.file.clone(), self.workspace.file(&it.file).and_then(|file| file.stream.span_of(it)))
        });
        places.dedup();
        places
    }
}

fn has_sibling_named(node: Node, name: &str) -> bool {
    let list = node.ancestors().nth(1).filter(|_| !node.is_key());
    node.parent().is_some_and(|map| node.is_key() && map.get(name).is_written())
        || list.is_some_and(|list| list.items().any(|item| item.get("name").text() == name))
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
    use crate::text;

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

    fn renamed(before: &str, name: &str) -> Result<String, String> {
        ask(&at(before), |analysis, offset| {
            let edits = analysis.rename(offset, name)?;
            let after = ["a/web.yaml", "a/rest.yaml", "b/other.yaml"].map(|name| {
                let file = analysis.workspace.file(&std::path::Path::new("/project").join(name)).unwrap();
                let own: Vec<_> =
                    edits.iter().filter(|(path, _)| path == file.path()).map(|(_, it)| it.clone()).collect();
                format!("#- {name}\n{}", text::apply(&file.stream.text(), &own))
            });
            Ok(after.concat())
        })
    }

    #[test]
    fn the_nearest_definition_wins() {
        assert_eq!(definitions("key: mo"), ["/project/a/rest.yaml mode"]);
        assert_eq!(definitions("targetPort: ht"), ["/project/a/web.yaml http"]);
        assert_eq!(definitions("selector: {ap"), ["/project/a/web.yaml web"]);
    }

    #[test]
    fn rename_changes_every_use_and_nothing_else() {
        assert_eq!(renamed("Ref: {name: sh", "store").unwrap(), PROJECT.replacen("shop", "store", 3));
        assert_eq!(renamed("data: {mo", "MODE").unwrap(), PROJECT.replacen("mode", "MODE", 3));
        assert_eq!(renamed("ports: [{name: ht", "web").unwrap(), PROJECT.replace("http", "web"));
        assert_eq!(renamed("Mounts: [{name: da", "files").unwrap(), PROJECT.replace("name: data", "name: files"));
        assert!(renamed("Ref: {name: sh", "No Good").unwrap_err().contains("not a valid name"));
    }
}
