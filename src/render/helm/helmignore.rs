//! `.helmignore`, which looks like `.gitignore` but matches by other rules.

use globset::{GlobBuilder, GlobMatcher};

#[derive(Default)]
pub struct Helmignore(Vec<Rule>);

struct Rule {
    pattern: Pattern,
    /// Whether it is held against the whole path, and not just the last name.
    is_anchored: bool,
    needs_folder: bool,
    is_negated: bool,
}

/// Nearly all patterns are of the first two kinds, which need no compiling.
enum Pattern {
    Exact(String),
    Suffix(String),
    Glob(GlobMatcher),
}

impl Helmignore {
    pub fn parse(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        Self(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(Rule::parse).collect())
    }

    /// `path` starts from the chart's folder.
    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        // A negated rule does not bring anything back. It leaves out all that it does not match.
        let ignores = |rule: &Rule| {
            let text = if rule.is_anchored { path } else { name };
            ((is_folder || !rule.needs_folder) && rule.pattern.matches(text)) != rule.is_negated
        };
        path.strip_prefix("templates/.").is_some_and(|rest| !rest.contains('/')) || self.0.iter().any(ignores)
    }
}

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        let text = line.strip_prefix('!').unwrap_or(line);
        let (needs_folder, text) = (text.ends_with('/'), text.trim_end_matches('/'));
        let (is_anchored, text) = (text.contains('/'), text.trim_start_matches('/'));
        let is_literal = |text: &str| !text.contains(['*', '?', '[', '\\']);
        let pattern = match text.strip_prefix('*') {
            _ if is_literal(text) => Pattern::Exact(text.to_owned()),
            Some(suffix) if is_literal(suffix) && !is_anchored => Pattern::Suffix(suffix.to_owned()),
            _ => Pattern::Glob(GlobBuilder::new(text).literal_separator(true).build().ok()?.compile_matcher()),
        };
        Some(Self { pattern, is_anchored, needs_folder, is_negated: line.starts_with('!') })
    }
}

impl Pattern {
    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(exact) => text == exact,
            Self::Suffix(suffix) => text.ends_with(suffix),
            Self::Glob(glob) => glob.is_match(text),
        }
    }
}
