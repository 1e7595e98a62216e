//! One template runs another: `include`, `template` and `tpl`.

use std::rc::Rc;

use smallvec::SmallVec;

use super::evaluate::{Engine, Frame, Run, Text, without_no_value};
use super::syntax::Template;
use super::{Data, FaultKind, Mend, Site, Source, Value, Writer};
use crate::phrase::{self, code};
use crate::text::Span;

impl Engine<'_> {
    /// Writes what the definition called `name` gives. False if there is none.
    pub(super) fn call(&mut self, name: &str, argument: Value, out: &mut Writer) -> Run<bool> {
        (self.pulse)();
        let site = self.site;
        let defines = |template: &Template| template.definitions.iter().rposition(|it| it.name.text == name);
        let local = self.running.iter().rev().find_map(|it| Some((it.clone(), defines(&it.0)?)));
        self.callers.push(site);
        match (local, self.named.get(name).copied()) {
            (Some(((template, string), at)), _) => {
                self.run(&template.source, Text::Inside(&string, site), &template.definitions[at].body, argument, out)?
            }
            (None, Some((name @ Site { template: number, .. }, body))) => {
                self.taken.insert(name);
                self.run(&self.templates[number as usize].source, Text::Template(number), body, argument, out)?
            }
            (None, None) => return Ok((self.callers.pop(), false).1),
        }
        self.callers.pop();
        self.site = site;
        Ok(true)
    }

    /// Reports that no definition is called `name`, which is the value of what is written at `span`.
    pub(super) fn unknown_template(&mut self, frame: &Frame, name: &str, span: Span) -> Value {
        if self.lacks_templates {
            (self.has_missed_template, self.has_met_trouble) = (true, true);
            return Value::unknown();
        }
        let mut names: Vec<&str> = self.named.keys().copied().collect();
        names.sort_unstable();
        let meant = phrase::nearest(name, names);
        let advice = meant.map_or_else(String::new, |meant| format!(" Did you mean {}?", code(meant)));
        let is_constant = frame.source[span.range()].starts_with('"');
        let replacement = if is_constant { meant } else { None };
        let mend = replacement.map(|it| Mend { title: format!("Change to {it}"), span, text: format!("{it:?}") });
        let message = format!("No template is defined as {}.{advice}", code(name));
        let value = self.fail(frame, FaultKind::UnknownTemplate, span, (message, Source::None, mend));
        let words = format!("error calling include: template: no template {name:?} associated with template \"gotpl\"");
        self.note_helm_words(frame.site(span), words);
        value
    }

    /// Runs a string as a template.
    pub(super) fn tpl(&mut self, string: &Value, dot: &Value) -> Run<Value> {
        let Data::Str(text, _) = &string.data else { return Ok(Value::unknown()) };
        if !text.contains("{{") {
            return Ok(without_no_value(string.clone()));
        }
        if !self.parsed.contains_key(text) {
            self.budget.spend(text.len() / 8)?;
        }
        let parse = || Rc::new(Template::parse_as(text, self.dialect));
        let template = self.parsed.entry(text.clone()).or_insert_with(parse).clone();
        let (site, mut out) = (self.site, Writer::default());
        let frame = Frame { source: text, text: Text::Inside(string, site), variables: SmallVec::new() };
        if let Some(error) = template.errors.first() {
            let kind = if error.is_unknown_function { FaultKind::UnknownFunction } else { FaultKind::Syntax };
            return Ok(self.fail(&frame, kind, error.span, (error.message.clone(), Source::None, None)));
        }
        let outer = self.running.len();
        self.running.extend((!template.definitions.is_empty()).then(|| (template.clone(), string.clone())));
        self.callers.push(site);
        self.run(text, frame.text, &template.body, dot.clone(), &mut out)?;
        self.callers.pop();
        self.running.truncate(outer);
        self.site = site;
        Ok(without_no_value(out.finish()))
    }
}
