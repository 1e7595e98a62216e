//! The value of a pipeline: fields, variables and calls.

use std::rc::Rc;

use smallvec::SmallVec;

use super::evaluate::{Engine, Frame, Run};
use super::fault::Stop;
use super::functions::{self, Unknowns};
use super::syntax::*;
use super::{Data, FaultKind, Function, ListKind, Map, MapKind, Mend, MissingKey, Source, Value, Writer};
use crate::phrase::{self, code};
use crate::text::Span;
use crate::yaml::UNKNOWN;

/// The fields of the root that templates most often reach for.
const ROOT_FIELDS: [&str; 7] = ["Values", "Release", "Chart", "Capabilities", "Files", "Template", "Subcharts"];

/// What a function or a method is called with.
struct Arguments<'t> {
    written: &'t [Operand],
    /// The value of the commands before a `|`, and where those are written.
    piped: Option<(Value, Span)>,
}

impl Arguments<'_> {
    const NONE: Self = Self { written: &[], piped: None };

    fn is_empty(&self) -> bool {
        self.written.is_empty() && self.piped.is_none()
    }
}

impl Engine<'_> {
    pub(super) fn pipeline<'t>(&mut self, frame: &mut Frame<'t>, pipeline: &'t Pipeline, dot: &Value) -> Run<Value> {
        let mut piped = None::<(Value, Span)>;
        for command in &pipeline.commands {
            let span = Span::new(pipeline.commands[0].span().start, command.span().end);
            self.site = frame.site(command.span());
            self.budget.spend(1)?;
            if matches!(command.operands[0].term, Term::Nil) {
                let message = "`nil` can only be an argument.".to_owned();
                self.fail(frame, FaultKind::WrongUse, command.span(), (message, Source::None, None));
            }
            let arguments = Arguments { written: &command.operands[1..], piped };
            let value = self.operand(frame, &command.operands[0], arguments, dot)?;
            piped = Some((if value.is_nil() { Value { data: Data::Nothing, ..value } } else { value }, span));
        }
        let value = piped.map_or_else(|| Data::Nothing.into(), |(value, _)| value);
        for name in &pipeline.variables {
            if !pipeline.assigns {
                frame.variables.push((&name.text, value.clone()));
            } else if !frame.assign(&name.text, value.clone()) {
                let message = format!("No variable {} is declared here. Declare it with `:=`.", code(&name.text));
                self.fail(frame, FaultKind::Syntax, name.span, (message, Source::None, None));
                frame.variables.push((&name.text, value.clone()));
            }
        }
        Ok(value)
    }

    fn operand<'t>(
        &mut self,
        frame: &mut Frame<'t>,
        operand: &'t Operand,
        arguments: Arguments<'t>,
        dot: &Value,
    ) -> Run<Value> {
        let constant = |data: Data| Value { data, origin: frame.origin(operand.span) };
        let mut value = match &operand.term {
            Term::Function(function) if !operand.has_fields() => {
                return self.invoke(frame, (function, None), operand.span, arguments, dot);
            }
            Term::Function(function) if function.refuses_count(0).is_some() => {
                return Ok(self.lacks_space(frame, operand));
            }
            Term::Function(function) => self.invoke(frame, (function, None), operand.span, Arguments::NONE, dot)?,
            Term::Broken => return Ok(Value::unknown()),
            Term::Dot if operand.has_fields() => dot.clone(),
            Term::Dot => {
                self.note_read(&Value::default(), "", dot);
                dot.clone()
            }
            Term::Variable(name) => {
                if let Some(recorder) = self.recording() {
                    recorder.use_variable(name);
                }
                frame.variables.iter().rfind(|(known, _)| known == name).map_or_else(Value::unknown, |it| it.1.clone())
            }
            Term::Group(inner) => self.deeper(|engine| engine.pipeline(frame, inner, dot))?,
            Term::Nil => constant(Data::Nothing),
            Term::Bool(value) => constant(Data::Bool(*value)),
            Term::Int(number) => constant(Data::Int(*number)),
            Term::Float(number) => constant(Data::Float(*number)),
            Term::Str(text) => {
                let inside = Span::new(operand.span.start + 1, operand.span.end - 1);
                Value { data: Data::Str(text.clone(), None), origin: frame.origin(inside) }
            }
        };
        let mut arguments = Some(arguments);
        for field in operand.fields(frame.source) {
            value = match method(&value, field.text) {
                Some(method) => {
                    let given = arguments.take_if(|_| field.span.end == operand.span.end).unwrap_or(Arguments::NONE);
                    self.invoke(frame, (method, Some(value)), field.span, given, dot)?
                }
                None => self.field(frame, operand, field, &value, dot),
            };
        }
        if arguments.is_some_and(|it| !it.is_empty()) && !value.is_unknown() {
            let is_lenient = matches!(value.data, Data::Nothing) && operand.has_fields();
            let message =
                format!("{} is not a function, so it takes no arguments.", code(&frame.source[operand.span.range()]));
            if !is_lenient {
                return Ok(self.fail(frame, FaultKind::WrongUse, operand.span, (message, Source::None, None)));
            }
        }
        Ok(value)
    }

    /// One of the fields of `operand`, taken from `holder`.
    fn field(&mut self, frame: &Frame, operand: &Operand, name: Field, holder: &Value, dot: &Value) -> Value {
        match &holder.data {
            Data::Unknown { .. } => return Value::unknown(),
            Data::Str(..) if holder.is_opaque() => return Value::unknown(),
            Data::Nothing if self.missing_key != MissingKey::Error => return holder.clone(),
            Data::Map(map) if self.missing_key != MissingKey::Zero && is_without(map, name.text) => {
                return self.missing_key(frame, name, map);
            }
            Data::Map(map) => match (map.get(name.text), map.kind) {
                (found, _) if found.is_some() || map.structure().is_none() => {
                    let missing =
                        || if matches!(map.kind, MapKind::Strings) { Value::string("") } else { Value::default() };
                    let found = found.unwrap_or_else(|| missing().with(frame.origin(operand.span)));
                    return self.looked_up(holder, name.text, found);
                }
                _ => {}
            },
            _ => {}
        }
        self.missing_field(frame, operand, name, holder, dot)
    }

    /// What a key that `map` lacks gives, unless that is a null.
    fn missing_key(&mut self, frame: &Frame, name: Field, map: &Map) -> Value {
        if self.missing_key == MissingKey::Invalid {
            return Value::from(Data::Nothing).with(frame.origin(name.span));
        }
        let entries = map.entries();
        let meant = phrase::nearest(name.text, entries.iter().map(|it| it.key.as_str()));
        let advice = meant.map(|it| format!(" Did you mean {}?", code(it))).unwrap_or_default();
        let message =
            format!("There is no key {}, which is an error with `missingkey=error`.{advice}", code(name.text));
        self.fail(frame, FaultKind::NilPointer, name.span, (message, Source::None, None))
    }

    /// What a template gets for the value that was `found` under `key` in the map `holder`.
    pub(super) fn looked_up(&mut self, holder: &Value, key: &str, found: Value) -> Value {
        self.note_read(holder, key, &found);
        if !found.is_nil() && !matches!(&found.data, Data::Str(text, _) if text.is_empty()) {
            return found;
        }
        let name = (holder.origin.source, key.into());
        if self.assumed.keys.contains(&name) {
            return Value { data: Data::Unknown { is_set: true }, ..found };
        }
        // A key that is missing has another source at each place that reads it.
        if self.demanded.keys.contains(&name) {
            self.demanded.values.insert(found.origin.source);
        }
        self.last_empty = matches!(name.0, Source::Node(..)).then_some((name, found.origin.source));
        let is_out_of_view = |map: &Rc<Map>| map.has(UNKNOWN) && !map.has(key);
        if holder.as_map().is_some_and(is_out_of_view) { Value::unknown() } else { found }
    }

    #[cold]
    fn missing_field(&mut self, frame: &Frame, operand: &Operand, name: Field, holder: &Value, dot: &Value) -> Value {
        let earlier: Vec<Field> = operand.fields(frame.source).take_while(|it| it.span != name.span).collect();
        let first = *earlier.first().unwrap_or(&name);
        let is_dot = matches!(operand.term, Term::Dot);
        let start = if is_dot {
            Some(dot)
        } else {
            if matches!(&operand.term, Term::Variable(it) if it == "$") {
                frame.variables.first().map(|it| &it.1)
            } else {
                None
            }
        };
        if start.is_some_and(|it| it.get(first.text).is_none()) && ROOT_FIELDS.contains(&first.text) {
            return self.wrong_dot(frame, operand, first, start.unwrap_or(dot));
        }
        let path = Span::new(operand.span.start, name.span.start - 1);
        let subject = if path.is_empty() { "The dot".to_owned() } else { code(&frame.source[path.range()]) };
        let change = |name: Field, meant: &str| {
            let mend = Mend { title: format!("Change to {meant}"), span: name.span, text: meant.to_owned() };
            (format!(" Did you mean {}?", code(meant)), Some(mend))
        };
        let about = holder.main_origin().source;
        if !holder.is_nil() {
            let known = if let Data::Map(map) = &holder.data { map.structure() } else { None };
            let meant = phrase::nearest(name.text, known.into_iter().flat_map(|shape| shape.members()));
            let (advice, mend) = meant.map(|meant| change(name, meant)).unwrap_or_default();
            let message = match known {
                Some(_) => format!("{subject} has no field {}.{advice}", code(name.text)),
                None => format!("{subject} is {}, so it has no field {}.", holder.noun(), code(name.text)),
            };
            return self.fail(frame, FaultKind::WrongUse, name.span, (message, about, mend));
        }
        let mut parent = match &operand.term {
            Term::Dot => Some(dot.clone()),
            Term::Variable(name) => frame.variables.iter().rev().find(|it| it.0 == name).map(|it| it.1.clone()),
            _ => None,
        };
        for step in &earlier[..earlier.len().saturating_sub(1)] {
            parent = parent.and_then(|it| it.get(step.text));
        }
        let empty = earlier.last().copied();
        let meant = parent.as_ref().and_then(Value::as_map).zip(empty).and_then(|(map, empty)| {
            let entries = map.entries();
            let keys = entries.iter().filter(|it| it.value.as_map().is_some()).map(|it| it.key.as_str());
            phrase::nearest(empty.text, keys).map(|meant| change(empty, meant))
        });
        let written = &frame.source[path.range()];
        let (advice, mend) = meant.unwrap_or_else(|| {
            let mend = Mend { title: "Put it in parentheses".to_owned(), span: path, text: format!("({written})") };
            let advice = " Give it a default, or put it in parentheses if it may be missing.";
            if earlier.is_empty() { Default::default() } else { (advice.to_owned(), Some(mend)) }
        });
        let state = if written.contains(".Values.") && !matches!(about, Source::Node(..)) {
            "is not in the values"
        } else {
            "is not set"
        };
        let message = format!(
            "{subject} {state}, so reading {} from it stops the render.{advice}",
            code(&format!(".{}", name.text))
        );
        let span = Span::new(path.start, name.span.end);
        let value = self.fail(frame, FaultKind::NilPointer, span, (message, about, mend));
        self.note_helm_words(frame.site(span), format!("nil pointer evaluating interface {{}}.{}", name.text));
        value
    }

    /// Reports `.Values` or the like, where `start` is not the root.
    fn wrong_dot(&mut self, frame: &Frame, operand: &Operand, field: Field, start: &Value) -> Value {
        let span = Span::new(operand.span.start, field.span.end);
        if frame.variables[0].1.get(field.text).is_some() {
            let message = format!(
                "Inside `range` or `with`, the dot is the item in hand and has no `.{0}`. Write `$.{0}`.",
                field.text
            );
            let mend =
                Mend { title: format!("Change to $.{}", field.text), span: Span::at(span.start), text: "$".to_owned() };
            return self.fail(frame, FaultKind::WrongDot, span, (message, Source::None, Some(mend)));
        }
        let given =
            if start.is_nil() { "nothing".to_owned() } else { format!("{} that is not the root", start.noun()) };
        let message = format!("This template reads `.{}`, but it was given {given}. Pass it `$`.", field.text);
        self.fail(frame, FaultKind::WrongDot, span, (message, Source::None, None))
    }

    /// A function runs into its first argument, as in `toYaml.Values.labels`.
    fn lacks_space(&mut self, frame: &mut Frame, operand: &Operand) -> Value {
        let name = frame.source[operand.span.range()].split('.').next().unwrap_or_default();
        let message = format!("`{name}` needs a space before its argument.");
        let span = Span::at(operand.span.start + name.len() as u32);
        let mend = Mend { title: "Add a space".to_owned(), span, text: " ".to_owned() };
        self.fail(frame, FaultKind::WrongUse, operand.span, (message, Source::None, Some(mend)))
    }

    /// Calls a function, or a method with its receiver. `span` is that of its name.
    fn invoke<'t>(
        &mut self,
        frame: &mut Frame<'t>,
        (function, receiver): (&'static Function, Option<Value>),
        span: Span,
        arguments: Arguments<'t>,
        dot: &Value,
    ) -> Run<Value> {
        let (count, name) =
            (arguments.written.len() + usize::from(arguments.piped.is_some()), &frame.source[span.range()]);
        if let Some(wanted) = function.refuses_count(count) {
            let message =
                format!("`{name}` takes {wanted}, and here it gets {count}. Write `{}`.", function.usage(name));
            return Ok(self.fail(frame, FaultKind::WrongUse, span, (message, Source::None, None)));
        }
        let first = usize::from(receiver.is_some());
        let mut values: SmallVec<[Value; 4]> = receiver.into_iter().collect();
        let (mut piped, mut is_refused) = (arguments.piped, false);
        for at in 0..count {
            let written = arguments.written.get(at);
            let (value, own) = match written {
                Some(operand) => (self.operand(frame, operand, Arguments::NONE, dot)?, operand.span),
                None => piped.take().unwrap_or_default(),
            };
            if function.decided_by.is_some() && value.truth() == function.decided_by {
                values.push(value);
                break;
            }
            // The values have a type of their own in Go, which `dig` does not take for a map.
            if name == "dig"
                && at + 1 == count
                && [".Values", "$.Values"].contains(&&frame.source[own.range()])
                && value.as_map().is_some_and(|it| it.shape().is_some())
            {
                let message = "`dig` takes a plain map, which `.Values` is not. Write `.Values.AsMap`.".to_owned();
                let mend =
                    Mend { title: "Add `.AsMap`".to_owned(), span: Span::at(own.end), text: ".AsMap".to_owned() };
                return Ok(self.fail(frame, FaultKind::WrongUse, own, (message, Source::None, Some(mend))));
            }
            let is_constant = written.is_some_and(|it| matches!(it.term, Term::Int(_) | Term::Float(_)));
            match function.admit(at, value, is_constant) {
                Ok(value) => values.push(value),
                // A null in the defaults asks the user for a value.
                Err((value, _))
                    if !self.has_whole_values && value.is_nil() && matches!(value.origin.source, Source::Node(..)) =>
                {
                    (is_refused, self.has_met_trouble) = (true, true);
                }
                Err((value, wanted)) => {
                    let subject = code(&frame.source[own.range()]);
                    let message = format!("`{name}` takes {wanted}, but {subject} is {}.", value.noun());
                    let mend = conversion(name, wanted, &value).map(|converter| match written {
                        Some(_) => (converter, own, format!("({converter} {})", &frame.source[own.range()])),
                        None => (converter, Span::at(own.end), format!(" | {converter}")),
                    });
                    let mend =
                        mend.map(|(converter, span, text)| Mend { title: format!("Add `{converter}`"), span, text });
                    self.fail(frame, FaultKind::WrongUse, own, (message, value.main_origin().source, mend));
                    is_refused = true;
                }
            }
            if is_refused {
                values.resize(first + at + 1, Value::unknown());
            }
        }
        let is_in_doubt = values.iter().any(Value::is_opaque);
        if (is_refused && !name.ends_with("indent")) || (is_in_doubt && function.unknowns == Unknowns::Spread) {
            return Ok(Value::unknown());
        }
        let end = arguments.written.last().map_or(span.end, |last| last.span.end);
        self.site = frame.site(Span::new(span.start, end));
        if function.names == "include" {
            let (mut out, named) = (Writer::default(), arguments.written.first().map_or(span, |it| it.span));
            return Ok(match values[0].is_opaque() {
                true => Value::unknown(),
                false if self.call(values[0].str(), values[1].clone(), &mut out)? => out.finish(),
                false => self.unknown_template(frame, values[0].str(), named),
            });
        }
        self.budget.spend_pieces(&values)?;
        match (function.run)(self, &values) {
            Ok(value) => functions::settle(self, value, &values),
            Err(Stop::Limit(limit)) => Err(limit),
            Err(Stop::Refused(reason)) => {
                let written =
                    values.iter().rev().map(|it| it.main_origin().source).find(|it| matches!(it, Source::Node(..)));
                let blame = (format!("`{name}` {reason}."), written.unwrap_or_default(), None);
                Ok(self.fail(frame, FaultKind::WrongUse, span, blame))
            }
        }
    }
}

/// Whether it is certain that a plain map has no such key.
fn is_without(map: &Map, key: &str) -> bool {
    map.structure().is_none() && !map.has(key) && !map.has(UNKNOWN)
}

fn method(value: &Value, name: &str) -> Option<&'static Function> {
    let shape = match &value.data {
        Data::Map(map) => map.shape()?,
        Data::List(list) => match list.kind {
            ListKind::Named(shape) => shape,
            _ => return None,
        },
        _ => return None,
    };
    shape.methods.iter().find(|method| method.names == name)
}

/// The function that makes `value` what another one, called `name`, wants.
fn conversion(name: &str, wanted: &str, value: &Value) -> Option<&'static str> {
    match value.data {
        Data::Map(_) | Data::List(_) if name.ends_with("indent") || name == "tpl" => Some("toYaml"),
        Data::Bool(_) | Data::Int(_) | Data::Int64(_) | Data::Float(_) if wanted == "a string" => Some("toString"),
        Data::Int64(_) | Data::Float(_) | Data::Str(..) if wanted == "an int" => Some("int"),
        _ => None,
    }
}
