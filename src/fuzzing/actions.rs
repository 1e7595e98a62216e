//! The parser and the evaluator of Go templates, without the chart around them.

use std::path::Path;

use crate::template::{Engine, MapKind, Source, Template, Value, with_deep_stack};
use crate::text::Span;
use crate::yaml::Stream;

/// The input is a template and its values. Every span lies on real text, and a second run gives what the first did.
pub fn actions(input: &str) {
    let [text, values] = super::parts(input);
    let (template, values) = (Template::parse(text), Stream::parse(Path::new("values.yaml").into(), values));
    let assert_within = |text: &str, span: Span| assert!(text.get(span.range()).is_some(), "{span:?} of {text:?}");
    let errors = template.errors.iter().flat_map(|it| [Some(it.span), it.mend.as_ref().map(|it| it.span)]).flatten();
    errors.chain(template.actions.iter().copied()).for_each(|span| assert_within(text, span));

    let run = |has_whole_values| {
        let mut engine = Engine::new([("web", &template)].into_iter());
        engine.has_whole_values = has_whole_values;
        let values = Value::of_node(0, values.documents()[0].tree.root());
        let output = engine.render(0, &Value::record(MapKind::Any, [("Values", values)])).unwrap_or_default();
        let mut done = 0;
        for mark in output.marks() {
            assert_within(output.str(), mark.span);
            assert!(std::mem::replace(&mut done, mark.span.end) <= mark.span.start, "marks overlap in {text:?}");
            if let Source::Text(site) = mark.origin.source {
                assert!(site.span.end as usize <= text.len(), "{site:?} of {text:?}");
            }
        }
        let faults = engine.faults.iter().flat_map(|it| [Some(it.site.span), it.mend.as_ref().map(|it| it.span)]);
        faults.flatten().for_each(|span| assert_within(text, span));
        (output.str().to_owned(), Vec::from_iter(engine.faults.iter().map(|it| it.message.clone())))
    };
    with_deep_stack(|| {
        assert_eq!(run(true), run(true));
        run(false);
    });
}
