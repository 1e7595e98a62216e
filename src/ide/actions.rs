//! Code actions: the fixes of findings, and edits that need no finding.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Analysis, Edits, View};
use crate::compare::proof::Proof;
use crate::diagnostics::fixes::units::Reading;
use crate::diagnostics::{
    Finding, Fix, OfferedFix, Purpose, Severity, apply_safe_fixes, fixes, ignore_edit, side_effects,
};
use crate::kube::{self, Command, MEMORY, ProbeKind};
use crate::message::Origins;
use crate::text::{self, Edit, Span};
use crate::yaml::{Change, Node};
use crate::{phrase, vfs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    QuickFix,
    Refactor,
    FixAll,
}

pub struct Action {
    pub title: String,
    pub kind: ActionKind,
    pub edits: Edits,
    pub finding: Option<Finding>,
    pub preferred: bool,
}

impl Analysis<'_> {
    pub fn actions(&self, range: Span) -> Vec<Action> {
        let mut findings = self.checker.check(self.workspace, self.file);
        findings.retain(|finding| finding.span.overlaps(range));
        let (secrets, mut actions) = (self.secrets(), Vec::new());
        for finding in &findings {
            for fix in finding.diagnostic.offered_fixes(&secrets) {
                let purpose = Purpose::of_finding(self.workspace, &finding.diagnostic, &fix.changes);
                let action = self.action(&fix, Some(finding));
                actions.extend(action.map(|it| self.with_side_effects(it, purpose.as_ref())));
            }
        }
        let patch = Some(&**self.file.path()).filter(|path| self.workspace.is_patch(path));
        let mut is_on_decimal_unit = false;
        self.each_view(range, |view| {
            let units = unit_fixes(view, range);
            is_on_decimal_unit |= !units.is_empty();
            let origins = Origins::of_tree(view.scope.object.tree());
            let fixes = units.into_iter().chain(pod_fixes(view, range, patch));
            for action in fixes.filter_map(|fix| self.action(&fix.offered(&origins, &secrets)?, None)) {
                if !actions.iter().any(|known| known.edits == action.edits) {
                    let purpose = Purpose::Refactor(vec![view.scope.object.root().place()]);
                    actions.push(self.with_side_effects(action, Some(&purpose)));
                }
            }
        });
        for action in self.field_actions(range.start).unwrap_or_default() {
            if !actions.iter().any(|known| known.edits == action.edits) {
                actions.push(action);
            }
        }
        actions.extend(self.resize_actions(range));
        if is_on_decimal_unit {
            actions.extend(Reading::BOTH.into_iter().filter_map(|reading| self.convert_file(reading)));
        }
        actions.extend(findings.iter().flat_map(|finding| self.ignore_actions(finding)));
        actions
    }

    pub fn fix_all(&self) -> Option<Action> {
        let file = self.workspace.file(self.file.path())?;
        let (old, new) =
            apply_safe_fixes(self.checker, self.workspace, std::slice::from_ref(file), Severity::Info).changed.pop()?;
        let edits = text::edits_between(&old.stream.text(), &new.stream.text());
        self.local_action("Apply podsight's safe fixes".to_owned(), ActionKind::FixAll, edits)
    }

    /// `None` if one of the changes is out of date, or is to a file that SOPS encrypted.
    pub(super) fn edits(&self, changes: &[Change]) -> Option<Edits> {
        let edits = changes.iter().map(|Change { place, text }| {
            let file = if place.file == *self.file.path() { self.file } else { self.workspace.file(&place.file)? };
            if file.is_encrypted() {
                return None;
            }
            let span = file.stream.span_of(place)?;
            Some((place.file.clone(), Edit::new(span, text)))
        });
        let mut edits: Edits = edits.collect::<Option<_>>()?;
        edits.sort_by_key(|(path, edit)| (path.clone(), edit.span));
        edits.dedup();
        Some(edits)
    }

    pub(super) fn action(&self, fix: &OfferedFix, finding: Option<&Finding>) -> Option<Action> {
        let edits = self.edits(&fix.changes)?;
        let kind = if finding.is_some() { ActionKind::QuickFix } else { ActionKind::Refactor };
        let folder = self.file.path().parent().unwrap_or(self.file.path());
        let others = edits.iter().filter(|(path, _)| path != self.file.path());
        let mut others: Vec<String> =
            others.map(|(path, _)| phrase::shorten(&vfs::relative(folder, path), 80)).collect();
        others.dedup();
        // Another file may be the base of other overlays, so the user must know that it changes.
        let title = match others.is_empty() {
            true => fix.title.clone(),
            false => format!("{}, by editing {}", fix.title, phrase::list(&others, "and")),
        };
        Some(Action { title, kind, edits, finding: finding.cloned(), preferred: fix.safe && others.is_empty() })
    }

    /// Says in the title what else the action changes in the builds.
    pub(super) fn with_side_effects(&self, mut action: Action, purpose: Option<&Purpose>) -> Action {
        let Some(purpose) = purpose else { return action };
        let (effects, secrets) = (side_effects(&Proof::new(self.workspace, &action.edits), purpose), self.secrets());
        let distinct: BTreeSet<String> = effects.iter().map(|it| it.show(&secrets)).collect();
        if let Some(first) = effects.first() {
            let more = if distinct.len() > 1 { format!(", and {} more", distinct.len() - 1) } else { String::new() };
            action.title += &format!(" (also changes {}{more})", first.show(&secrets));
            action.preferred = false;
        }
        action
    }

    fn local_action(&self, title: String, kind: ActionKind, edits: Vec<Edit>) -> Option<Action> {
        let edits: Vec<_> = edits.into_iter().map(|edit| (self.file.path().clone(), edit)).collect();
        (!edits.is_empty() && !self.file.is_encrypted()).then_some(Action {
            title,
            kind,
            edits,
            finding: None,
            preferred: false,
        })
    }

    fn convert_file(&self, reading: Reading) -> Option<Action> {
        let (mut all, mut objects) = (Vec::new(), Vec::new());
        self.each_view(self.whole(), |view| {
            objects.push(view.scope.object.root().place());
            let sites = kube::sites(view.scope.object, &view.pods);
            // A claim cannot shrink and is billed by size, so storage is converted only where it is asked for.
            all.extend(sites.iter().filter(|site| site.resource == MEMORY).filter_map(|site| reading.fix(site)));
        });
        let title = format!("Convert all memory in this file to binary units ({})", reading.name());
        if all.len() < 2 {
            return None;
        }
        let action = self.local_action(title, ActionKind::Refactor, fixes::combine(self.file, all.iter()))?;
        Some(self.with_side_effects(action, Some(&Purpose::Refactor(objects))))
    }

    fn ignore_actions(&self, finding: &Finding) -> Vec<Action> {
        let rule = finding.diagnostic.rule;
        // Nothing can be done with a file that does not parse, whatever a comment says.
        if rule.id == "yaml-syntax" {
            return Vec::new();
        }
        let action = |whole_file: bool| {
            let title = format!("Ignore {} {}", rule.id, if whole_file { "in this file" } else { "here" });
            let action =
                self.local_action(title, ActionKind::QuickFix, vec![ignore_edit(self.file, finding, whole_file)?])?;
            Some(Action { finding: Some(finding.clone()), ..action })
        };
        let reaches = if finding.diagnostic.severity == Severity::Error { &[false][..] } else { &[false, true] };
        reaches.iter().copied().filter_map(action).collect()
    }
}

/// Whether `range` touches the entry from its key to the end of its value.
pub(super) fn touches(view: &View, node: Node, range: Span) -> bool {
    let (Some(value), key) = (view.span(node), view.span(node.key())) else { return false };
    match key {
        Some(key) if key.start <= value.start => Span::new(key.start, value.end).overlaps(range),
        _ => value.overlaps(range) || key.is_some_and(|key| key.overlaps(range)),
    }
}

fn unit_fixes(view: &View, range: Span) -> Vec<Fix> {
    let sites = kube::sites(view.scope.object, &view.pods);
    let under_cursor = sites.iter().filter(|site| touches(view, site.node, range));
    under_cursor.flat_map(|site| Reading::BOTH.into_iter().filter_map(|reading| reading.fix(site))).collect()
}

/// `patch` is the file that is asked about, if it is a patch.
pub(super) fn pod_fixes(view: &View, range: Span, patch: Option<&Path>) -> Vec<Fix> {
    let touches = |node: Node| touches(view, node, range);
    let mut found = Vec::new();
    for pod in view.pods.iter().filter(|pod| !pod.is_fragment() && touches(pod.spec)) {
        for container in pod.containers.iter().filter(|container| touches(container.node)) {
            let recommendations = view.scope.vpas().into_iter();
            found.extend(recommendations.filter_map(|vpa| fixes::resources::adopt(container, vpa)));
            found.extend(fixes::resources::add_block(container));
            found.extend(fixes::resources::limit_memory_to_request(container));
            if touches(container.node.get(ProbeKind::Liveness.key())) {
                found.extend(fixes::probes::add_startup_probe(container));
            }
            let commands = Command::all_of(container).filter(|command| touches(command.node));
            found.extend(commands.filter_map(|command| fixes::command::wrap_in_shell(&command)));
        }
        let is_on_key = view.span(pod.spec.key()).is_some_and(|key| Span::new(key.start, key.end + 1).overlaps(range));
        if is_on_key || touches(pod.spec.get("resources")) || pod.containers.iter().any(|it| touches(it.node)) {
            found.extend(fixes::resources::make_guaranteed(pod, patch));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use crate::ide::testing::{check_action, container};

    fn check(title: &str, before: &str, after: &str) {
        check_action(title, &container(before), &container(after));
    }

    #[test]
    fn make_guaranteed() {
        check(
            "Make the pod Guaranteed",
            "resou$0rces:\n  requests:\n    cpu: 100m # idle\n    memory: 1Gi\n  limits: {memory: '2Gi'}",
            "resources:\n  requests:\n    cpu: 100m # idle\n    memory: 2Gi\n  limits: {memory: '2Gi', cpu: 100m}",
        );
    }

    #[test]
    fn add_resources() {
        let block = "resources:\n  requests:\n    cpu: 100m\n    memory: 128Mi\n  limits:\n    memory: 128Mi";
        check("Add a resources block", "args$0: [a]", &format!("args: [a]\n{block}"));
    }

    #[test]
    fn add_startup_probe() {
        let liveness = "livenessProbe:\n  tcpSocket:\n    port: 80";
        let startup = "startupProbe:\n  tcpSocket:\n    port: 80\n  periodSeconds: 10\n  failureThreshold: 30";
        check("Add a startup probe", &format!("$0{liveness}"), &format!("{startup}\n{liveness}"));
    }

    #[test]
    fn units_need_no_finding() {
        let ignore = "# podsight: ignore-file[decimal-memory-unit]\n";
        let pair = |request: &str, limit: &str| {
            format!("{ignore}resources: {{requests: {{memory: {request}}}, limits: {{memory: {limit}}}}}")
        };
        check("Change to 668Mi", &pair("$0700M", "1G"), &pair("668Mi", "1G"));
        check(
            "Convert all memory in this file to binary units (same number)",
            &pair("$0700M", "1G"),
            &pair("700Mi", "1Gi"),
        );
    }

    #[test]
    fn ignore() {
        check(
            "Ignore fractional-bytes here",
            "resources:\n  limits:\n    memory: $01m",
            "resources:\n  limits:\n    # podsight: ignore[fractional-bytes]\n    memory: 1m",
        );
    }
}
