//! Completion in a suite of helm-unittest: its keys and assertions, and the chart's values under `set`.

use super::snippet::{Snippet, escape};
use super::{Completion, CompletionKind, Replaces};
use crate::ide::Analysis;
use crate::render::helm::{KeyPath, Outline};
use crate::template::survey::ANY;
use crate::unittest::{self, Holds};
use crate::yaml::{Caret, Style};

impl Analysis<'_> {
    pub(super) fn suite_completions(&self, caret: &Caret) -> Option<Vec<Completion>> {
        let node = caret.node();
        if caret.lacks_dash {
            return None;
        }
        if let Some(path) = unittest::path_in_set(node.value()) {
            return self.set_completions(path.into_iter().map(|it| it.unwrap_or(ANY).into()).collect(), caret);
        }
        let map = if node.is_key() { node.parent()? } else { return None };
        let indent = " ".repeat(caret.column + caret.steps().1);
        let offer = |name: &str| {
            let rest = match (unittest::holds(name), caret.context) {
                _ if caret.has_colon => String::new(),
                (Holds::Map, Style::Block) => format!(":\n{indent}"),
                (Holds::List, Style::Block) => format!(":\n{indent}- "),
                _ => ": ".to_owned(),
            };
            Completion {
                opens_values: rest.contains('\n'),
                replaces: if caret.has_colon { Replaces::StartOfChoice } else { Replaces::KeyWithoutColon },
                ..Completion::new(name, CompletionKind::Key, Snippet::new(caret.string(name) + &rest))
            }
        };
        Some(unittest::keys_of(map)?.into_iter().filter(|it| !map.get(it).is_written()).map(offer).collect())
    }

    /// `path` leads to the caret among the values.
    fn set_completions(&self, mut path: KeyPath, caret: &Caret) -> Option<Vec<Completion>> {
        let reader = self.workspace.reader();
        let outline = Outline::load(reader, &reader.charts_around(self.file.path()).next()?.path().parent()?.into())?;
        // A key right under `set` is a path itself, such as `image.tag`.
        let is_path = caret.node().is_key() && path.len() == 1 && caret.quotes == Style::Plain;
        let (true, Some((holder, _))) = (is_path, caret.typed.rsplit_once('.')) else {
            return self.chart_completions(&outline, path, caret);
        };
        path.splice(..0, holder.split('.').map(Into::into));
        let mut items = self.chart_completions(&outline, path, caret)?;
        for item in &mut items {
            item.label = format!("{holder}.{}", item.label);
            item.snippet.surround(&escape(&format!("{holder}.")), "");
        }
        Some(items)
    }
}
