//! The places that name a `define`.

use std::sync::Arc;

use regex::Regex;

use super::{Chart, Renaming};
use crate::model::File;
use crate::phrase::code;
use crate::template::lex::{Kind, lex};

impl Renaming<'_> {
    /// Gives the charts that have the definition.
    pub(super) fn definition<'c>(&mut self, charts: &'c [Chart]) -> Result<Vec<&'c Chart>, String> {
        if self.new.is_empty()
            || self.new.contains(|it: char| it.is_whitespace() || it.is_control() || "\"'`\\{}".contains(it))
        {
            return Err("The name of a template cannot be empty, or hold spaces, quotes or braces.".to_owned());
        }
        let old = self.old;
        let affected = self.charts_with_definition(charts);
        let templates = || affected.iter().flat_map(|it| &it.outline.templates).map(|it| &it.0);
        if !templates().any(|file| defined_at(file, self.old).is_some()) {
            return Err(format!("No template that is available is defined as {}.", code(self.old)));
        }
        for file in templates() {
            if let Some(offset) = defined_at(file, self.new) {
                return Err(format!("{} is already defined at {}.", code(self.new), self.name_of(file, offset)));
            }
        }

        // Comments show how to call it, and `tpl` may run a call in a value or in any other file.
        let pattern = format!(r#"\b(?:include|template|define|block)\s+\\?["`]({})\\?["`]"#, regex::escape(self.old));
        let call = Regex::new(&pattern).map_err(|_| "This name is too long.".to_owned())?;
        let reader = self.analysis.workspace.reader();
        let mut files: Vec<Arc<File>> = templates().cloned().collect();
        for chart in &affected {
            files.extend(chart.outline.parts().flat_map(|(_, folder)| reader.chart_files_with(folder, self.old)));
            for layer in self.layers(chart) {
                self.rename_in_strings(layer.root(), &call)?;
            }
        }
        for file in &files {
            self.rename_in_file(file, &call)?;
        }
        // A name may be handed to a helper that includes it. One with no dot is as likely to be any other word.
        for file in templates().filter(|it| old.contains('.') && it.template().source.contains(old)) {
            let source = &file.template().source;
            for token in lex(source).1.into_iter().filter(|it| it.kind == Kind::Str) {
                if source[token.span.start as usize + 1..token.span.end as usize - 1] == *self.old {
                    self.edit(file, token.span.start + 1)?;
                }
            }
        }
        Ok(affected)
    }

    /// Those that have this file, and those that share a template which has the name with any of them.
    fn charts_with_definition<'c>(&self, charts: &'c [Chart]) -> Vec<&'c Chart> {
        let (mut paths, mut found) = (vec![self.analysis.file.path()], Vec::<&Chart>::new());
        let quoted = format!("\"{}\"", self.old);
        while let Some(path) = paths.pop() {
            for chart in charts.iter().filter(|it| it.outline.number_of(path).is_some()) {
                if found.iter().all(|known| known.folder != chart.folder) {
                    found.push(chart);
                    let files = chart.outline.templates.iter().map(|it| &it.0);
                    paths.extend(files.filter(|it| it.template().source.contains(&quoted)).map(|it| it.path()));
                }
            }
        }
        found
    }
}

fn defined_at(file: &File, name: &str) -> Option<u32> {
    file.template().definitions.iter().find(|it| it.name.text == name).map(|it| it.name.span.start)
}
