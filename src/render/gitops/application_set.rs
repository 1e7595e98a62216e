//! The Applications that an ApplicationSet generates. Only list, git and matrix generators can be followed.

use std::path::Path;
use std::sync::Arc;

use globset::GlobBuilder;
use serde_json::{Map, Value, json};

use super::argo;
use super::source::{Context, Tracking};
use crate::kube::Object;
use crate::yaml::{Draft, Extent, Kind, Node, Stream};

/// A matrix multiplies, and no more than this many Applications are followed.
const MOST: usize = 2_000;

type Parameters = Map<String, Value>;

pub fn applications(cx: &Context) -> Vec<Arc<Object>> {
    let (deployer, spec) = (cx.deployer, cx.deployer.object.spec());
    // A patch of the template is a Go template that gives YAML, and may change anything.
    if spec.get("templatePatch").is_set() {
        return Vec::new();
    }
    let generator = Generator { cx, is_go: spec.get("goTemplate").bool() == Some(true) };
    let all = spec.get("generators").items().filter_map(|it| generator.generate(it, &Parameters::new())).flatten();
    let template = deployer.draft(spec.get("template"));
    let application = |parameters: Parameters| {
        let mut draft = template.clone();
        generator.fill(&mut draft, &parameters);
        draft.set("apiVersion", deployer.draft(deployer.object.root().get("apiVersion")));
        draft.set("kind", template.string("Application"));
        let namespace = deployer.object.root().at("metadata.namespace");
        if let Some(metadata) = draft.get_mut("metadata").filter(|_| namespace.is_set()) {
            metadata.set("namespace", deployer.draft(namespace));
        }
        let tree = Arc::new(draft.freeze(Extent::Whole));
        Arc::new(Object::new(&tree, tree.root()))
    };
    all.take(MOST).map(application).collect()
}

struct Generator<'a> {
    cx: &'a Context<'a>,
    is_go: bool,
}

impl Generator<'_> {
    /// `outer` are the parameters of a matrix's first generator, which its second may use.
    fn generate(&self, node: Node, outer: &Parameters) -> Option<Vec<Parameters>> {
        let mut draft = self.cx.deployer.draft(node);
        if !outer.is_empty() {
            self.fill(&mut draft, outer);
        }
        let tree = draft.freeze(Extent::Whole);
        let (name, options) = tree.root().entries().find(|(name, _)| *name != "selector")?;
        let mut all = match name {
            _ if options.get("template").is_set() => return None,
            "list" if !options.get("elementsYaml").is_set() => {
                options.get("elements").items().filter_map(|it| it.to_json().as_object().cloned()).collect()
            }
            "git" => self.git(options)?,
            "matrix" => {
                let parts = node.at("matrix.generators");
                let mut all = Vec::new();
                for first in self.generate(parts.item(0), outer)? {
                    let seconds = self.generate(parts.item(1), &first)?.into_iter();
                    all.extend(seconds.map(|second| second.into_iter().chain(first.clone()).collect::<Parameters>()));
                    if all.len() >= MOST {
                        break;
                    }
                }
                all
            }
            _ => return None,
        };
        if let Some(selector) = crate::kube::Selector::full(tree.root().get("selector")) {
            all.retain(|it| selector.matches_by(|key| look_up(it, key)?.as_str()));
        }
        Some(all)
    }

    fn git(&self, options: Node) -> Option<Vec<Parameters>> {
        let cx = self.cx;
        let root = cx.root().filter(|_| argo::tracking(cx, options, options.get("revision")) != Tracking::Elsewhere)?;
        let is_for_files = options.get("files").is_set();
        let entries = options.get(if is_for_files { "files" } else { "directories" });
        let mut patterns = Vec::new();
        for entry in entries.items() {
            // Git's own patterns, which files are found by, let a star match a slash.
            let glob = GlobBuilder::new(entry.get("path").str()?).literal_separator(!is_for_files).build().ok()?;
            patterns.push((glob.compile_matcher(), entry.get("exclude").bool() == Some(true)));
        }
        let listing = cx.layout.everything(cx.workspace, root);
        let candidates = if is_for_files { &listing.files } else { &listing.folders };
        let mut all = Vec::new();
        for path in candidates {
            let relative = path.strip_prefix(root).ok()?;
            let matches = |excludes| patterns.iter().any(|(glob, it)| *it == excludes && glob.is_match(relative));
            if !matches(false) || matches(true) || relative.iter().any(|it| it.as_encoded_bytes().starts_with(b".")) {
                continue;
            }
            let contents = if is_for_files { self.read(path)? } else { vec![Parameters::new()] };
            for mut parameters in contents {
                let own = self.path_parameters(relative, is_for_files);
                match options.get("pathParamPrefix").str() {
                    Some(prefix) => _ = parameters.insert(prefix.to_owned(), own.into()),
                    None => parameters.extend(own),
                }
                let mut values = options.get("values").to_json();
                for value in values.as_object_mut().into_iter().flat_map(Map::values_mut) {
                    *value = value.as_str().map(|it| self.filled(it, &parameters).unwrap_or(it.to_owned())).into();
                }
                parameters.extend(values.is_object().then(|| ("values".to_owned(), values)));
                all.push(parameters);
            }
        }
        Some(all)
    }

    /// A file gives one set of parameters, or a list of them.
    fn read(&self, path: &Arc<Path>) -> Option<Vec<Parameters>> {
        let bytes = self.cx.workspace.read(path)?;
        let stream = Stream::parse(path.clone(), &crate::vfs::text(&bytes).ok()?);
        let root = stream.documents().iter().map(|it| it.tree.root()).find(|it| it.is_set());
        Some(match root.map(Node::to_json) {
            Some(Value::Array(items)) => items.iter().filter_map(|it| it.as_object().cloned()).collect(),
            Some(Value::Object(only)) => vec![only],
            _ => vec![Parameters::new()],
        })
    }

    fn path_parameters(&self, relative: &Path, is_file: bool) -> Parameters {
        let mut segments: Vec<String> = relative.iter().map(|it| it.to_string_lossy().into_owned()).collect();
        let filename = if is_file { segments.pop() } else { None }.unwrap_or_default();
        let basename = segments.last().cloned().unwrap_or_default();
        let normalized =
            |name: &str| name.to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "-");
        let named = json!({
            "path": segments.join("/"),
            "basenameNormalized": normalized(&basename),
            "basename": basename,
            "filenameNormalized": normalized(&filename),
            "filename": filename,
            "segments": segments,
        });
        if self.is_go {
            return Parameters::from_iter([("path".to_owned(), named)]);
        }
        let flat = |(key, value): (&String, &Value)| {
            (if key == "path" { key.clone() } else { format!("path.{key}") }, value.clone())
        };
        let indexed = segments.iter().enumerate().map(|(at, it)| (format!("path[{at}]"), it.as_str().into()));
        named.as_object().into_iter().flatten().map(flat).chain(indexed).collect()
    }

    fn fill(&self, draft: &mut Draft, parameters: &Parameters) {
        draft.each_text_with('{', &mut |scalar| {
            *scalar = match self.filled(scalar.text(), parameters) {
                Some(text) => scalar.string(&text),
                None => scalar.scalar(Kind::Unknown, scalar.text()),
            }
        });
    }

    fn filled(&self, text: &str, parameters: &Parameters) -> Option<String> {
        if self.is_go {
            return crate::template::evaluate(text, &parameters.clone().into()).ok();
        }
        let (mut done, mut rest) = (String::new(), text);
        while let Some((before, (tag, after))) = rest.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?)))
        {
            done += before;
            match look_up(parameters, tag.trim()) {
                Some(Value::String(value)) => done += value,
                Some(other) => done += &other.to_string(),
                None => done += &format!("{{{{{tag}}}}}"),
            }
            rest = after;
        }
        Some(done + rest)
    }
}

/// The parameter with this dotted name, whether the dots are part of its key or lead into maps.
fn look_up<'a>(parameters: &'a Parameters, name: &str) -> Option<&'a Value> {
    let nested = |(at, _)| look_up(parameters.get(&name[..at])?.as_object()?, &name[at + 1..]);
    parameters.get(name).or_else(|| name.match_indices('.').find_map(nested))
}
