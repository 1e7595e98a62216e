//! What must hold for any input. The targets in `tests/fuzz` call these functions, and so do the property tests.

mod actions;
mod answers;
mod outcome;
mod repositories;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

pub use actions::actions;
pub use repositories::repositories;

use crate::diagnostics::{self, Checker, Finding};
use crate::ide::Analysis;
use crate::kube::Quantity;
use crate::model::File;
use crate::render;
use crate::text::{Encoding, Span};
use crate::vfs::Memory;
use crate::workspace::Workspace;
use crate::yaml::{Stream, invariants};

/// Separates the parts of one input.
const MARK: char = '\u{1e}';
const BASE: &str = include_str!("base.yaml");

/// The input is a file and an edit: the text before it, the old text, the new text and the text after it.
pub fn editing(input: &str) {
    let [head, old, new, tail] = parts(input);
    let (checker, mut workspace) = (Checker::default(), empty_workspace());
    let before = add(&mut workspace, "web.yaml", &[head, old, tail].concat());
    checker.check(&workspace, &before);
    before.stream.position(0, Encoding::Utf16);
    let file = Arc::new(before.edited((head.len()..head.len() + old.len()).into(), new));
    workspace.insert(file.clone());

    let mut fresh_workspace = empty_workspace();
    let fresh = add(&mut fresh_workspace, "web.yaml", &[head, new, tail].concat());
    invariants::assert_sound(&fresh.stream);
    invariants::assert_same(&file.stream, &fresh.stream);
    let (kept, found) = (checker.check(&workspace, &file), diagnostics::check(&fresh_workspace, &fresh));
    assert_eq!(words(&kept), words(&found), "the findings after an edit are those of a fresh start");

    let analysis = Analysis { workspace: &workspace, file: &file, checker: &checker };
    answers::about_file(analysis);
    answers::at(analysis, (head.len() + new.len()) as u32);
}

/// The input is a chart's template, up to the cursor and after it, and then the chart's values.
pub fn templates(input: &str) {
    let [head, tail, values] = parts(input);
    let text = [head, tail].concat();
    invariants::assert_masks(&text);
    let chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
    let texts = [("Chart.yaml", chart), ("values.yaml", values), ("templates/web.yaml", &text)];
    // A chart's files are listed from the disk.
    let disk = texts.map(|(name, text)| (Path::new("/project").join(name), text.as_bytes().to_vec()));
    let mut workspace = Workspace::new(Arc::new(Memory(disk.into_iter().collect())));
    let [_, values, template] = texts.map(|(name, text)| add(&mut workspace, name, text));
    invariants::assert_sound(&template.stream);

    let analysis = Analysis { workspace: &workspace, file: &template, checker: &Checker::default() };
    answers::about_file(analysis);
    answers::at(analysis, head.len() as u32);
    answers::about_file(Analysis { file: &values, ..analysis });
}

/// The input is two quantities. They are also put in a Pod, as its request and its limit.
pub fn quantities(input: &str) {
    let [request, limit] = parts(input);
    for quantity in [request, limit].into_iter().filter_map(Quantity::parse) {
        let canonical = quantity.to_string();
        assert_eq!(Quantity::parse(&canonical), Some(quantity), "{canonical}");
        assert_eq!(Quantity::parse(&quantity.decimal()), Some(quantity));
        let stored = quantity.stored();
        assert_eq!((stored.stored(), stored.milli()), (stored, quantity.milli()));
        if !quantity.is_negative() {
            assert!(quantity <= stored && stored <= Quantity::whole(quantity.ceil()));
            assert!(quantity <= quantity.rounded_up_to(2));
        }
    }
    if let Some((a, b)) = Quantity::parse(request).zip(Quantity::parse(limit)) {
        assert_eq!((a + b, a + a), (b + a, a * 2));
        assert_eq!(a.cmp(&b), (a - b).cmp(&Quantity::ZERO));
    }

    let head = format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n  containers:\n  - name: web\n    image: web:1\n    \
         resources:\n      limits: {{cpu: {limit}, memory: {limit}}}\n      requests:\n        cpu: {request}"
    );
    let text = format!("{head}\n        memory: {request}");
    let mut workspace = empty_workspace();
    let file = add(&mut workspace, "web.yaml", &text);
    let analysis = Analysis { workspace: &workspace, file: &file, checker: &Checker::default() };
    answers::about_file(analysis);
    answers::at(analysis, head.len() as u32);
    answers::at(analysis, text.len() as u32);
}

/// The input is the kustomization in `prod`, beside a fixed `base`; its `patch.yaml`; and more text for the base.
pub fn patches(input: &str) {
    let [overlay, patch, typed] = parts(input);
    let (checker, mut workspace) = (Checker::default(), empty_workspace());
    add(&mut workspace, "base/kustomization.yaml", "resources: [web.yaml]\n");
    let overlay = add(&mut workspace, "prod/kustomization.yaml", overlay);
    let base = add(&mut workspace, "base/web.yaml", BASE);
    let (head, last_line) = patch.split_at(patch.trim_end().rfind('\n').unwrap_or(0));
    let patch = add(&mut workspace, "prod/patch.yaml", head);

    // The end of the patch and the text for the base are typed after a first check.
    checker.check(&workspace, &base);
    let patch = Arc::new(patch.edited(Span::at(head.len() as u32), last_line));
    let base = Arc::new(base.edited(Span::at(BASE.find("\n---").unwrap_or(0) as u32), typed));
    [&patch, &base].into_iter().for_each(|file| workspace.insert(file.clone()));
    assert_as_if_fresh(&workspace, &checker);

    let analysis = Analysis { workspace: &workspace, file: &base, checker: &checker };
    for member in workspace.nearest_unit(&overlay).members() {
        member.object.root().descendants().for_each(|node| answers::assert_place(analysis, &node.mark()));
    }
    for file in [&overlay, &patch] {
        answers::about_file(Analysis { file, ..analysis });
        answers::at(Analysis { file, ..analysis }, file.stream.text().trim_end().len() as u32);
    }
    answers::about_file(analysis);
}

/// The builds, and the findings that `checker` keeps, are those of a workspace that has read each file just once.
pub fn assert_as_if_fresh(workspace: &Workspace, checker: &Checker) {
    let mut fresh = Workspace::new(workspace.file_system().clone());
    fresh.set_roots(workspace.roots().into());
    for file in workspace.files() {
        fresh.insert(Arc::new(render::file(Stream::parse(file.path().clone(), &file.stream.text()), Arc::default())));
    }
    for (path, _) in workspace.wanted_paths() {
        fresh.set_asset(path, workspace.asset(path).cloned());
    }
    for (file, again) in workspace.files().filter_map(|file| Some((file, fresh.file(file.path())?))) {
        let [kept, built] = [(workspace, file), (&fresh, again)].map(|(workspace, file)| {
            let unit = workspace.nearest_unit(file);
            (unit.is_complete, unit.members().map(|it| it.object.root().to_json()).collect::<Vec<_>>())
        });
        assert_eq!(kept, built, "the build after an edit is that of a fresh start");
        let (kept, found) = (checker.check(workspace, file), diagnostics::check(&fresh, again));
        assert_eq!(words(&kept), words(&found), "the findings after an edit are those of a fresh start");
    }
}

/// The first `N - 1` marks divide the input. Parts that it lacks are empty.
fn parts<const N: usize>(input: &str) -> [&str; N] {
    let mut parts = input.splitn(N, MARK);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

fn empty_workspace() -> Workspace {
    Workspace::new(Arc::new(Memory(Default::default())))
}

fn add(workspace: &mut Workspace, name: &str, text: &str) -> Arc<File> {
    let file = Arc::new(render::file(Stream::parse(Path::new("/project").join(name).into(), text), Arc::default()));
    workspace.insert(file.clone());
    file
}

/// Where each finding is, what it says, and the files that it points to.
fn words(findings: &[Finding]) -> Vec<(Span, &str, String, Vec<&Path>)> {
    fn related(finding: &Finding) -> Vec<&Path> {
        finding.diagnostic.related.iter().map(|(place, _)| &*place.file).collect()
    }
    findings.iter().map(|it| (it.span, it.diagnostic.rule.id, it.diagnostic.message.unchecked(), related(it))).collect()
}
