//! Findings for people to read.

use std::fmt::Write;

use super::excerpt::Excerpt;
use super::names::{Names, line_and_column};
use super::secrets::MaskedText;
use super::terminal::Palette;
use crate::diagnostics::Finding;
use crate::model::{File, Workspace};
use crate::text::visible;

pub fn findings(workspace: &Workspace, file: &File, findings: &[Finding], names: &Names, palette: Palette) -> String {
    let mut out = String::new();
    if findings.is_empty() {
        return out;
    }
    let source = MaskedText::of(workspace, file);
    let location = |file: &File, offset| {
        let (line, column) = line_and_column(&file.stream, offset);
        format!("{}:{line}:{column}", visible(&names.of(file.path())))
    };
    let (strong, faint) = (palette.strong(), palette.faint());
    for Finding { span, diagnostic } in findings {
        let colour = palette.severity(diagnostic.severity);
        let _ = writeln!(
            out,
            "{strong}{}{strong:#}: {colour}{}[{}]{colour:#}: {}",
            location(file, span.start),
            diagnostic.severity.name(),
            diagnostic.rule.id,
            visible(&diagnostic.message),
        );

        let number = format!("{:>4}", line_and_column(&file.stream, span.start).0);
        let margin = " ".repeat(number.len());
        // A file that was refused unread has no text.
        if !source.unmasked().is_empty() {
            let Excerpt { line, indent, width } = Excerpt::new(&source, *span);
            let _ = writeln!(out, "{faint}{number} |{faint:#} {}", line.trim_end());
            let _ = writeln!(out, "{faint}{margin} |{faint:#} {:indent$}{colour}{:^<width$}{colour:#}", "", "");
        }
        if let Some(template) = file.template_at(span.start) {
            let _ = writeln!(out, "{faint}{margin} ={faint:#} from the template {}", visible(template));
        }
        for (place, note) in &diagnostic.related {
            let Some(other) = workspace.file(&place.file) else { continue };
            let Some(span) = other.stream.span_of(place) else { continue };
            let _ = writeln!(out, "{faint}{margin} ={faint:#} see {}: {}", location(other, span.start), visible(note));
        }
        for fix in &diagnostic.fixes {
            let label = if fix.safe { "fix (--fix)" } else { "fix" };
            let _ = writeln!(out, "{faint}{margin} ={faint:#} {label}: {}", visible(&fix.title));
        }
        out.push('\n');
    }
    out
}
