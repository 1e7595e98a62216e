//! Runs templates. An action that fails is noted and has an unknown value, so that the rest still renders.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::control::stands_alone;
use super::dialect::Dialect;
use super::fault::{Budget, Limit, MAX_CALLS, MAX_NESTING, MAX_STEPS, MAX_TEXT_BYTES};
use super::functions::Patterns;
use super::functions::helmfile::Found;
use super::syntax::*;
use super::{
    Data, Doubt, Fault, FaultKind, Map, Mark, Mend, MissingKey, Origin, Recorder, Site, Source, Value, Writer, format,
};
use crate::text::Span;

/// What Go prints for a null. Helm removes it from the output, but not from what `include` gives.
pub const NO_VALUE: &str = "<no value>";
const MAX_FAULTS: usize = 200;
/// Only what is used of it is ever backed by memory.
const STACK_BYTES: usize = 256 << 20;
const MOST_WATCHED: usize = 50;

pub struct Engine<'a> {
    pub(super) templates: Vec<&'a Template>,
    /// Each with the place of its name.
    pub(super) named: FxHashMap<&'a str, (Site, &'a [Node])>,
    /// The strings that `tpl` has run.
    pub(super) parsed: FxHashMap<SmolStr, Rc<Template>>,
    /// Those that it is running and that have definitions, outermost first.
    pub(super) running: Vec<(Rc<Template>, Value)>,
    pub routes: Routes,
    pub(super) patterns: Patterns,
    pub(super) budget: Budget,
    /// What a template gets after another has used up the budget.
    allowance: usize,
    pub(super) callers: Vec<Site>,
    nesting: usize,
    /// The command in hand.
    pub(super) site: Site,
    /// The maps that were given a collection, and so may hold themselves.
    pub(super) altered: Vec<Rc<Map>>,
    /// The last key that was looked up and found empty, and the source of what was found.
    pub(super) last_empty: Option<(Key, Source)>,
    /// The serial of the first map that the present template made.
    first_own_map: u64,
    /// What the last template did to maps that the others see too, such as those of the values.
    pub shared_changes: Vec<MapChange>,
    /// Whether something failed in it, or would have if the values were all there is.
    pub has_met_trouble: bool,
    seen_faults: FxHashSet<Site>,
    pub faults: Vec<Fault>,
    /// Whether the values are all there is. If not, `required` and `fail` give unknown values.
    pub has_whole_values: bool,
    pub missing_key: MissingKey,
    /// Whether [`NO_VALUE`] stays in the output, as it does outside Helm.
    pub prints_no_value: bool,
    /// Whether a definition that is not available may exist all the same.
    pub lacks_templates: bool,
    /// Whether a template has asked for one of those that are lacking.
    pub has_missed_template: bool,
    /// What `required` or `fail` seem to have asked the user for.
    pub demanded: Demands,
    /// What is unknown where it is empty, since the user is to give it.
    pub assumed: Demands,
    /// The heads of the branches that were taken, and the names of the definitions that were run. An empty span at
    /// its start stands for a template itself.
    pub taken: FxHashSet<Site>,
    /// The heads of the branches of which it is not known whether they are taken.
    pub undecided: FxHashSet<Site>,
    /// Each `lookup` that ran: the number of the template that was being rendered, and the name that was sought.
    pub lookups: FxHashSet<(u32, SmolStr)>,
    pub watch: Option<Watch>,
    pub recorder: Option<Recorder>,
    /// The heads of the `if` branches that are taken, or left out, whatever their conditions say.
    pub forced: FxHashMap<Site, bool>,
    /// The data, for a dialect whose templates get it from a function.
    pub data: Value,
    /// That of the strings that `tpl` runs. `None` for Helm's.
    pub dialect: Option<&'static Dialect>,
    /// For a dialect whose templates can read files.
    pub look_at: &'a dyn Fn(&str) -> Found,
    /// What `lookup` finds for an API version, a kind, a namespace and a name.
    pub look_up: &'a dyn Fn([&str; 4]) -> Option<Value>,
    /// Is called now and then, and may unwind.
    pub pulse: &'a dyn Fn(),
}

/// A key of the values, with the source of its map.
type Key = (Source, SmolStr);

/// Empty values that a chart asks its user for.
#[derive(Default)]
pub struct Demands {
    pub keys: FxHashSet<Key>,
    /// Their sources, by which they are known in a loop or in another map.
    pub(super) values: FxHashSet<Source>,
}

/// The ways that texts took. Each step is an action, and the number of the step before it.
#[derive(Default)]
pub struct Routes(Vec<(Site, u32)>);

impl Routes {
    /// The actions that passed a text on, from the last to the first.
    pub fn of(&self, mut via: u32) -> impl Iterator<Item = Site> {
        std::iter::from_fn(move || {
            if via == 0 {
                return None;
            }
            let (site, before) = *self.0.get(via as usize)?;
            via = before;
            Some(site)
        })
    }
}

/// Does `work` on a thread whose stack has room for the deepest nesting that the limits allow.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    const NAME: &str = "templates";
    if std::thread::current().name() == Some(NAME) {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name(NAME.into()).stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// An entry that a template has set or, without a value, taken out.
pub struct MapChange {
    /// The serial of the map.
    pub map: u64,
    pub key: SmolStr,
    pub value: Option<Value>,
}

/// Collects the values that one action has.
pub struct Watch {
    pub site: Site,
    pub values: Vec<Value>,
}

/// One run of a template or a definition.
pub(super) struct Frame<'t> {
    pub source: &'t str,
    pub text: Text<'t>,
    pub variables: SmallVec<[(&'t str, Value); 4]>,
}

/// Where the text of a frame lies.
#[derive(Clone, Copy)]
pub(super) enum Text<'t> {
    Template(u32),
    /// In a string that `tpl` runs at this site.
    Inside(&'t Value, Site),
}

#[derive(PartialEq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

pub(super) type Run<T> = Result<T, Limit>;

impl Frame<'_> {
    pub fn site(&self, span: Span) -> Site {
        match self.text {
            Text::Template(template) => Site { template, span },
            Text::Inside(_, site) => site,
        }
    }

    pub fn origin(&self, span: Span) -> Origin {
        match self.text {
            Text::Template(template) => Origin::of(Source::Text(Site { template, span })),
            Text::Inside(string, _) => string.marks_within(span).next().map(|it| it.origin).unwrap_or_default(),
        }
    }
}

impl<'a> Engine<'a> {
    /// Takes the templates with their names. Of two definitions with one name, the later counts.
    pub fn new(templates: impl Iterator<Item = (&'a str, &'a Template)>) -> Self {
        let (mut all, mut named) = (Vec::new(), FxHashMap::default());
        for (number, (name, template)) in (0..).zip(templates) {
            all.push(template);
            named.insert(name, (Site { template: number, span: Span::default() }, &template.body[..]));
            for definition in &template.definitions {
                if !definition.is_blank(&template.source) || !named.contains_key(definition.name.text.as_str()) {
                    let site = Site { template: number, span: definition.name.span };
                    named.insert(&definition.name.text, (site, &definition.body[..]));
                }
            }
        }
        let site = Site { template: 0, span: Span::default() };
        Self {
            templates: all,
            named,
            parsed: FxHashMap::default(),
            running: Vec::new(),
            routes: Routes(vec![(site, 0)]),
            patterns: Patterns::default(),
            budget: Budget::default(),
            allowance: MAX_STEPS / 4,
            callers: Vec::new(),
            nesting: 0,
            site,
            altered: Vec::new(),
            last_empty: None,
            first_own_map: 0,
            shared_changes: Vec::new(),
            has_met_trouble: false,
            seen_faults: FxHashSet::default(),
            faults: Vec::new(),
            has_whole_values: true,
            missing_key: MissingKey::Zero,
            prints_no_value: false,
            lacks_templates: false,
            has_missed_template: false,
            demanded: Demands::default(),
            assumed: Demands::default(),
            taken: FxHashSet::default(),
            undecided: FxHashSet::default(),
            lookups: FxHashSet::default(),
            watch: None,
            recorder: None,
            forced: FxHashMap::default(),
            data: Value::default(),
            dialect: None,
            look_at: &|_| Found::Unknown,
            look_up: &|_| None,
            pulse: &|| {},
        }
    }

    /// The output of a template, or `None` if it passes a limit. It needs [`with_deep_stack`].
    pub fn render(&mut self, template: u32, root: &Value) -> Option<Value> {
        let own = self.templates[template as usize];
        let mut out = Writer::default();
        self.last_empty = None;
        (self.first_own_map, self.shared_changes, self.has_met_trouble) = (Map::next_serial(), Vec::new(), false);
        self.taken.insert(Site { template, span: Span::default() });
        if let Err(limit) = self.run(&own.source, Text::Template(template), &own.body, root.clone(), &mut out) {
            self.has_met_trouble = true;
            if self.allowance > 0 {
                self.fault(FaultKind::Limit, self.site, limit.message());
            }
            (self.callers, self.running, self.nesting) = Default::default();
            (self.budget.0, self.allowance) = (self.allowance, self.allowance / 4);
            return None;
        }
        Some(if self.prints_no_value { out.finish() } else { without_no_value(out.finish()) })
    }

    /// The recorder, if there is one and nothing has failed yet.
    pub(super) fn recording(&mut self) -> Option<&mut Recorder> {
        self.recorder.as_mut().filter(|it| it.failed_reads.is_none())
    }

    pub(super) fn note_read(&mut self, holder: &Value, key: &str, found: &Value) {
        if let Some(recorder) = self.recording() {
            recorder.read(holder, key, found);
        }
    }

    pub(super) fn note_change(&mut self, map: &Map, key: &str, value: Option<&Value>) {
        if map.serial < self.first_own_map {
            self.shared_changes.push(MapChange { map: map.serial, key: key.into(), value: value.cloned() });
        }
    }

    pub(super) fn note_lookup(&mut self, name: &str) {
        self.lookups.insert((self.callers.first().unwrap_or(&self.site).template, name.into()));
    }

    /// Notes that the text of these marks has passed through `site`.
    pub(super) fn pass(&mut self, marks: &mut [Mark], site: Site) -> Run<()> {
        let mut last = (u32::MAX, 0);
        for Mark { origin, .. } in marks.iter_mut() {
            if origin.via != last.0 {
                self.routes.0.push((site, origin.via));
                last = (origin.via, self.routes.0.len() as u32 - 1);
            }
            origin.via = last.1;
        }
        self.budget.spend(marks.len() / 4)
    }

    /// Notes a fault, unless its site has one, and gives it to be filled in.
    pub(super) fn fault(&mut self, kind: FaultKind, site: Site, message: String) -> Option<&mut Fault> {
        self.has_met_trouble = true;
        if let Some(recorder) = self.recording() {
            recorder.fail();
        }
        if self.faults.len() >= MAX_FAULTS || !self.seen_faults.insert(site) {
            return None;
        }
        let mut callers: Vec<Site> = self.callers.iter().rev().copied().filter(|it| *it != site).collect();
        callers.dedup();
        let (helm_words, value, mend) = Default::default();
        Some(self.faults.push_mut(Fault { kind, site, message, helm_words, value, is_in_value: false, callers, mend }))
    }

    /// Notes how Helm words the fault that was just found at `site`.
    pub(super) fn note_helm_words(&mut self, site: Site, words: String) {
        if let Some(fault) = self.faults.last_mut().filter(|it| it.site == site) {
            fault.helm_words.get_or_insert(words);
        }
    }

    /// A fault at `span` of a frame, about a value from `about`. Gives the value that the failed command has.
    pub(super) fn fail(&mut self, frame: &Frame, kind: FaultKind, span: Span, (message, about, mend): Blame) -> Value {
        // Helm stops where the chart asks for this value, and once it is given the command may well work.
        if about != Source::None && (self.demanded.values.contains(&about) || self.assumed.values.contains(&about)) {
            self.has_met_trouble = true;
        } else if let Some(fault) = self.fault(kind, frame.site(span), message) {
            match frame.text {
                Text::Template(_) => (fault.value, fault.mend) = (about, mend),
                Text::Inside(..) => (fault.value, fault.is_in_value) = (frame.origin(span).source, true),
            }
        }
        Value::unknown()
    }

    pub(super) fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING || self.callers.len() > MAX_CALLS {
            return Err(Limit::Calls);
        }
        let result = work(self)?;
        self.nesting -= 1;
        Ok(result)
    }

    pub(super) fn run(&mut self, source: &str, text: Text, body: &[Node], dot: Value, out: &mut Writer) -> Run<()> {
        let dot = if dot.is_nil() { Value { data: Data::Nothing, ..dot } } else { dot };
        let mut frame = Frame { source, text, variables: smallvec::smallvec![("$", dot.clone())] };
        self.nodes(&mut frame, body, &dot, out).map(drop)
    }

    pub(super) fn nodes<'t>(
        &mut self,
        frame: &mut Frame<'t>,
        body: &'t [Node],
        dot: &Value,
        out: &mut Writer,
    ) -> Run<Flow> {
        self.deeper(|engine| {
            for node in body {
                let flow = engine.node(frame, node, dot, out)?;
                if out.size() > MAX_TEXT_BYTES {
                    return Err(Limit::Text);
                } else if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    fn node<'t>(&mut self, frame: &mut Frame<'t>, node: &'t Node, dot: &Value, out: &mut Writer) -> Run<Flow> {
        self.budget.spend(1)?;
        match node {
            Node::Text(span) => {
                self.budget.spend_text(span.range().len())?;
                match frame.text {
                    Text::Template(_) => out.push_from(&frame.source[span.range()], frame.origin(*span)),
                    Text::Inside(string, _) => out.push_part(string, span.range()),
                }
            }
            Node::Action(action) => {
                let value = self.action(frame, action, dot)?;
                if action.pipeline.variables.is_empty() && !action.pipeline.commands.is_empty() {
                    self.print(frame, action, &value, out)?;
                }
            }
            Node::Call(name, action) => {
                let (argument, mut inner) = (self.pipeline(frame, &action.pipeline, dot)?, Writer::default());
                self.site = frame.site(action.span);
                let value = match self.call(&name.text, argument, &mut inner)? {
                    true => inner.finish(),
                    false => self.unknown_template(frame, &name.text, name.span),
                };
                self.observe(frame, action, &value);
                self.print(frame, action, &value, out)?;
            }
            Node::Control(control) => {
                let scope = frame.variables.len();
                let flow = self.control(frame, control, dot, out)?;
                frame.variables.truncate(scope);
                return Ok(flow);
            }
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    pub(super) fn action<'t>(&mut self, frame: &mut Frame<'t>, action: &'t Action, dot: &Value) -> Run<Value> {
        let faults = self.faults.len();
        if let Some(recorder) = self.recording() {
            recorder.start_action();
        }
        let value = self.pipeline(frame, &action.pipeline, dot)?;
        if let Some(recorder) = self.recording() {
            recorder.end_action(action.pipeline.variables.iter().map(|name| name.text.clone()));
        }
        if self.faults.len() > faults && !self.has_whole_values && action.pipeline.calls("required") {
            // The user is to give the map that holds the value too.
            self.faults.extract_if(faults.., |it| it.kind == FaultKind::NilPointer).for_each(drop);
        }
        self.observe(frame, action, &value);
        Ok(value)
    }

    pub(super) fn observe(&mut self, frame: &Frame, action: &Action, value: &Value) {
        if let (Some(watch), Text::Template(_)) = (&mut self.watch, frame.text)
            && watch.site == frame.site(action.span)
            && watch.values.len() < MOST_WATCHED
        {
            watch.values.push(value.clone());
        }
    }

    fn print(&mut self, frame: &Frame, action: &Action, value: &Value, out: &mut Writer) -> Run<()> {
        let (first, start) = (out.marks.len(), out.text.len());
        match value.data {
            Data::Null | Data::Nothing => out.push_from(NO_VALUE, value.origin),
            // An action that failed before its `nindent` still has lines of its own.
            Data::Unknown { .. } if stands_alone(frame.source, action.span) && !out.text.is_empty() => {
                out.push_unknown(Origin { doubt: Doubt::Branch, ..value.origin })
            }
            _ => format::display(&mut self.budget, value, out)?,
        }
        self.budget.spend_text(out.text.len() - start)?;
        if out.marks.len() == first {
            out.mark_since(start, value.origin);
        }
        if let Text::Inside(..) = frame.text {
            // The string that holds the action is what a person would change.
            let own = frame.origin(action.span).source;
            out.marks[first..]
                .iter_mut()
                .filter(|it| it.origin.source == Source::None)
                .for_each(|it| it.origin.source = own);
        }
        self.pass(&mut out.marks[first..], frame.site(action.span))
    }
}

/// A fault's message, the source of the value that it is about, and its fix.
pub(super) type Blame = (String, Source, Option<Mend>);

impl Frame<'_> {
    /// False if there is no such variable.
    pub fn assign(&mut self, name: &str, value: Value) -> bool {
        self.variables.iter_mut().rev().find(|(known, _)| *known == name).map(|(_, old)| *old = value).is_some()
    }
}

impl Drop for Engine<'_> {
    fn drop(&mut self) {
        self.altered.iter().for_each(|map| map.clear());
    }
}

pub(super) fn without_no_value(text: Value) -> Value {
    if !text.str().contains(NO_VALUE) {
        return text;
    }
    let (mut out, mut start) = (Writer::default(), 0);
    for (at, _) in text.str().match_indices(NO_VALUE) {
        out.push_part(&text, start..at);
        start = at + NO_VALUE.len();
        if let Some(mark) = text.marks_within((at..start).into()).find(|mark| !mark.span.is_empty()) {
            out.push_from("", mark.origin);
        }
    }
    out.push_part(&text, start..text.str().len());
    out.finish()
}
