//! `if`, `with` and `range`: which branch runs, and what stands in for one of which that is not known.

use super::evaluate::{Engine, Flow, Frame, Run, Text};
use super::syntax::*;
use super::{Data, Doubt, FaultKind, Origin, Value, Writer};
use crate::phrase::code;
use crate::text::{Span, lines};

impl Engine<'_> {
    pub(super) fn control<'t>(
        &mut self,
        frame: &mut Frame<'t>,
        control: &'t Control,
        dot: &Value,
        out: &mut Writer,
    ) -> Run<Flow> {
        let first_read = self.recording().map_or(0, |recorder| recorder.reads.len());
        for (at, branch) in control.branches.iter().enumerate() {
            let value = self.action(frame, &branch.head, dot)?;
            let is_range = branch.keyword == Keyword::Range;
            let turns = if is_range { self.turns(frame, branch, &value)? } else { None };
            let holds = match branch.keyword {
                Keyword::Else => Some(true),
                Keyword::Range => turns.as_ref().map(|turns| !turns.is_empty()),
                Keyword::If | Keyword::With => value.truth(),
            };
            let site = frame.site(branch.head.span);
            if let (Some(recorder), Text::Template(_)) = (self.recording(), frame.text)
                && (holds == Some(true) || at + 1 == control.branches.len())
            {
                recorder.decisions.push((frame.site(control.branches[0].head.span), first_read..recorder.reads.len()));
                recorder.taken.extend((holds == Some(true)).then_some(site));
            }
            match self.forced.get(&site).copied().or(holds) {
                None => return self.pass_over(frame, control, at, out),
                Some(true) => _ = self.taken.insert(site),
                Some(false) if control.indent.is_some() => {
                    let skips_lines = starts_new_line(frame.source, branch);
                    out.push_from("", Origin { skips_lines, ..value.main_origin() });
                    let last = out.marks.len() - 1;
                    self.pass(&mut out.marks[last..], site)?;
                    continue;
                }
                Some(false) => continue,
            }
            let Some(turns) = turns else {
                return self.nodes(
                    frame,
                    &branch.body,
                    if branch.keyword == Keyword::With { &value } else { dot },
                    out,
                );
            };
            let scope = frame.variables.len();
            for (key, item) in turns {
                (self.pulse)();
                self.budget.spend(1)?;
                for (name, value) in branch.head.pipeline.variables.iter().rev().zip([item.clone(), key]) {
                    frame.assign(&name.text, value);
                }
                let flow = self.nodes(frame, &branch.body, &item, out)?;
                frame.variables.truncate(scope);
                if flow == Flow::Break {
                    break;
                }
            }
            break;
        }
        Ok(Flow::Next)
    }

    /// The keys and items that a `range` goes through. `None` if they are not known.
    fn turns(&mut self, frame: &Frame, branch: &Branch, value: &Value) -> Run<Option<Vec<(Value, Value)>>> {
        let number = |at: i64| Value::new(Data::Int(at));
        Ok(Some(match (&value.data, value.as_map()) {
            (Data::Null | Data::Nothing, _) => Vec::new(),
            (Data::List(list), _) => (0..).map(number).zip(list.items.iter().cloned()).collect(),
            (_, Some(map)) => map.entries().iter().map(|it| (it.key_value(), it.value.clone())).collect(),
            (Data::Int(count) | Data::Int64(count), _) if branch.head.pipeline.variables.len() < 2 => {
                self.budget.spend(((*count).max(0) as usize).saturating_mul(2))?;
                (0..*count).map(|at| (number(at), number(at))).collect()
            }
            _ if value.is_opaque() => return Ok(None),
            _ => {
                let span = branch.head.pipeline.commands.last().map_or(branch.head.span, Command::span);
                let message = format!(
                    "`range` takes a list or a map, but {} is {}.",
                    code(&frame.source[span.range()]),
                    value.noun()
                );
                self.fail(frame, FaultKind::WrongUse, span, (message, value.main_origin().source, None));
                return Ok(None);
            }
        }))
        .and_then(|turns| self.budget.spend(turns.as_ref().map_or(0, Vec::len)).map(|()| turns))
    }

    /// Stands in for the branches from `first` on, when it is not known which of them runs.
    fn pass_over<'t>(
        &mut self,
        frame: &mut Frame<'t>,
        control: &'t Control,
        first: usize,
        out: &mut Writer,
    ) -> Run<Flow> {
        let mut prints = false;
        for branch in &control.branches[first..] {
            self.undecided.insert(frame.site(branch.head.span));
            each_node(&branch.body, &mut |node| match node {
                Node::Action(Action { pipeline, .. }) if !pipeline.variables.is_empty() => {
                    if pipeline.assigns {
                        for name in &pipeline.variables {
                            frame.assign(&name.text, Value::unknown());
                        }
                    }
                }
                Node::Control(inner) => self.undecided.extend(inner.branches.iter().map(|it| frame.site(it.head.span))),
                Node::Text(span) => prints |= !frame.source[span.range()].trim().is_empty(),
                Node::Action(action) => prints |= !action.pipeline.calls("fail"),
                Node::Call(..) => prints = true,
                Node::Break | Node::Continue => {}
            });
        }
        let (head, origin) = (control.branches[first].head.span, Origin::default());
        self.budget.spend(control.branches.iter().map(|it| it.extent.range().len() / 64).sum())?;
        match control.indent {
            _ if !prints => return Ok(Flow::Next),
            Some(indent) => {
                let line = &out.text[out.text.trim_end_matches(' ').len()..];
                let margin = out.text[..out.text.len() - line.len()].ends_with('\n').then_some(line.len());
                let margin = margin.or(out.text.is_empty().then_some(0));
                out.push("\n");
                out.pad(indent);
                out.push_unknown(origin);
                // What follows may count on starting a line.
                if let Some(margin) = margin {
                    out.push("\n");
                    out.pad(margin);
                }
            }
            None if stands_alone(frame.source, head) => out.push_unknown(Origin { doubt: Doubt::Branch, ..origin }),
            None => out.push_unknown(origin),
        }
        let last = out.marks.len() - 1;
        self.pass(&mut out.marks[last..], frame.site(head)).map(|()| Flow::Next)
    }
}

/// Whether the text of a branch leaves the value before it as it is.
fn starts_new_line(source: &str, branch: &Branch) -> bool {
    for node in &branch.body {
        if let Node::Text(span) = node
            && !span.is_empty()
        {
            return source[span.range()].trim_start_matches([' ', '\t']).starts_with(['\r', '\n', '#']);
        }
    }
    true
}

/// Whether an action is the first thing on its line.
pub(super) fn stands_alone(source: &str, action: Span) -> bool {
    let start = action.start as usize;
    start > 0 && source[lines::start(source, start)..start].trim().is_empty()
}
