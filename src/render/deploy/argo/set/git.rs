//! The `git` generator: one set of parameters for each folder, or those that files hold.

use std::path::Path;

use super::check_count;
use super::generators::Generators;
use super::template::{Parameters, flatten};
use crate::phrase::code;
use crate::render::deploy::argo::application::tracking;
use crate::render::deploy::argo::glob::{Pattern, Syntax, within};
use crate::render::deploy::argo::source::elsewhere;
use crate::render::deploy::argo::stop::{Stop, refuse, skip, unknown};
use crate::render::deploy::context::Tracking;
use crate::template::application_set::normalized;
use crate::yaml::{Draft, Extent, Kind};

/// An entry of `directories` or `files`.
struct Rule {
    path: Draft,
    pattern: Pattern,
    excludes: bool,
    is_for_files: bool,
}

impl Rule {
    fn new(entry: &Draft, is_for_files: bool) -> Result<Self, Stop> {
        let path = entry.get("path");
        if path.kind() == Kind::Unknown && !path.text().contains("{{") {
            return unknown(path.origin());
        }
        let pattern = match is_for_files {
            true => Pattern::new(path.text().trim_start_matches("./"), Syntax::Pathspec),
            false => Pattern::new(path.text(), Syntax::Folders),
        };
        Ok(Self { path, pattern, excludes: entry.get("exclude").is_true(), is_for_files })
    }

    /// To git, the name of a folder stands for all the files in it.
    fn matches(&self, path: &Path) -> bool {
        self.pattern.matches(path) || (self.is_for_files && path.starts_with(self.path.text().trim_start_matches("./")))
    }
}

impl Generators<'_> {
    pub(super) fn git(&mut self, options: &Draft) -> Result<Vec<Parameters>, Stop> {
        let (cx, tree) = (self.cx, options.freeze(Extent::Whole));
        let is_here = tracking(cx, tree.root(), tree.root().get("revision")) != Tracking::Elsewhere;
        if !is_here {
            return elsewhere(cx, tree.root());
        }
        let Some(root) = cx.root() else { return elsewhere(cx, tree.root()) };
        let is_for_files = options.get("directories").items().is_empty();
        let entries = options.get(if is_for_files { "files" } else { "directories" }).items();
        if entries.is_empty() {
            return refuse(options.origin(), "A git generator needs `directories` or `files`.");
        }
        let rules = entries.iter().map(|it| Rule::new(it, is_for_files)).collect::<Result<Vec<_>, _>>()?;
        let listing = cx.reader.everything_under(root);
        let mut all = Vec::new();
        for path in if is_for_files { &listing.files } else { &listing.folders } {
            let relative = path.strip_prefix(root).unwrap_or(path);
            let Some(rule) = rules.iter().find(|it| !it.excludes && it.matches(relative)) else { continue };
            let is_hidden = relative.iter().any(|it| it.as_encoded_bytes().starts_with(b"."));
            // Git has no empty folders.
            let is_empty = || within(&listing.files, path).is_empty();
            let is_left_out = !is_for_files && (is_hidden || path == root || is_empty());
            if is_left_out || rules.iter().any(|it| it.excludes && it.matches(relative)) {
                continue;
            }
            for map in if is_for_files { self.read(path, &rule.path)? } else { vec![rule.path.map()] } {
                let mut parameters = self.with_path(map, options.text_of("pathParamPrefix"), rule, relative);
                self.templates.add_values(&options.get("values"), &mut parameters)?;
                all.push(parameters);
            }
            check_count(all.len(), &rule.path)?;
        }
        Ok(all)
    }

    /// A file holds one map of parameters, or a list of them.
    fn read(&mut self, path: &Path, pattern: &Draft) -> Result<Vec<Draft>, Stop> {
        let name = code(&path.file_name().unwrap_or_default().to_string_lossy());
        let Some(file) = self.cx.reader.yaml_file(path).filter(|it| it.stream.refusal().is_none()) else {
            return skip(pattern.origin(), format!("The file {name} cannot be read, so no Application is known."));
        };
        self.plan.files.push(file.clone());
        let mut trees = file.stream.documents().iter().map(|it| &it.tree);
        let Some(tree) = trees.find(|it| it.root().is_set()) else { return Ok(vec![pattern.map()]) };
        let root = Draft::of(tree, tree.root());
        let maps = if root.kind() == Kind::Seq { root.items() } else { vec![root] };
        if !tree.errors().is_empty() || maps.iter().any(|it| it.kind() != Kind::Map) {
            let message =
                format!("This matches {name}, which is not a map or a list of maps, so no Application is made.");
            return refuse(pattern.origin(), message);
        }
        Ok(maps)
    }

    /// Adds the parameters that describe a path. They originate in the pattern that found it.
    fn with_path(&self, mut map: Draft, prefix: &str, rule: &Rule, path: &Path) -> Parameters {
        let at = &rule.path;
        let mut segments: Vec<String> = path.iter().map(|it| it.to_string_lossy().into_owned()).collect();
        let filename = if rule.is_for_files { segments.pop() } else { None };
        if segments.is_empty() {
            segments.push(".".to_owned());
        }
        let mut own = at.map();
        for (key, text) in [("basename", segments.last()), ("filename", filename.as_ref())] {
            if let Some(text) = text {
                own.set(key, at.string(text));
                own.set(&format!("{key}Normalized"), at.string(&normalized(text)));
            }
        }
        let (whole, segments) = (at.string(&segments.join("/")), segments.iter().map(|it| at.string(it)));
        if self.templates.is_go {
            own.set("path", whole);
            own.set("segments", at.seq(segments.collect()));
            let mut outer = at.map();
            outer.set("path", own.clone());
            if prefix.is_empty() {
                map.set("path", own)
            } else {
                map.set(prefix, outer)
            }
            return Parameters::new(map);
        }
        let (mut flat, key) = (at.map(), if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") });
        flatten(&map, "", &mut flat);
        flatten(&own, &key, &mut flat);
        flat.set(&key, whole);
        segments.enumerate().for_each(|(position, it)| flat.set(&format!("{key}[{position}]"), it));
        Parameters::new(flat)
    }
}
