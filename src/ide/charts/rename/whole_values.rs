//! Many charts copy or merge all of `.Values`, and a survey may lose track of the copy. A rename is safe there too, as
//! long as each word in the templates that has the old name is accounted for.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::values::all_paths;
use super::{Chart, Renaming};
use crate::ide::charts::navigation::calls;
use crate::phrase::code;
use crate::render::helm::KeyPath;
use crate::template::lex::{Kind, lex};

static PRINTS_ALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"to(Yaml|\w*Json|Toml)\s+\$?\.Values[\s)}]|\.Values\s*\|\s*to(Yaml|\w*Json|Toml)").expect("it is valid")
});

impl Renaming<'_> {
    /// `patterns` are the paths of the renamed value among those of `chart`.
    pub(super) fn refuse_unseen_reads(&self, chart: &Chart, patterns: &[KeyPath]) -> Result<(), String> {
        if patterns.is_empty() {
            return Ok(());
        }
        let outline = &chart.outline;
        let usage = outline.usage(self.analysis.workspace.reader());
        let is_whole = |top: &KeyPath| usage.all_at(top).iter().any(|it| it.is_consumed);
        if !outline.parts().any(|(top, _)| is_whole(top) && patterns.iter().any(|it| it.starts_with(top))) {
            return Ok(());
        }
        let files = || outline.templates.iter().map(|it| &it.0);
        let defined: FxHashSet<_> = files().flat_map(|it| &it.template().definitions).map(|it| &it.name.text).collect();
        // Where each name ends that the survey has followed, or that is renamed.
        let mut known: FxHashSet<_> = self.edits.iter().map(|(path, edit)| (path, edit.span.end)).collect();
        for site in all_paths(&usage).iter().flat_map(|(_, found)| &found.sites) {
            known.insert((outline.templates[site.template as usize].0.path(), site.span.end));
        }
        for file in files() {
            let source = &file.template().source;
            if let Some(name) =
                calls(file.template()).into_iter().find(|it| !defined.contains(&it.text) && !it.text.contains('/'))
            {
                let place = self.name_of(file, name.span.start);
                return Err(format!(
                    "{place} calls {}, which is not available and may read any value.",
                    code(&name.text)
                ));
            }
            if let Some(found) = PRINTS_ALL.find(source) {
                return Err(format!(
                    "{} prints all values, with their names.",
                    self.name_of(file, found.start() as u32)
                ));
            }
            for token in lex(source).1.into_iter().filter(|it| matches!(it.kind, Kind::Field | Kind::Str)) {
                let is_known =
                    [token.span.end, token.span.end - 1].iter().any(|end| known.contains(&(file.path(), *end)));
                if source[token.span.range()].trim_matches(['.', '"', '`']) == self.old && !is_known {
                    let place = self.name_of(file, token.span.start);
                    return Err(format!(
                        "The chart copies all its values, so {} at {place} may be this one.",
                        code(self.old)
                    ));
                }
            }
        }
        Ok(())
    }
}
