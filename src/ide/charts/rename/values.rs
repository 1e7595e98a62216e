//! The places in charts that name a value: templates, defaults, conditions, schemas and test suites.

use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::layers::{Layer, nodes_at, step_in_dotted};
use super::{Chart, Renaming};
use crate::model::File;
use crate::phrase::code;
use crate::render::helm::{CHART_FILE, DEFAULTS_FILE, KeyPath, Usage};
use crate::template::survey::ANY;
use crate::yaml::{self, Kind, Node};

/// The keywords of a JSON Schema under which further schemas describe the same value.
const COMBINATORS: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

fn overlaps(a: &[SmolStr], b: &[SmolStr]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b || a == ANY || b == ANY)
}

/// Each path that templates read.
pub(super) fn all_paths(usage: &Usage) -> Vec<(KeyPath, &Usage)> {
    let (mut pending, mut all) = (vec![(KeyPath::new(), usage)], Vec::new());
    while let Some((path, usage)) = pending.pop() {
        pending.extend(usage.below.iter().map(|(key, it)| ([&path[..], std::slice::from_ref(key)].concat(), it)));
        all.push((path, usage));
    }
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

fn dotted(path: &[SmolStr]) -> String {
    code(&if path.is_empty() { ".Values".to_owned() } else { path.join(".") })
}

impl Renaming<'_> {
    /// Renames the last key of `path` among the values of the chart in `folder`. Gives the charts that have that value.
    pub(super) fn value<'c>(
        &mut self,
        charts: &'c [Chart],
        folder: &Path,
        path: &[SmolStr],
    ) -> Result<Vec<&'c Chart>, String> {
        let is_plain = self.new.starts_with(|it: char| it.is_alphabetic() || it == '_')
            && self.new.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
        if !is_plain || yaml::resolve(self.new) != Kind::Str || self.new == "global" {
            return Err(format!("{} cannot be the name of a value. Use a word such as `pullPolicy`.", code(self.new)));
        }
        let foreign = || format!("{} is a value of a chart that is not in the workspace.", dotted(path));
        let start = charts.iter().find(|it| *it.folder == *folder).ok_or_else(foreign)?;
        if start.outline.parts().any(|(prefix, _)| prefix == path) || self.old == "global" {
            return Err(format!("Helm itself gives {} its meaning.", dotted(path)));
        }
        let holders = start.outline.parts().filter(|(prefix, _)| path.starts_with(prefix));
        let (prefix, owner) = holders.max_by_key(|it| it.0.len()).ok_or_else(foreign)?;
        if !self.analysis.workspace.is_chart(owner) {
            return Err(foreign());
        }
        let reader = self.analysis.workspace.reader();
        let own = self.with_computed_keys(&start.outline.usage(reader), path)[prefix.len()..].to_vec();

        // A global value belongs to every chart of a release.
        let is_global = own[0] == "global";
        let is_owner = |it: &Path| it == owner || (is_global && start.outline.parts().any(|(_, part)| part == it));
        // A refusal names the value as its own chart does.
        let mut charts = Vec::from_iter(charts);
        charts.sort_by_key(|it| *it.folder != *owner);
        let (mut affected, mut all_patterns) = (Vec::new(), Vec::new());
        for &chart in &charts {
            let has_value = chart.outline.parts().any(|(_, part)| is_owner(part));
            let mut patterns = Vec::new();
            for (prefix, _) in chart.outline.parts().filter(|(_, part)| has_value && (is_global || is_owner(part))) {
                let pattern = patterns.push_mut([&prefix[..], &own].concat());
                self.rename_reads(chart, pattern)?;
                self.rename_given(chart, pattern, prefix.len())?;
            }
            affected.extend(has_value.then_some(chart));
            all_patterns.push(patterns);
        }
        for (chart, patterns) in charts.iter().zip(&all_patterns) {
            self.refuse_shared_names(chart, patterns)?;
            self.refuse_unseen_reads(chart, patterns)?;
        }
        Ok(affected)
    }

    /// `path`, with [`ANY`] for each key that a template computes. `workers.a.port` becomes `workers.*.port` if a loop
    /// reads the port of each worker.
    fn with_computed_keys(&self, usage: &Usage, path: &[SmolStr]) -> KeyPath {
        let mut pattern = path.to_vec();
        for (read, _) in all_paths(usage).into_iter().filter(|it| overlaps(&it.0, path) && it.0.last() == path.last()) {
            for (step, _) in pattern.iter_mut().zip(read).filter(|(_, key)| key == ANY) {
                *step = ANY.into();
            }
        }
        pattern
    }

    fn rename_reads(&mut self, chart: &Chart, pattern: &[SmolStr]) -> Result<(), String> {
        let usage = chart.outline.usage(self.analysis.workspace.reader());
        let holder = &pattern[..pattern.len() - 1];
        for (path, found) in all_paths(&usage) {
            let is_top = chart.outline.parts().any(|(prefix, _)| *prefix == path);
            if found.is_consumed && !is_top && holder.get(..path.len()).is_some_and(|it| overlaps(it, &path)) {
                return Err(format!("{} is used as a whole, so the names of its keys matter.", dotted(&path)));
            }
            let Some((key, _)) = path.split_last().filter(|(_, outer)| overlaps(outer, holder)) else { continue };
            if key == ANY {
                return Err(format!("A template loops over the keys of {}, or computes one.", dotted(holder)));
            }
            if key != self.old && key != self.new {
                continue;
            }
            for site in &found.sites {
                let file = &chart.outline.templates[site.template as usize].0;
                let (text, place) = (&file.template().source[site.span.range()], self.name_of(file, site.span.start));
                if key == self.new {
                    return Err(format!("{} is already read at {place}.", dotted(&path)));
                } else if text.trim_matches(['"', '`']) != self.old {
                    return Err(format!("The name at {place} is not written out, so it cannot be edited."));
                } else if text == self.old && self.new.contains('-') {
                    return Err(format!("A name after a dot, as at {place}, cannot hold `-`."));
                }
                self.edit(file, site.span.start + u32::from(text != self.old))?;
            }
        }
        Ok(())
    }

    /// A helper may read the same key of several values, and an alias may copy a key to another place.
    fn refuse_shared_names(&self, chart: &Chart, patterns: &[KeyPath]) -> Result<(), String> {
        let workspace = self.analysis.workspace;
        let edited: FxHashSet<(&Path, u32)> = self.edits.iter().map(|(path, edit)| (&**path, edit.span.end)).collect();
        let paths: FxHashSet<&Path> = edited.iter().map(|it| it.0).collect();
        let recipe = workspace.file(&chart.folder.join(CHART_FILE)).and_then(|it| it.recipe());
        // By itself, a library would seem to read values of its own.
        let is_library = recipe.is_some_and(|it| !it.stands_alone());
        if patterns.is_empty()
            && (is_library || !chart.outline.templates.iter().any(|it| paths.contains(&**it.0.path())))
        {
            return Ok(());
        }
        let is_edited = |file: &File, end: u32| {
            [end, end.saturating_sub(1)].iter().any(|it| edited.contains(&(&**file.path(), *it)))
        };
        let defaults = workspace.file(&chart.folder.join(DEFAULTS_FILE));
        for (path, found) in all_paths(&chart.outline.usage(workspace.reader())) {
            if path.last().is_none_or(|it| it != self.old) || patterns.iter().any(|it| overlaps(it, &path)) {
                continue;
            }
            let mut places = Vec::from_iter(
                found.sites.iter().map(|it| (&chart.outline.templates[it.template as usize].0, it.span)),
            );
            if let Some((file, key)) = defaults.zip(chart.outline.declaration(&path)) {
                places.extend(file.stream.span_of(&key.place()).map(|span| (file, span)));
            }
            if let Some((file, span)) = places.into_iter().find(|(file, span)| is_edited(file, span.end)) {
                let name = code(&chart.folder.file_name().unwrap_or_default().to_string_lossy());
                return Err(format!(
                    "The name at {} also stands for {} of {name}.",
                    self.name_of(file, span.start),
                    dotted(&path)
                ));
            }
        }
        Ok(())
    }

    /// `depth` is the number of keys in `pattern` that lead to the values of the chart that owns it.
    fn rename_given(&mut self, chart: &Chart, pattern: &[SmolStr], depth: usize) -> Result<(), String> {
        let reader = self.analysis.workspace.reader();
        let mut layers: Vec<(Layer, usize)> = self.layers(chart).into_iter().map(|it| (it, 0)).collect();
        for (prefix, folder) in chart.outline.parts().filter(|(prefix, _)| pattern[..depth].starts_with(prefix)) {
            let own = &pattern[prefix.len()..];
            let defaults = reader.yaml_file(&folder.join(DEFAULTS_FILE));
            layers.extend(defaults.iter().flat_map(|it| Layer::all_in(it)).map(|it| (it, prefix.len())));
            for file in reader.chart_files_with(folder, self.old) {
                self.rename_in_file(&file, &spelling(own)?)?;
                self.rename_in_chart_file(&file, own)?;
            }
        }
        for (layer, start) in &layers {
            self.rename_keys(layer.root(), &pattern[*start..])?;
            for holder in nodes_at(layer.root(), &pattern[*start..depth]) {
                self.rename_in_strings(holder, &spelling(&pattern[depth..])?)?;
            }
        }
        self.rename_assignments(chart, pattern)
    }

    fn rename_in_chart_file(&mut self, file: &Arc<File>, pattern: &[SmolStr]) -> Result<(), String> {
        let name = file.path().file_name().unwrap_or_default().to_string_lossy();
        for root in file.stream.documents().iter().map(|it| it.tree.root()) {
            if name == CHART_FILE || name == "requirements.yaml" {
                self.rename_in_dependencies(root, pattern)?;
            } else if name == "values.schema.json" {
                self.rename_in_schema(root, pattern)?;
            } else if root.get("tests").is_seq() && name.ends_with("_test.yaml") {
                self.rename_in_suite(file, root, pattern)?;
            }
        }
        Ok(())
    }

    fn rename_in_dependencies(&mut self, root: Node, pattern: &[SmolStr]) -> Result<(), String> {
        for dependency in root.get("dependencies").items() {
            self.rename_in_dotted(dependency.get("condition"), pattern)?;
            let alias = if dependency.get("alias").is_set() { dependency.get("alias") } else { dependency.get("name") };
            for import in dependency.get("import-values").items() {
                self.rename_in_dotted(import.get("parent"), pattern)?;
                if pattern[0] == alias.text() {
                    self.rename_in_dotted(import.get("child"), &pattern[1..])?;
                }
            }
        }
        Ok(())
    }

    fn rename_in_schema(&mut self, root: Node, pattern: &[SmolStr]) -> Result<(), String> {
        let (mut pending, mut seen) = (vec![(root, 0)], FxHashSet::default());
        while let Some((schema, depth)) = pending.pop() {
            if !schema.is_map() || !seen.insert((schema.id(), depth)) {
                continue;
            }
            if let Some(pointer) = schema.get("$ref").text().strip_prefix("#/") {
                pending.push((pointer.split('/').fold(root, Node::get), depth));
            }
            for inner in COMBINATORS.map(|it| schema.get(it)) {
                pending.extend(inner.items().chain([inner]).map(|it| (it, depth)));
            }
            let properties = schema.get("properties");
            if depth + 1 < pattern.len() {
                let mut below = nodes_at(properties, &pattern[depth..=depth]);
                if pattern[depth] == ANY {
                    below.extend([schema.get("items"), schema.get("additionalProperties")]);
                }
                pending.extend(below.into_iter().map(|it| (it, depth + 1)));
                continue;
            }
            self.rename_keys(properties, &pattern[depth..])?;
            if let Some(name) = schema.get("required").items().find(|it| it.text() == self.old) {
                self.rename_in_scalar(name, 0)?;
            }
        }
        Ok(())
    }

    /// A suite of helm-unittest gives values with `set` and `values`, for all its tests or for one.
    fn rename_in_suite(&mut self, file: &File, root: Node, pattern: &[SmolStr]) -> Result<(), String> {
        let reader = self.analysis.workspace.reader();
        for test in root.get("tests").items().chain([root]) {
            for (path, value) in test.get("set").entries() {
                self.rename_in_dotted(value.key(), pattern)?;
                let length = path.split(['.', '[']).count();
                if length < pattern.len() && step_in_dotted(path, &pattern[..length]).is_some() {
                    self.rename_keys(value, &pattern[length..])?;
                }
            }
            let folder = file.path().parent().unwrap_or(file.path());
            for values in test
                .get("values")
                .items()
                .filter_map(|it| reader.yaml_file(&crate::vfs::Disk::absolute(folder, Path::new(it.text()))))
            {
                for layer in Layer::all_in(&values) {
                    self.rename_keys(layer.root(), pattern)?;
                }
            }
        }
        Ok(())
    }
}

/// Finds a path as an action spells it, with its last key as the first group. No survey looks into a string, a comment
/// or a file that `tpl` runs.
fn spelling(path: &[SmolStr]) -> Result<Regex, String> {
    let (key, outer) = path.split_last().ok_or("This is not a key.")?;
    let outer: String = outer.iter().map(|it| regex::escape(it) + r"\.").collect();
    Regex::new(&format!(r"\.Values\.{outer}({})\b", regex::escape(key)))
        .map_err(|_| "This name is too long.".to_owned())
}
