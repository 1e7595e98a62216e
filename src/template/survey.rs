//! Which data templates may read, found by following every branch without running any.
//!
//! It errs towards more: what is handed to a function that it cannot see through counts as read in full.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Site;
use super::syntax::*;
use crate::text::Span;

/// Stands in a path for any key or item.
pub const ANY: &str = "*";
const MAX_STEPS: usize = 1_000_000;
const MAX_DEPTH: usize = 200;
const MOST_ALTERNATIVES: usize = 16;
/// A definition that calls itself for each level of a map would otherwise go on for ever.
const LONGEST_PATH: usize = 12;

/// Keys that lead from a root, whose number the caller gives.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct DataPath {
    pub root: u32,
    pub steps: Vec<SmolStr>,
}

/// One thing that an expression may be.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Case {
    Path(Rc<DataPath>),
    Constant(SmolStr),
    /// A map or a list that a template made, by its keys or positions.
    Made(Rc<Vec<(SmolStr, Meaning)>>),
}

/// All that an expression may be. It is empty where that holds none of the caller's data.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Meaning(Vec<Case>);

/// The dot and the variables at some place.
#[derive(Clone, Default)]
pub struct Bindings {
    pub dot: Meaning,
    pub variables: Vec<(SmolStr, Meaning)>,
}

#[derive(Default)]
pub struct Survey {
    /// Each path once, with the names and strings that take its last step.
    pub reads: Vec<(Rc<DataPath>, FxHashSet<Site>)>,
    /// What is used together with all that it holds.
    pub consumed: FxHashSet<DataPath>,
    /// Whether it gave up at a limit, so that more may be read.
    pub is_cut_short: bool,
    /// What is bound at the place that was asked about.
    pub bindings: Option<Bindings>,
}

struct Surveyor<'a> {
    templates: &'a [(&'a Template, u32, bool)],
    named: FxHashMap<&'a str, (u32, &'a Definition)>,
    visited: FxHashSet<(&'a str, Meaning)>,
    /// Each path is made once, so that it is known by its address. These are by their roots.
    roots: FxHashMap<u32, Rc<DataPath>>,
    /// The others, by the address of their holder and their last step, as positions in [`Survey::reads`].
    paths: FxHashMap<(*const DataPath, SmolStr), usize>,
    cursor: Option<Site>,
    template: u32,
    scope: Bindings,
    steps: usize,
    depth: usize,
    found: Survey,
}

impl DataPath {
    fn below(&self, key: &str) -> Rc<Self> {
        Rc::new(Self { root: self.root, steps: self.steps.iter().cloned().chain([key.into()]).collect() })
    }
}

impl Meaning {
    fn of(term: Case) -> Self {
        Self(vec![term])
    }

    fn constant(&self) -> Option<&SmolStr> {
        if let [Case::Constant(text)] = &self.0[..] { Some(text) } else { None }
    }

    pub fn paths(&self) -> impl Iterator<Item = &DataPath> {
        self.0.iter().filter_map(|it| if let Case::Path(path) = it { Some(&**path) } else { None })
    }

    /// The keys of the maps that a template made.
    pub fn made_keys(&self) -> impl Iterator<Item = &str> {
        let made = self.0.iter().filter_map(|it| if let Case::Made(entries) = it { Some(entries) } else { None });
        made.flat_map(|it| it.iter().map(|(key, _)| key.as_str())).filter(|it| it.starts_with(char::is_alphabetic))
    }

    pub fn get(&self, key: &str) -> Self {
        self.get_with(key, |path| path.below(key))
    }

    /// `below` gives the path of `key` in the map at a path.
    fn get_with(&self, key: &str, mut below: impl FnMut(&Rc<DataPath>) -> Rc<DataPath>) -> Self {
        let mut found = Vec::new();
        for term in &self.0 {
            match term {
                Case::Path(path) => found.push(Case::Path(below(path))),
                Case::Made(entries) => {
                    let fitting = entries.iter().filter(|it| it.0 == key || key == ANY || it.0 == ANY);
                    found.extend(fitting.flat_map(|it| it.1.0.iter().cloned()));
                }
                Case::Constant(_) => {}
            }
        }
        Self(found)
    }

    /// How many terms it has, those inside what was made included, counted no further than `most`.
    fn size(&self, most: usize) -> usize {
        let mut size = self.0.len();
        for term in &self.0 {
            let Case::Made(entries) = term else { continue };
            for (_, inner) in entries.iter() {
                if size > most {
                    return size;
                }
                size += 1 + inner.size(most - size);
            }
        }
        size
    }
}

/// Takes each template with the number of its root, and whether it runs or only holds definitions. Of two definitions
/// with one name, the later counts.
pub fn survey(templates: &[(&Template, u32, bool)], cursor: Option<Site>) -> Survey {
    let definitions = (0..).zip(templates).flat_map(|(number, it)| it.0.definitions.iter().map(move |it| (number, it)));
    let named = definitions.clone().map(|it| (it.1.name.text.as_str(), it)).collect();
    let (visited, roots, paths, scope, found) = Default::default();
    let mut surveyor =
        Surveyor { templates, named, visited, roots, paths, cursor, template: 0, scope, steps: 0, depth: 0, found };
    for (number, (template, root, _)) in (0..).zip(templates).filter(|(_, it)| it.2) {
        let dot = surveyor.root(*root);
        surveyor.run(number, &template.body, (0..template.source.len()).into(), dot);
    }
    // A name that is put together while rendering may call any of the others.
    let called: FxHashSet<&str> = surveyor.visited.iter().map(|it| it.0).collect();
    for (number, definition) in definitions {
        let is_shadowed = surveyor.named[definition.name.text.as_str()].0 != number;
        if is_shadowed || !called.contains(definition.name.text.as_str()) {
            let dot = surveyor.root(templates[number as usize].1);
            surveyor.run(number, &definition.body, definition.extent, dot);
        }
    }
    surveyor.found
}

impl<'a> Surveyor<'a> {
    fn root(&mut self, root: u32) -> Meaning {
        Meaning::of(Case::Path(
            self.roots.entry(root).or_insert_with(|| Rc::new(DataPath { root, steps: Vec::new() })).clone(),
        ))
    }

    fn run(&mut self, template: u32, body: &'a [Node], extent: Span, dot: Meaning) {
        let scope = Bindings { variables: vec![("$".into(), dot.clone())], dot };
        let outer = (std::mem::replace(&mut self.template, template), std::mem::replace(&mut self.scope, scope));
        self.body(body, extent);
        (self.template, self.scope) = outer;
    }

    fn body(&mut self, body: &'a [Node], extent: Span) {
        self.steps += body.len();
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            self.found.is_cut_short = true;
            return;
        }
        self.depth += 1;
        let cursor = self.cursor.filter(|it| it.template == self.template && extent.touches(it.span.start));
        let note = |surveyor: &mut Self, passed: u32| {
            if cursor.is_some_and(|it| passed <= it.span.start) {
                surveyor.found.bindings = Some(surveyor.scope.clone());
            }
        };
        note(self, 0);
        for node in body {
            match node {
                Node::Action(action) => {
                    let value = self.pipeline(&action.pipeline);
                    if action.pipeline.variables.is_empty() {
                        self.consume(&value);
                    }
                    self.bind(&action.pipeline, value);
                    note(self, action.span.end);
                }
                Node::Call(name, action) => {
                    let argument = self.pipeline(&action.pipeline);
                    self.call(Some(&name.text), argument);
                }
                Node::Control(control) => self.control(control),
                Node::Text(_) | Node::Break | Node::Continue => {}
            }
        }
        self.depth -= 1;
    }

    fn control(&mut self, control: &'a Control) {
        let (count, dot) = (self.scope.variables.len(), self.scope.dot.clone());
        for branch in &control.branches {
            let (pipeline, mut value) = (&branch.head.pipeline, self.pipeline(&branch.head.pipeline));
            if branch.keyword == Keyword::Range {
                value = self.step(&value, ANY, Span::at(branch.head.span.start));
            }
            self.bind(pipeline, value.clone());
            if matches!(branch.keyword, Keyword::Range | Keyword::With) {
                self.scope.dot = value;
            }
            self.body(&branch.body, branch.extent);
            self.scope.dot = dot.clone();
        }
        self.scope.variables.truncate(count);
    }

    fn bind(&mut self, pipeline: &Pipeline, value: Meaning) {
        for (name, value) in pipeline.variables.iter().rev().zip([value, Meaning::default()]) {
            match self.scope.variables.iter().rposition(|it| pipeline.assigns && it.0 == name.text) {
                Some(at) => {
                    // A constant that may have been replaced is none.
                    let old = self.scope.variables[at].1.clone();
                    self.scope.variables[at].1 = self.either([old, value, Meaning::of(Case::Constant(ANY.into()))]);
                }
                None => self.scope.variables.push((name.text.clone(), value)),
            }
        }
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline) -> Meaning {
        let mut piped = None;
        for command in &pipeline.commands {
            self.steps += 1;
            let mut arguments: Vec<_> = command.operands[1..].iter().map(|it| (self.operand(it), it.span)).collect();
            arguments.extend(piped.map(|it| (it, Span::at(command.span().start))));
            piped = Some(match command.function() {
                Some(name) => self.function(name, arguments),
                None => {
                    arguments.iter().for_each(|it| self.consume(&it.0));
                    self.operand(&command.operands[0])
                }
            });
        }
        piped.unwrap_or_default()
    }

    fn operand(&mut self, operand: &'a Operand) -> Meaning {
        let start = match &operand.term {
            Term::Dot => self.scope.dot.clone(),
            Term::Variable(name) => {
                self.scope.variables.iter().rfind(|it| it.0 == *name).map(|it| it.1.clone()).unwrap_or_default()
            }
            Term::Group(inner) => {
                let value = self.pipeline(inner);
                self.bind(inner, value.clone());
                value
            }
            Term::Str(text) => Meaning::of(Case::Constant(text.clone())),
            Term::Int(number) => Meaning::of(Case::Constant(number.to_string().into())),
            _ => Meaning::default(),
        };
        let source = &self.templates[self.template as usize].0.source;
        operand.fields(source).fold(start, |holder, field| match field.text {
            "AsMap" => holder,
            "YAML" | "Table" | "PathValue" => (self.consume(&holder), Meaning::default()).1,
            key => self.step(&holder, key, field.span),
        })
    }

    fn step(&mut self, holder: &Meaning, key: &str, span: Span) -> Meaning {
        let (site, reads) = (Site { template: self.template, span }, &mut self.found.reads);
        let found = holder.get_with(key, |path| {
            let position = *self.paths.entry((Rc::as_ptr(path), key.into())).or_insert_with(|| {
                reads.push((path.below(key), FxHashSet::default()));
                reads.len() - 1
            });
            reads[position].1.insert(site);
            reads[position].0.clone()
        });
        self.steps += found.0.len();
        if found.0.len() > MOST_ALTERNATIVES || found.paths().any(|it| it.steps.len() > LONGEST_PATH) {
            self.consume(&found);
            return Meaning::default();
        }
        found
    }

    /// Steps by keys that are expressions.
    fn look_up(&mut self, holder: Meaning, keys: &[(Meaning, Span)]) -> Meaning {
        keys.iter().fold(holder, |holder, (key, span)| {
            let key = key.constant().map_or(ANY, SmolStr::as_str);
            let is_position = key.bytes().all(|it| it.is_ascii_digit()) && holder.paths().next().is_some();
            self.step(&holder, if is_position { ANY } else { key }, *span)
        })
    }

    fn either(&mut self, meanings: impl IntoIterator<Item = Meaning>) -> Meaning {
        let mut all = Vec::new();
        for term in
            meanings.into_iter().flat_map(|it| if it.0.is_empty() { vec![Case::Constant(ANY.into())] } else { it.0 })
        {
            if !all.contains(&term) {
                all.push(term);
            }
        }
        self.bounded(Meaning(all))
    }

    fn bounded(&mut self, meaning: Meaning) -> Meaning {
        const LARGEST: usize = 300;
        let size = meaning.size(LARGEST);
        self.steps += size / 8;
        if meaning.0.len() <= MOST_ALTERNATIVES && size <= LARGEST {
            return meaning;
        }
        self.consume(&meaning);
        Meaning::default()
    }

    fn function(&mut self, name: &str, arguments: Vec<(Meaning, Span)>) -> Meaning {
        let meanings = || arguments.iter().map(|it| it.0.clone());
        match (name, &arguments[..]) {
            ("include", [name, argument]) => self.call(name.0.constant().filter(|it| *it != ANY), argument.0.clone()),
            ("tpl", [text, dot]) => (self.consume(&text.0), self.hand_over(&dot.0)).0,
            ("index" | "get", [holder, keys @ ..]) => return self.look_up(holder.0.clone(), keys),
            ("hasKey", [holder, key]) => _ = self.look_up(holder.0.clone(), std::slice::from_ref(key)),
            ("dig", [keys @ .., fallback, holder]) => {
                let found = self.look_up(holder.0.clone(), keys);
                return self.either([found, fallback.0.clone()]);
            }
            ("first" | "last", [list]) => return self.step(&list.0, ANY, Span::at(list.1.end)),
            ("default" | "coalesce" | "and" | "or" | "concat", _) => return self.either(meanings()),
            ("ternary", [yes, no, _]) => return self.either([yes.0.clone(), no.0.clone()]),
            ("required", [_, value]) | ("deepCopy", [value]) | ("omit" | "pick", [value, ..]) => {
                return value.0.clone();
            }
            ("not" | "empty" | "kindIs" | "typeIs" | "kindOf" | "typeOf", _) => {}
            ("list" | "tuple", _) => {
                let items = meanings().enumerate().map(|(at, it)| (at.to_string().into(), it));
                return self.bounded(Meaning::of(Case::Made(Rc::new(items.collect()))));
            }
            ("dict", _) => {
                let pairs = arguments.as_chunks().0.iter();
                let entries =
                    pairs.map(|[key, value]| (key.0.constant().cloned().unwrap_or(ANY.into()), value.0.clone()));
                return self.bounded(Meaning::of(Case::Made(Rc::new(entries.collect()))));
            }
            // These change a map that other names may hold too.
            ("merge" | "mergeOverwrite" | "set" | "unset", _) => {
                meanings().for_each(|it| self.hand_over(&it));
                return self.either(meanings());
            }
            _ => meanings().for_each(|it| self.consume(&it)),
        }
        Meaning::default()
    }

    fn call(&mut self, name: Option<&SmolStr>, argument: Meaning) {
        match name.map(|it| self.named.get_key_value(it.as_str())) {
            Some(Some((&name, &(template, definition)))) => {
                if self.visited.insert((name, argument.clone())) {
                    self.run(template, &definition.body, definition.extent, argument);
                }
            }
            // A definition that is not available may read anything.
            Some(None) if name.is_some_and(|it| !it.contains("/templates/")) => self.consume(&argument),
            _ => self.hand_over(&argument),
        }
    }

    /// As [`Self::consume`], but for a root: whatever gets one reads it by paths that are written somewhere.
    fn hand_over(&mut self, meaning: &Meaning) {
        self.each_path(meaning, |path| !path.steps.is_empty());
    }

    fn consume(&mut self, meaning: &Meaning) {
        self.each_path(meaning, |_| true);
    }

    fn each_path(&mut self, meaning: &Meaning, is_consumed: fn(&DataPath) -> bool) {
        for path in meaning.paths() {
            if is_consumed(path) && !self.found.consumed.contains(path) {
                self.found.consumed.insert(path.clone());
            }
        }
        for term in &meaning.0 {
            if let Case::Made(entries) = term {
                entries.iter().for_each(|it| self.each_path(&it.1, is_consumed));
            }
        }
    }
}
