//! Asks every question that an editor can. Each answer must point at real text, and each edit must leave sound YAML.

use std::collections::BTreeMap;

use super::outcome;
use crate::describe::markdown;
use crate::ide::{self, Action, Analysis, Edits, Prompt, Symbol};
use crate::secrets::SourceText;
use crate::text::{Edit, Span};
use crate::yaml::{Place, Stream};

pub fn about_file(analysis: Analysis) {
    let Analysis { workspace, file, checker } = analysis;
    let whole = Span::new(0, file.stream.len());
    let (mut spans, secrets) = (analysis.folds().unwrap_or_default(), analysis.secrets());
    SourceText::of(file).show(whole.range(), &secrets);
    for finding in checker.check(workspace, file) {
        spans.push(finding.span);
        finding.diagnostic.show(&secrets);
        finding.diagnostic.related.iter().for_each(|(place, _)| assert_place(analysis, place));
    }
    spans.extend(analysis.hints(whole).iter().map(|hint| Span::at(hint.offset)));
    for lens in analysis.lenses() {
        analysis.lens_detail(lens.span.start);
        spans.extend([lens.span, Span::at(lens.hint_offset)]);
    }
    spans.extend(analysis.tokens().into_iter().flatten().map(|(span, _)| span));
    analysis.outline().iter().for_each(|symbol| symbol_spans(symbol, &mut spans));
    assert_spans(&file.stream, spans);
    analysis.actions(whole).iter().for_each(|action| assert_action(analysis, action));
    if let Some(action) = analysis.fix_all() {
        // Its edits are the words that differ, such as two quotes, and need not cover the value that they change.
        let edits: Vec<Edit> = action.edits.into_iter().map(|(_, edit)| edit).collect();
        let edits = outcome::by_lines(&file.stream.text(), &edits).into_iter().map(|it| (file.path().clone(), it));
        assert_edits(analysis, &action.title, &edits.collect());
    }
    ide::workspace_symbols(workspace, "");
    let report = crate::report::explain::report(workspace, &[file], &|path| path.display().to_string());
    std::hint::black_box([report.text(&secrets), report.overview(60), report.html("", &[])]);
}

pub fn at(analysis: Analysis, offset: u32) {
    let mut spans = analysis.selections(offset);
    if let Some(hover) = analysis.hover(offset) {
        markdown::plain(&hover.markdown.show(&analysis.secrets()));
        spans.push(hover.span);
    }
    for list in [Prompt::Word, Prompt::Trigger].into_iter().filter_map(|prompt| analysis.completions(offset, prompt)) {
        assert!(list.span.touches(offset), "a completion replaces text at the cursor");
        spans.push(list.span);
        spans.extend(list.show(&analysis.secrets()).iter().filter_map(|item| Some(item.also.as_ref()?.span)));
    }
    spans.extend(analysis.hints(Span::at(offset)).iter().map(|hint| Span::at(hint.offset)));
    spans.extend(analysis.matching_keywords(offset).into_iter().flatten());
    analysis.signature(offset);
    analysis.extract_value(Span::at(offset));
    spans.extend(analysis.renamable(offset).map(|(span, _)| span));
    assert_spans(&analysis.file.stream, spans);
    analysis.lens_detail(offset);
    let places = [analysis.definitions(offset), analysis.references(offset, true)].concat();
    places.iter().for_each(|place| assert_place(analysis, place));
    if let Ok(edits) = analysis.rename(offset, "renamed") {
        assert_edits(analysis, "Rename", &edits);
    }
    analysis.actions(Span::at(offset)).iter().for_each(|action| assert_action(analysis, action));
}

fn symbol_spans(symbol: &Symbol, spans: &mut Vec<Span>) {
    // VS Code drops the whole outline otherwise.
    assert!(symbol.span.touches(symbol.selection.start) && symbol.span.touches(symbol.selection.end));
    spans.extend([symbol.span, symbol.selection]);
    symbol.children.iter().for_each(|child| symbol_spans(child, spans));
}

fn assert_spans(stream: &Stream, spans: impl IntoIterator<Item = Span>) {
    let text = stream.text();
    spans.into_iter().for_each(|span| assert!(text.get(span.range()).is_some(), "{span:?} is not in {text:?}"));
}

pub fn assert_place(analysis: Analysis, place: &Place) {
    let stream = &analysis.workspace.file(&place.file).expect("a place is in a known file").stream;
    assert_spans(stream, [stream.span_of(place).expect("a place is in a current document")]);
}

fn assert_action(analysis: Analysis, action: &Action) {
    assert_edits(analysis, &action.title, &action.edits);
}

fn assert_edits(analysis: Analysis, title: &str, edits: &Edits) {
    let mut by_file = BTreeMap::<_, Vec<Edit>>::new();
    edits.iter().for_each(|(path, edit)| by_file.entry(path).or_default().push(edit.clone()));
    for (path, mut edits) in by_file {
        let before = &analysis.workspace.file(path).expect("an edit is in a known file").stream;
        edits.sort_by_key(|edit| edit.span);
        assert_spans(before, edits.iter().map(|edit| edit.span));
        assert!(edits.is_sorted_by(|a, b| a.span.end <= b.span.start), "{title:?} overlaps itself: {edits:?}");
        outcome::assert_confined(title, before, &edits);
    }
}
