//! One mistake, one diagnostic: dropping what only follows from something else that is reported.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rule::Trait;
use super::{Diagnostic, Severity};

pub fn drop_consequences(found: &mut Vec<Diagnostic>) {
    if found.len() < 2 {
        return;
    }
    if found.iter().any(|it| it.rule.id == "unknown-field") {
        found.retain(|it| !it.rule.has(Trait::FromAbsence));
    }
    let slips: FxHashSet<_> =
        found.iter().filter(|it| it.rule.has(Trait::FindsUnitSlip)).map(|it| it.place.clone()).collect();
    found.retain(|it| !it.rule.has(Trait::FromAmount) || !slips.contains(&it.place));
    keep_gravest(found);
}

/// Keeps the gravest diagnostic at each place, once, however many aliases lead there.
fn keep_gravest(found: &mut Vec<Diagnostic>) {
    found.sort_by_key(|it| std::cmp::Reverse(it.severity));
    let (mut gravest, mut seen) = (FxHashMap::default(), FxHashSet::default());
    for it in std::mem::take(found) {
        let place = (it.place.doc, it.place.span);
        let first = *gravest.entry(place).or_insert(found.len());
        let is_further_check = it.rule.has(Trait::OfAdmission)
            && found.get(first).is_some_and(|graver| graver.rule.has(Trait::OfAdmission));
        let graver = if is_further_check { None } else { found.get_mut(first) };
        match graver {
            // A CRD or a LimitRange refuses the amount, and the slip says how it came about and mends it.
            Some(graver)
                if graver.severity > it.severity && it.rule.has(Trait::FindsUnitSlip) && !graver.explains_unit =>
            {
                graver.message += " ";
                graver.message.append(&it.message);
                graver.explains_unit = true;
                graver.fixes.splice(..0, it.fixes);
            }
            Some(graver) if graver.severity > it.severity => {
                let inherits_fixes = graver.fixes.is_empty() && it.severity == Severity::Warning;
                if inherits_fixes {
                    graver.fixes.extend(it.fixes);
                }
            }
            Some(graver)
                if graver.severity == Severity::Error && graver.field == it.field && graver.rule.id != it.rule.id => {}
            _ if seen.insert((place, it.rule.id)) => found.push(it),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::diagnostics::testing::{check_container, check_file, check_pod_spec, findings_of, fixed};
    use crate::diagnostics::{Within, rule};

    const HPA: &str = "---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\n\
                       spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}\n";

    fn problems(text: &str) -> Vec<&'static str> {
        let found = findings_of(text, rule("yaml-syntax").unwrap()).into_iter().map(|it| it.diagnostic);
        found.filter(|it| it.severity > super::Severity::Info).map(|it| it.rule.id).collect()
    }

    #[test]
    fn a_misspelt_or_half_typed_key_proves_no_absence() {
        check_container(
            "livenessProbe: {tcpSocket: {port: http}}\nport: [{name: http, containerPort: 80}]\n#<^^ unknown-field",
        )
        .assert_messages(expect![[r#"
            `port` is not a field of Container. Write `ports`.
        "#]]);
        let deployment = |line: &str| {
            format!(
                "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec:\n  selector: {{matchLabels: {{a: b}}}}\n  template:\n    \
                 metadata: {{labels: {{a: b}}}}\n    spec:\n      containers:\n      - name: web\n        {line}\n        image: web\n{HPA}"
            )
        };
        assert_eq!(problems(&deployment("resource: {requests: {cpu: 1}}")), ["unknown-field"]);
        assert_eq!(problems(&deployment("resour")), ["yaml-syntax"]);
        assert_eq!(problems(&deployment("args: [a]")), ["hpa-missing-request"]);
    }

    #[test]
    fn a_refused_amount_names_its_slip() {
        let range = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: a}\nspec: {limits: [{type: Container, min: {memory: 64Mi}}]}\n---\n";
        let pod = Within::Container
            .wrap("resources: {limits: {memory: 128m}}\n#                            ^^^^ limit-range-bounds");
        check_file(&format!("{range}{pod}")).assert_messages(expect![[r#"
            The memory request of container `web`, 128m, is below the minimum of 64Mi in LimitRange `a`, so the Pod is refused. `128m` is 0.128 bytes: a lower-case `m` means thousandths. With this limit the container never starts. Write `128Mi`.
        "#]]);
    }

    #[test]
    fn a_missing_separator_is_one_mistake() {
        let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}\n";
        check_file(&format!(
            "{account}apiVersion: v1\n#<^^^^^^^^ duplicate-key\nkind: ConfigMap\nmetadata: {{name: a}}"
        ))
        .assert_messages(expect![[r#"
            A second object starts here with no `---` before it, so the first is discarded.
        "#]]);
    }

    #[test]
    fn an_alias_of_the_wrong_type_is_mended_where_it_is_used() {
        let text = "ports: [{containerPort: &port 80}]\nenv: [{name: PORT, value: *port}]";
        check_container(&format!("{text}\n#                         ^^^^^ wrong-type")).assert_messages(expect![[r#"
            `value` takes a string, but `80` is a number.
        "#]]);
        let fixes = fixed(&Within::Container.wrap(text), rule("wrong-type").unwrap());
        assert_eq!(fixes[0].2, Within::Container.wrap(&text.replace("*port", "\"80\"")));
    }

    #[test]
    fn mending_a_name_mends_its_uses() {
        check_pod_spec(
            "
containers: [{name: a, image: a, volumeMounts: [{name: Data, mountPath: /a}]}]
volumes: [{name: Data, emptyDir: {}}]
#                ^^^^ invalid-name",
        )
        .assert_messages(expect![[r#"
            `Data` has capital letters. Use up to 63 lower-case letters, digits and `-`, starting and ending with a letter or digit.
        "#]]);
        let text = Within::PodSpec.wrap(
            "containers: [{name: a, image: a, volumeMounts: [{name: Data, mountPath: /a}]}]\nvolumes: [{name: Data}]",
        );
        assert_eq!(fixed(&text, rule("invalid-name").unwrap())[0].2, text.replace("Data", "data"));
    }

    #[test]
    fn a_piece_of_a_secret_that_reads_as_a_key_is_not_quoted() {
        let text = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {p: ab,hunter2!x}\n";
        let (workspace, files) = crate::diagnostics::testing::workspace(text, Default::default());
        let found = crate::diagnostics::check(&workspace, &files[0]);
        let shown = found[0].diagnostic.show(&crate::secrets::Secrets::of(&workspace));
        assert_eq!((found.len(), shown.field.as_str()), (1, "stringData"));
        assert!(!shown.message.contains("hunter2"), "{}", shown.message);
    }
}
