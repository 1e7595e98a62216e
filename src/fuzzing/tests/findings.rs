//! Inputs that fuzzing found to fail, cut down to what matters.

use crate::fuzzing::{editing, patches, quantities, repositories, templates};

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n  - name: web\n";

#[test]
fn an_ignore_comment_is_not_put_inside_a_scalar() {
    quantities("3\u{1e}384Mi\r\nx");
    editing(&format!("{POD}    env: [{{name: A, value: 'a\n      b', bogus: 1}}]\n"));
    templates(&format!("{POD}    env: [{{name: A, value: 'a\n      {{{{ b }}}}', bogus: 1}}]\n"));
    patches(
        "resources: [../base]\npatches:\n- target: {kind: Deployment}\n  patch: |\n    - {op: add, path: /spec/bogus, value: 1}\n",
    );
}

#[test]
fn a_tie_between_neighbours_does_not_depend_on_which_was_edited_last() {
    let pod = |app: &str| POD.replace("{name: web}", &format!("{{name: web, labels: {{app: {app}}}}}"));
    let service =
        "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {selector: {app: shop}, ports: [{port: 80}]}\n";
    editing(&format!("{}---\n{service}---\n{}", pod("\u{1e}a\u{1e}b\u{1e}"), pod("c")));
}

#[test]
fn a_space_is_offered_after_a_colon_only_where_the_line_then_parses() {
    for value in ["`web", "@web", "*web", "[web", "'web", "\"web\"", "1"] {
        editing(&format!("apiVersion: v1\nkind: Pod\nmetadata:\n  name:{value}\n"));
    }
    editing("{apiVersion: v1, kind: Pod, metadata:\n  name:web}\n");
}

#[test]
fn a_very_long_key_can_be_copied() {
    let probe = format!("livenessProbe: {{httpGet: {{port: 80, ? {}: {{a: b}}}}}}", "k".repeat(1100));
    editing(&format!("{POD}    {probe}\n"));
    editing(&format!("apiVersion: v1\nkind: Pod\nspec: {{containers: [{{name: web, {probe}}}]}}\n"));
}

#[test]
fn a_separator_does_not_take_a_line_out_of_its_template() {
    templates("apiVersion: v1\nkind: Pod\nmetadata:\n  name: \u{1} {{ a }}\napiVersion: {{ .b | $c }}\nkind: Job\n");
    templates(
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name:\u{1}\0 {{- if .a }}\napiVersion: {{ .b | $c }}\nkind: Job\n",
    );
}

#[test]
fn fixing_all_may_change_a_part_of_a_key_or_a_value() {
    editing(&format!("{POD}    env: [{{name: A, value: 1}}]\n  nodeSelector: {{beta.kubernetes.io/os: linux}}\n"));
}

#[test]
fn the_root_of_a_repository_without_git_follows_the_paths_that_tell_it() {
    repositories(
        "#- apps/web.yaml\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}\n#- flux/apps.yaml\n\
         apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps, namespace: flux-system}\n\
         spec:\n  sourceRef: {kind: GitRepository, name: flux-system}\n  path: \u{1e}apps\u{1e}gone\u{1e}\n",
    );
}
