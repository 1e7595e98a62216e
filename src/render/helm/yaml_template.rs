//! A file outside any chart that is a template of YAML, as helmfile's `.gotmpl` files are.

use std::ops::Range;
use std::sync::Arc;

use super::trace::Sources;
use super::values::{Layer, Trees};
use super::{faults, manifests};
use crate::model::{File, Problem};
use crate::template::helmfile::Found;
use crate::template::{self, Dialect, Engine, MissingKey, Template};
use crate::yaml::{Draft, Tree};

pub struct YamlTemplate<'a> {
    pub file: &'a Arc<File>,
    /// The lines of the file that are run.
    pub part: Range<usize>,
    /// The files whose definitions it may include.
    pub helpers: &'a [Arc<File>],
    pub dialect: &'static Dialect,
    pub look_at: &'a (dyn Fn(&str) -> Found + Sync),
}

impl YamlTemplate<'_> {
    /// The documents that it prints, whose nodes lead back to its text and to `data`. A key that is missing is an error.
    pub fn render(&self, data: &Arc<Tree>, problems: &mut Vec<Problem>) -> Vec<Draft> {
        let text = self.file.stream.text();
        // Blank lines in place of the earlier parts keep every offset as it is in the file.
        let own = "\n".repeat(self.part.start) + &text[self.part.clone()];
        let files: Vec<Arc<File>> = std::iter::once(self.file).chain(self.helpers).cloned().collect();
        let texts = std::iter::once(own).chain(self.helpers.iter().map(|it| it.stream.text()));
        let parsed: Vec<Template> = texts.map(|it| Template::parse_as(&it, Some(self.dialect))).collect();
        template::with_deep_stack(|| {
            let mut trees = Trees::default();
            let dot = self.dialect.data(trees.number(data, Layer::Defaults), data.root());
            let mut engine = Engine::new(parsed.iter().map(|it| ("", it)));
            (engine.missing_key, engine.prints_no_value) = (MissingKey::Error, true);
            (engine.dialect, engine.look_at) = (Some(self.dialect), self.look_at);
            let output = engine.render(0, &dot).unwrap_or_default();
            let sources = Sources { templates: &files, trees: &trees, routes: &engine.routes };
            problems.extend((0..).zip(&parsed).flat_map(|(number, it)| faults::in_template(sources, number, it)));
            problems.extend(engine.faults.iter().map(|it| faults::of_fault(sources, it)));
            let documents = manifests::read_with(sources, 0, &output, false, problems, |_, _, _| {});
            documents.iter().map(|tree| Draft::thawed(tree, tree.root())).collect()
        })
    }
}
