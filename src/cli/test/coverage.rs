//! What the tests run of each template: as text, as JSON and as lcov.

use std::fmt::Write;

use serde::Serialize;

use crate::cli::excerpt::Excerpt;
use crate::cli::load::Loaded;
use crate::cli::names::line_and_column;
use crate::model::File;
use crate::secrets::{Secrets, SourceText};
use crate::text::visible;
use crate::unittest::Coverage;

#[derive(Serialize)]
pub struct Template {
    file: String,
    branches: Vec<Branch>,
    #[serde(skip)]
    definitions: Vec<(String, u32, usize)>,
    #[serde(skip)]
    lines: Vec<(u32, usize)>,
}

#[derive(Serialize)]
struct Branch {
    line: u32,
    /// The line that opens it.
    text: String,
    /// How many tests run it.
    tests: usize,
}

impl Template {
    pub fn new(loaded: &Loaded, file: &File, coverage: &Coverage, secrets: &Secrets) -> Self {
        let (own, source) = (coverage.of(file), SourceText::of(file));
        let line = |offset: u32| line_and_column(&file.stream, offset).0;
        let mut branches = Vec::new();
        for (head, tests) in own.branches {
            let text = Excerpt::new(&source, head, secrets).line.trim().to_owned();
            branches.push(Branch { line: line(head.start), text, tests });
        }
        let definitions =
            own.definitions.into_iter().map(|(name, span, tests)| (name.to_owned(), line(span.start), tests));
        Self { file: loaded.names.of(file.path()), branches, definitions: definitions.collect(), lines: own.lines }
    }
}

pub fn text(templates: &[Template]) -> String {
    let mut out = String::new();
    if templates.is_empty() {
        return out;
    }
    for template in templates {
        let file = visible(&template.file);
        if !template.lines.is_empty() && template.lines.iter().all(|(_, tests)| *tests == 0) {
            let _ = writeln!(out, "{file}: no test runs any of it");
            continue;
        }
        for branch in template.branches.iter().filter(|it| it.tests == 0) {
            let _ = writeln!(out, "{file}:{}: no test runs {}", branch.line, branch.text);
        }
    }
    let branches = || templates.iter().flat_map(|it| &it.branches);
    let (run, all) = (branches().filter(|it| it.tests > 0).count(), branches().count());
    let percent = (run * 100).checked_div(all).unwrap_or(100);
    out + &format!("The tests run {run} of {} ({percent}%).\n", crate::phrase::count(all, "branch"))
}

pub fn lcov(templates: &[Template]) -> String {
    let mut out = String::new();
    for Template { file, branches, definitions, lines } in templates {
        let _ = writeln!(out, "SF:{}", visible(file));
        for (name, line, tests) in definitions {
            let _ = writeln!(out, "FN:{line},{0}\nFNDA:{tests},{0}", visible(name));
        }
        let _ = writeln!(out, "FNF:{}\nFNH:{}", definitions.len(), definitions.iter().filter(|it| it.2 > 0).count());
        for (number, Branch { line, tests, .. }) in branches.iter().enumerate() {
            let _ = writeln!(out, "BRDA:{line},0,{number},{tests}");
        }
        let _ = writeln!(out, "BRF:{}\nBRH:{}", branches.len(), branches.iter().filter(|it| it.tests > 0).count());
        for (line, tests) in lines {
            let _ = writeln!(out, "DA:{line},{tests}");
        }
        let _ = writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.len(), lines.iter().filter(|it| it.1 > 0).count());
    }
    out
}
