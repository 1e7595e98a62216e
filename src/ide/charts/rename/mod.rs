//! Rename of a chart's value or of a `define`. It is complete or is refused.
//!
//! A survey of the templates finds the uses in every branch, also in those that no release runs. Then all that is
//! affected is rendered again, and must come out the same.

mod definitions;
mod layers;
#[cfg(test)]
mod tests;
mod values;
mod whole_values;

use std::path::Path;
use std::sync::Arc;

use smol_str::SmolStr;

use super::navigation::name_at;
use crate::compare::proof::Proof;
use crate::ide::{Analysis, Edits};
use crate::model::File;
use crate::model::cache::Cache;
use crate::phrase::{code, shorten};
use crate::render::helm::{CHART_FILE, KeyPath, Outline};
use crate::template::survey::ANY;
use crate::text::{Edit, Encoding, Span};
use crate::vfs;

/// What the cursor is on.
pub struct Subject {
    /// Of its name, without quotes.
    pub span: Span,
    pub name: SmolStr,
    /// For a value, the chart that takes it and its path there.
    value: Option<(Arc<Path>, KeyPath)>,
}

/// One of the workspace's charts, with its subcharts.
struct Chart {
    folder: Arc<Path>,
    outline: Outline,
}

/// One rename under way.
struct Renaming<'a> {
    analysis: Analysis<'a>,
    old: &'a str,
    new: &'a str,
    edits: Edits,
    /// The edited files that the workspace does not hold.
    unloaded: Vec<Arc<File>>,
}

impl Analysis<'_> {
    pub(in crate::ide) fn renamable_in_chart(&self, offset: u32) -> Option<Subject> {
        let subject = |span: Span, name: SmolStr, value| {
            let start = span.start + self.file.stream.text()[span.range()].find(name.as_str())? as u32;
            Some(Subject { span: Span::new(start, start + name.len() as u32), name, value })
        };
        if let Some((outline, number)) = self.template_outline() {
            if let Some(name) = name_at(self.file.template(), offset) {
                return subject(name.span, name.text, None);
            }
            let mut read = Outline::read_at(&outline.usage(self.workspace.reader()), number, offset).into_iter();
            if let Some((path, span)) = read.find(|(path, _)| path.last().is_some_and(|it| it != ANY)) {
                return subject(span, path.last()?.clone(), Some((self.chart_at(offset)?, path)));
            }
        }
        let document = self.document_at(offset);
        let key = document.tree.node_at(offset - document.offset).filter(|it| it.is_key())?;
        let (_, entry) = self.values_outline(offset, key).filter(|it| !it.1.steps.is_empty())?;
        // A key that its chart only passes on is named by the chart that gets it.
        let (destination, depth) = self.destination_of(&entry);
        let passed = destination.passed_to.into_iter().last().and_then(|(chart, mut path)| {
            path.truncate(path.len().saturating_sub(depth));
            let is_read_here = Outline::load(self.workspace.reader(), &entry.chart).is_some_and(|outline| {
                outline.usage(self.workspace.reader()).all_at(&entry.path()).iter().any(|it| !it.sites.is_empty())
            });
            (!is_read_here && path.last()? == key.text()).then_some((chart, path))
        });
        let value = passed.unwrap_or_else(|| (entry.chart.clone(), entry.path()));
        subject(key.span().shifted(document.offset), key.text().into(), Some(value))
    }

    /// The edits that give `subject` a new name, or why that cannot be done.
    pub(in crate::ide) fn rename_in_chart(&self, subject: &Subject, new: &str) -> Result<Edits, String> {
        if subject.name == new {
            return Ok(Edits::new());
        }
        let mut renaming =
            Renaming { analysis: *self, old: &subject.name, new, edits: Vec::new(), unloaded: Vec::new() };
        let charts = self.all_charts();
        let affected = match &subject.value {
            Some((chart, path)) => renaming.value(&charts, chart, path)?,
            None => renaming.definition(&charts)?,
        };
        for (file, _) in affected.iter().flat_map(|it| &it.outline.templates) {
            if let Some(error) = file.template().errors.first() {
                let place = renaming.name_of(file, error.span.start);
                return Err(format!("{place} has a syntax error, so not every use can be found."));
            }
        }

        let Renaming { mut edits, unloaded, .. } = renaming;
        edits.sort_by_key(|(path, edit)| (path.clone(), edit.span));
        edits.dedup();
        let mut before = self.workspace.clone();
        unloaded.into_iter().for_each(|file| before.insert(file));
        let folders: Vec<_> = affected.iter().map(|it| it.folder.clone()).collect();
        match self.rendered_change(&Proof::new(&before, &edits), &folders) {
            Some(change) => Err(format!("More than the name would change: {change}.")),
            None => Ok(edits),
        }
    }

    /// Any of them may depend on the one that is edited, through others too.
    fn all_charts(&self) -> Vec<Chart> {
        let recipes = self.workspace.files().map(|it| it.path()).filter(|it| it.ends_with(CHART_FILE));
        let mut folders: Vec<Arc<Path>> = recipes.filter_map(|it| Some(it.parent()?.into())).collect();
        folders.sort();
        let load =
            |folder: Arc<Path>| Some(Chart { outline: Outline::load(self.workspace.reader(), &folder)?, folder });
        folders.into_iter().filter(|it| Cache::around(it).is_none()).filter_map(load).collect()
    }
}

impl Renaming<'_> {
    /// Gives the new name to the old one that starts at `offset`.
    fn edit(&mut self, file: &Arc<File>, offset: u32) -> Result<(), String> {
        let (workspace, path) = (self.analysis.workspace, file.path());
        if Cache::around(path).is_some() || workspace.reader().yaml_file(path).is_none() {
            let place = self.name_of(file, offset);
            return Err(format!("{} is also used at {place}, in a chart that is packed or pulled.", code(self.old)));
        }
        if file.is_encrypted() {
            let place = self.name_of(file, offset);
            return Err(format!("{place} has this name too, and would not decrypt after an edit made without sops."));
        }
        if workspace.file(path).is_none() && self.unloaded.iter().all(|it| it.path() != path) {
            self.unloaded.push(file.clone());
        }
        self.edits.push((path.clone(), Edit::new(Span::new(offset, offset + self.old.len() as u32), self.new)));
        Ok(())
    }

    /// Such as `templates/web.yaml:7`, as seen from the file with the cursor.
    fn name_of(&self, file: &File, offset: u32) -> String {
        let here = self.analysis.file.path();
        let path = vfs::relative(here.parent().unwrap_or(here), file.path());
        format!("{}:{}", shorten(&path, 200), file.stream.position(offset, Encoding::Utf8).line + 1)
    }
}
