//! `podsight rule`.

use std::fmt::Write;

use super::terminal::Output;
use super::{Fatal, Status};
use crate::describe::markdown;
use crate::diagnostics;
use crate::model::overrides::suggestion;

pub fn run(id: Option<&str>) -> Result<Status, Fatal> {
    Output::Stdout.write(&id.map_or_else(|| Ok(list()), explanation)?)?;
    Ok(Status::Clean)
}

fn explanation(id: &str) -> Result<String, String> {
    let rule = diagnostics::rule(id)
        .ok_or_else(|| format!("unknown rule `{id}`{}", suggestion(id, diagnostics::rules().map(|rule| rule.id))))?;
    Ok(format!("{}\n", markdown::plain(&rule.explanation()).trim_end()))
}

fn list() -> String {
    let palette = Output::Stdout.palette();
    let mut rules: Vec<_> = diagnostics::rules().collect();
    rules.sort_by_key(|rule| rule.id);
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    let mut out = String::new();
    for rule in rules {
        let (level, style) = if rule.enabled {
            (rule.severity.name(), palette.severity(rule.severity))
        } else {
            ("off", palette.faint())
        };
        let _ = writeln!(out, "{:width$}  {style}{level:7}{style:#}  {}", rule.id, rule.summary);
    }
    out
}
