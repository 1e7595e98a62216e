//! A template as a language: its tokens, blocks, folds, outline and signatures. Nothing is rendered for these, and they
//! work on text that is half typed.

mod blocks;
mod folds;
mod outline;
mod signature;
#[cfg(test)]
mod tests;
mod tokens;

pub use signature::Signature;
pub use tokens::TokenKind;

use super::Analysis;
use crate::render::helm::template_owners;
use crate::render::helmfile;
use crate::template::helmfile::HELMFILE;
use crate::template::{Dialect, Template};

pub(super) const KEYWORDS: [&str; 10] =
    ["if", "else", "end", "with", "range", "define", "template", "block", "break", "continue"];

impl Analysis<'_> {
    /// Whether the file is a Go template: one of a chart, or one of helmfile's.
    pub fn is_template(&self) -> bool {
        self.is_helm_template() || self.dialect().is_some()
    }

    /// An editor asks for colours and folds at once, before the chart around the file may have been read.
    fn is_helm_template(&self) -> bool {
        let path = self.file.path();
        self.workspace.is_chart_template(path)
            || (self.workspace.is_pending(path) && template_owners(path).next().is_some())
    }

    /// `None` for Helm's, and for a file that is no template.
    pub(super) fn dialect(&self) -> Option<&'static Dialect> {
        let name = self.file.path().file_name().unwrap_or_default().to_string_lossy();
        let is_helper = name.starts_with('_') && name.ends_with(".tpl");
        (!self.is_helm_template() && (is_helper || helmfile::is_text_template(self.file))).then_some(&HELMFILE)
    }

    fn parsed_template(&self) -> Option<Template> {
        self.is_template().then(|| Template::parse_as(&self.file.stream.text(), self.dialect()))
    }
}
