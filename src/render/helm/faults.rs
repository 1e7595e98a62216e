//! From what stopped a template to problems, each at the place that a person would change.

use super::trace::Sources;
use super::values::Layer;
use crate::model::rule::LIMIT_EXCEEDED;
use crate::model::{HelmVersion, Problem};
use crate::render::helm::rules;
use crate::template::{Fault, FaultKind, Mend, Site, Template};
use crate::text::Span;
use crate::yaml::Change;

const MOST_CALLERS: usize = 6;

/// What Go refuses to parse in any of the templates.
pub fn of_syntax(sources: Sources) -> impl Iterator<Item = Problem> {
    (0..).zip(sources.templates).flat_map(move |(number, file)| in_template(sources, number, file.template()))
}

/// The calls of functions that only a later release than `helm` has. Go refuses those as it parses.
pub fn of_later_functions(sources: Sources, helm: HelmVersion) -> Vec<Problem> {
    const ADDED: [(&str, &str, HelmVersion); 2] =
        [("mustToYaml", "toYaml", HelmVersion(4, 0)), ("mustToToml", "toToml", HelmVersion(4, 2))];
    let mut problems = Vec::new();
    for (template, file) in (0..).zip(sources.templates) {
        let parsed = file.template();
        for (name, older, since) in
            ADDED.into_iter().filter(|(name, _, since)| helm < *since && parsed.source.contains(name))
        {
            let message = format!(
                "Helm {}.{} has no `{name}`, which came with {}.{}. Write `{older}`.",
                helm.0, helm.1, since.0, since.1
            );
            parsed.each_command(&mut |command| {
                let span = command.operands[0].span;
                if parsed.source[span.range()] == *name {
                    let place = sources.place(Site { template, span });
                    problems.push(
                        Problem::new(&rules::UNKNOWN_FUNCTION, place.clone(), &message).with_replacement(place, older),
                    );
                }
            });
        }
    }
    problems
}

/// [`of_syntax`] for one template, as it was parsed.
pub fn in_template(sources: Sources, template: u32, parsed: &Template) -> Vec<Problem> {
    let mut problems = Vec::new();
    for error in &parsed.errors {
        let kind = if error.is_unknown_function { &rules::UNKNOWN_FUNCTION } else { &rules::TEMPLATE_SYNTAX };
        let problem = Problem::new(kind, sources.place(Site { template, span: error.span }), error.message.clone());
        problems.push(mended(problem, sources, template, error.mend.as_ref()));
    }
    problems
}

pub fn of_fault(sources: Sources, fault: &Fault) -> Problem {
    let kind = match fault.kind {
        FaultKind::Syntax => &rules::TEMPLATE_SYNTAX,
        FaultKind::UnknownFunction => &rules::UNKNOWN_FUNCTION,
        FaultKind::UnknownTemplate => &rules::UNKNOWN_TEMPLATE,
        FaultKind::NilPointer => &rules::NIL_POINTER,
        FaultKind::WrongDot => &rules::WRONG_DOT,
        FaultKind::WrongUse | FaultKind::Required => &rules::TEMPLATE_FAILS,
        FaultKind::Limit => &LIMIT_EXCEEDED,
    };
    let mut problem = Problem::new(kind, sources.place(fault.site), fault.message.clone());
    match sources.trees.node(fault.value) {
        // The chart works with its defaults, so whoever changed one has the mistake.
        Some((value, layer)) if fault.is_in_value || layer == Layer::Override => {
            let site = std::mem::replace(&mut problem.place, value.mark());
            problem.field = value.value().path_from(value.tree().root());
            problem.related.push((site, "the template stops here".to_owned()));
        }
        value => {
            problem.related.extend(value.map(|it| (it.0.mark(), "the value comes from here".to_owned())));
            problem = mended(problem, sources, fault.site.template, fault.mend.as_ref());
        }
    }
    let callers =
        fault.callers.iter().take(MOST_CALLERS - 1).chain(fault.callers.get(MOST_CALLERS - 1..).and_then(<[_]>::last));
    problem.related.extend(callers.map(|it| (sources.place(*it), "called from here".to_owned())));
    problem
}

fn mended(problem: Problem, sources: Sources, template: u32, mend: Option<&Mend>) -> Problem {
    let Some(mend) = mend else { return problem };
    let mut place = sources.place(Site { template, span: mend.span });
    place.span = Span::new(place.span.start, place.span.start + mend.span.range().len() as u32);
    problem.with_fix(mend.title.clone(), vec![Change { place, text: mend.text.clone() }])
}
