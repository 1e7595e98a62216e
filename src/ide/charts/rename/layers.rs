//! Wherever values are given to a chart: maps in files and deployers, and paths such as `image.tag`.

use std::sync::Arc;

use regex::Regex;
use smol_str::SmolStr;

use super::{Chart, Renaming};
use crate::ide::charts::{documents_in_string, follow};
use crate::model::File;
use crate::phrase::code;
use crate::render::helm::{DEFAULTS_FILE, Values};
use crate::template::survey::ANY;
use crate::text::Span;
use crate::yaml::{Extent, Node, NodeId, Tree};

const QUOTES: [char; 2] = ['"', '\''];

/// One map of values.
pub struct Layer(Arc<Tree>, NodeId);

impl Layer {
    pub fn all_in(file: &File) -> impl Iterator<Item = Self> {
        file.stream.documents().iter().map(|it| Self(it.tree.clone(), NodeId::ROOT))
    }

    pub fn root(&self) -> Node<'_> {
        self.0.node(self.1)
    }
}

/// The nodes that `pattern` leads to.
pub fn nodes_at<'n>(root: Node<'n>, pattern: &[SmolStr]) -> Vec<Node<'n>> {
    let mut nodes = vec![root];
    for step in pattern {
        let below = |holder: Node<'n>| match step.as_str() {
            ANY => holder.entries().map(|it| it.1).chain(holder.items()).collect(),
            key => vec![holder.get(key)],
        };
        nodes = nodes.into_iter().flat_map(below).filter(|it| it.is_written()).collect();
    }
    nodes
}

/// If a path such as `hosts[0].name` leads through `pattern`, where it has the last step of that.
pub fn step_in_dotted(text: &str, pattern: &[SmolStr]) -> Option<usize> {
    let (mut steps, mut start) = (Vec::new(), 0);
    for piece in text.split(['.', '[']) {
        steps.push((start, if piece.ends_with(']') { ANY } else { piece }));
        start += piece.len() + 1;
    }
    let is_match = pattern.iter().zip(&steps).all(|(wanted, (_, step))| wanted == ANY || wanted == step);
    if !is_match {
        return None;
    }
    steps.get(pattern.len().checked_sub(1)?).map(|it| it.0)
}

impl Renaming<'_> {
    /// The maps that are laid over the defaults of `chart`, as they are written and as deployers put them together.
    pub(super) fn layers(&self, chart: &Chart) -> Vec<Layer> {
        let workspace = self.analysis.workspace;
        let mut layers = Vec::new();
        for file in workspace.files() {
            let is_defaults =
                file.path().ends_with(DEFAULTS_FILE) && file.path().parent().is_some_and(|it| workspace.is_chart(it));
            let has_a_name = |tree: &Tree| tree.source().contains(self.old) || tree.source().contains(self.new);
            if is_defaults || !file.stream.documents().iter().any(|it| has_a_name(&it.tree)) {
                continue;
            }
            for values in workspace.chart_values_in(file).into_iter().filter(|it| it.chart == chart.folder) {
                let Some(offset) = file.stream.offset_of(values.document) else { continue };
                let tree = &file.stream.document_at(offset).tree;
                let map = follow(tree.root(), &values.keys);
                if map.is_map() {
                    layers.push(Layer(tree.clone(), map.id()));
                }
                layers.extend(
                    documents_in_string(tree.root(), &values).into_iter().map(|it| Layer(it.tree, NodeId::ROOT)),
                );
            }
        }
        for (_, release) in workspace.reader().deployed_releases(&chart.folder, None) {
            for values in &release.values {
                match values {
                    Values::File(file) => layers.extend(Layer::all_in(file)),
                    Values::Map(draft) => layers.push(Layer(Arc::new(draft.freeze(Extent::Whole)), NodeId::ROOT)),
                    Values::Set(..) => {}
                }
            }
        }
        layers
    }

    /// Renames the last step of `pattern` in what deployers give as `--set` would.
    pub(super) fn rename_assignments(&mut self, chart: &Chart, pattern: &[SmolStr]) -> Result<(), String> {
        let reader = self.analysis.workspace.reader();
        for (unit, release) in reader.deployed_releases(&chart.folder, None) {
            for values in &release.values {
                if let Values::Set(text, _, None) = values
                    && text.split(',').any(|it| step_in_dotted(it.split('=').next().unwrap_or(it), pattern).is_some())
                {
                    return Err(format!(
                        "`set` in `podsight.toml` also gives {}. Remove it there first.",
                        code(self.old)
                    ));
                }
            }
            let Some(deployer) = reader.deployers_of(unit).pop() else { continue };
            for node in deployer.root().descendants() {
                let list = node.parent().and_then(Node::parent).map_or("", Node::name);
                let is_name =
                    node.name() == "name" && ["parameters", "fileParameters", "set", "setString"].contains(&list);
                if is_name || node.name() == "targetPath" {
                    self.rename_in_dotted(node, pattern)?;
                }
            }
        }
        Ok(())
    }

    /// For a scalar that is one path, or several with commas between them.
    pub(super) fn rename_in_dotted(&mut self, node: Node, pattern: &[SmolStr]) -> Result<(), String> {
        let mut start = 0;
        for path in node.text().split(',') {
            if let Some(at) = step_in_dotted(path.trim(), pattern) {
                self.rename_in_scalar(node, start + path.len() - path.trim_start().len() + at)?;
            }
            start += path.len() + 1;
        }
        Ok(())
    }

    /// Renames the keys that `pattern` leads to.
    pub(super) fn rename_keys(&mut self, root: Node, pattern: &[SmolStr]) -> Result<(), String> {
        for holder in nodes_at(root, &pattern[..pattern.len() - 1]) {
            if let Some((file, span)) = self.written(holder.get(self.new).key()) {
                return Err(format!("{} is already a key at {}.", code(self.new), self.name_of(&file, span.start)));
            }
            for value in holder.alternatives(self.old).chain(holder.overridden(self.old)).filter(|it| it.is_written()) {
                self.rename_in_scalar(value.key(), 0)?;
            }
        }
        Ok(())
    }

    /// Renames what starts at the offset `at` in the text of a key or a value, wherever that is written.
    pub(super) fn rename_in_scalar(&mut self, node: Node, at: usize) -> Result<(), String> {
        let mut is_renamed = false;
        for origin in node.origins() {
            let Some((file, span)) = self.written(origin) else { continue };
            let text = file.stream.text();
            let (written, pointer) = (&text[span.range()], format!("/{}/", self.old));
            let unquoted = written.trim_matches(QUOTES);
            // A JSON patch spells a key as a step of its `path`.
            let steps = format!("{unquoted}/");
            let found = match steps.find(&pointer) {
                _ if unquoted == node.text() => at,
                Some(step) if unquoted.starts_with('/') && steps.rfind(&pointer) == Some(step) => step + 1,
                _ => continue,
            };
            self.edit(&file, span.start + (written.len() - written.trim_start_matches(QUOTES).len() + found) as u32)?;
            is_renamed = true;
        }
        match self.written(node) {
            _ if is_renamed => Ok(()),
            Some((file, span)) => {
                Err(format!("The name at {} cannot be edited safely.", self.name_of(&file, span.start)))
            }
            None => Err(format!("{} is also given in a chart that is packed or pulled.", code(self.old))),
        }
    }

    /// Renames the first group of each match, in the strings below `holder` that `tpl` may run.
    pub(super) fn rename_in_strings(&mut self, holder: Node, pattern: &Regex) -> Result<(), String> {
        for node in holder.descendants().filter(|it| it.text().contains("{{")) {
            if let Some((file, span)) = self.written(node) {
                self.rename_in_text(&file, span, pattern)?;
            }
        }
        Ok(())
    }

    pub(super) fn rename_in_file(&mut self, file: &Arc<File>, pattern: &Regex) -> Result<(), String> {
        self.rename_in_text(file, Span::new(0, file.stream.len()), pattern)
    }

    fn rename_in_text(&mut self, file: &Arc<File>, span: Span, pattern: &Regex) -> Result<(), String> {
        for name in pattern.captures_iter(&file.stream.text()[span.range()]).filter_map(|it| it.get(1)) {
            self.edit(file, span.start + name.start() as u32)?;
        }
        Ok(())
    }

    fn written(&self, node: Node) -> Option<(Arc<File>, Span)> {
        let place = node.is_written().then(|| node.place())?;
        let file = self.analysis.workspace.reader().yaml_file(&place.file)?;
        let span = file.stream.span_of(&place)?;
        Some((file, span))
    }
}
