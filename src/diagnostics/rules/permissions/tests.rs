use crate::diagnostics::testing::{check_file, check_with};
use crate::kube::Version;
use crate::model::Settings;

const ROLE: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: web}\nrules:";

#[test]
fn each_way_to_grant_nothing_is_named() {
    check_file(&format!(
        "{ROLE}{}",
        "
- {apiGroups: [''], resources: [pod], verbs: [get]}
#                               ^^^ rbac-grants-nothing: Did you mean `pods`?
- {apiGroups: [''], resources: [pods/logs], verbs: [get]}
#                               ^^^^^^^^^ rbac-grants-nothing: Did you mean `pods/log`?
- {apiGroups: [''], resources: [secrets], verbs: [read]}
#                                                 ^^^^ rbac-grants-nothing: is not a verb
- {apiGroups: [apps/v1], resources: [statefulsets], verbs: [get]}
#              ^^^^^^^ rbac-grants-nothing: are in the group `apps`
- {apiGroups: [''], resources: [nodes], verbs: [get]}
#                               ^^^^^ rbac-grants-nothing: need a ClusterRole
"
    ));
}

#[test]
fn one_combination_that_may_grant_is_enough() {
    check_file(&format!(
        "{ROLE}{}",
        "
- {apiGroups: ['', extensions, apps], resources: [deployments, nodes], verbs: [get, read]}
- {apiGroups: [''], resources: [namespaces], verbs: [get]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind]}
- {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use]}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get]}
- {apiGroups: [apps], resources: ['*/scale', deployments/finalizers], verbs: [update]}
"
    ));
}

#[test]
fn a_wildcard_covers_only_what_the_chosen_version_has() {
    let role = format!("{ROLE}\n- {{resources: ['*'], apiGroups: [scheduling.k8s.io], verbs: [get]}}\n");
    check_file(&role);
    check_with(
        &format!("{role}#              ^^^ rbac-grants-nothing: has a namespace\n"),
        Settings { kubernetes_version: Version::OLDEST, ..Settings::default() },
    );
}
