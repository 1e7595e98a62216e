//! What looks like a mistake under Flux and is none. Each test also has the nearest thing that is one.

use expect_test::expect;

use crate::project::Project;
use crate::quiet::check;

const HOST: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web, namespace: shop}\ndata: {host: '${DOMAIN}'}\n";
const VARIABLES: &str = ", postBuild: {substitute: {APP: web}}";

fn kustomization(name: &str, source: &str, rest: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1h, prune: true, sourceRef: {{kind: GitRepository, name: {source}}}{rest}}}\n"
    )
}

/// A Kustomization from `source` whose ConfigMap reads `DOMAIN`, which nothing sets.
fn unset_variable(source: &str) -> String {
    let web = kustomization("web", source, &format!(", path: ./web{VARIABLES}"));
    format!("#- cluster/web.yaml\n{web}#- web/host.yaml\n{HOST}")
}

/// The root gives `DOMAIN` to each Kustomization in `apps`.
fn patched_tree() -> String {
    let patch = "[{op: add, path: /spec/postBuild/substitute/DOMAIN, value: example.com}]";
    let root = format!(", path: ./apps, patches: [{{target: {{kind: Kustomization}}, patch: '{patch}'}}]");
    format!(
        "#- cluster/root.yaml\n{}#- apps/web/kustomization.yaml\nresources: [web.yaml]\n#- apps/web/web.yaml\n{}\
         #- base/web/host.yaml\n{HOST}",
        kustomization("root", "flux-system", &root),
        kustomization("web", "flux-system", &format!(", path: ./base/web{VARIABLES}")),
    )
}

#[test]
fn a_path_in_another_repository_or_in_an_archive_does_not_unseat_the_root() {
    let others = [
        ("apps/crds/crds.yaml", kustomization("crds", "upstream", VARIABLES)),
        ("apps/crds/crds.yaml", kustomization("crds", "upstream", &format!(", path: ./{VARIABLES}"))),
        (".archive/root.yaml", kustomization("old", "flux-system", ", path: ./cluster")),
    ];
    for (path, other) in others {
        check(
            &format!("{}#- {path}\n{other}", patched_tree()),
            ("${DOMAIN}", "${ZONE}"),
            expect![[r#"
            --
            base/web/host.yaml:4:17: error[unset-variable]: Nothing sets `ZONE`, so the whole Kustomization fails from Flux 2.9 on. Set it in `postBuild`, or write `$${ZONE}` to keep the text.
        "#]],
        );
    }
}

#[test]
fn a_kustomization_that_nothing_lists_would_get_the_patches_of_the_root() {
    let old = kustomization("old", "flux-system", &format!(", path: ./base/web{VARIABLES}"));
    let text = format!("{}#- apps/web/old.yaml\n{old}", patched_tree());
    check(
        &text,
        ("#- apps/web/old.yaml", "#- second/old.yaml"),
        expect![[r#"
        --
        base/web/host.yaml:4:17: error[unset-variable]: Nothing sets `DOMAIN`, so the whole Kustomization fails from Flux 2.9 on. Set it in `postBuild`, or write `$${DOMAIN}` to keep the text. (In Kustomization `old`.)
    "#]],
    );
}

#[test]
fn a_post_renderer_may_fit_a_chart_that_is_not_pulled() {
    let text = "#- podsight.toml\nrepository-urls = ['https://git.example.com/infra']\n#- release.yaml\n\
        apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: flux-system, namespace: flux-system}\n\
        spec: {interval: 1h, url: 'https://charts.example.com'}\n---\n\
        apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: flux-system}\n\
        spec:\n  interval: 1h\n  chart: {spec: {version: 1.0.0, chart: web, sourceRef: {kind: HelmRepository, name: flux-system}}}\n  \
        postRenderers:\n  - kustomize:\n      images: [{name: nginx, newTag: '1.29'}]\n      \
        patches: [patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}']\n\
        #- charts/web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n\
        #- charts/web/templates/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}\n";
    let local =
        ("chart: web, sourceRef: {kind: HelmRepository", "chart: ./charts/web, sourceRef: {kind: GitRepository");
    check(
        text,
        local,
        expect![[r#"
        --
        release.yaml:14:23: warning[kustomize-unused-image]: No container has the image `nginx`, so this entry does nothing. Write the whole name as the base gives it, or remove the entry.
        release.yaml:15:24: error[patch-matches-nothing]: This patch for `Deployment/web` matches no object, so the build fails. Correct its `apiVersion`, `kind` or name, or give it a `target`.
    "#]],
    );
}

#[test]
fn the_values_of_the_instance_chart_give_the_version_and_the_source() {
    let text = format!(
        "{}#- flux/release.yaml\n\
         apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: flux-instance, namespace: flux-system}}\n\
         spec: {{interval: 1h, chartRef: {{kind: OCIRepository, name: flux}}, valuesFrom: [{{kind: ConfigMap, name: flux}}]}}\n\
         #- flux/values.yaml\ninstance: {{distribution: {{version: 2.7.2}}, sync: {{kind: GitRepository, name: home}}}}\n",
        unset_variable("home"),
    );
    check(
        &text,
        ("2.7.2", "2.9.0"),
        expect![[r#"
        web/host.yaml:4:17: warning[unset-variable]: Nothing sets `DOMAIN`, so Flux replaces it with nothing. Set it in `postBuild`, or write `$${DOMAIN}` to keep the text.
        --
        web/host.yaml:4:17: error[unset-variable]: Nothing sets `DOMAIN`, so the whole Kustomization fails from Flux 2.9 on. Set it in `postBuild`, or write `$${DOMAIN}` to keep the text.
    "#]],
    );
}

#[test]
fn a_webhook_may_give_any_variable() {
    let text = format!(
        "{}#- flux/release.yaml\n\
         apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: kustomize-mutating-webhook}}\n\
         spec: {{interval: 1h, chartRef: {{kind: OCIRepository, name: webhook}}}}\n",
        unset_variable("flux-system"),
    );
    check(
        &text,
        ("kustomize-mutating", "other"),
        expect![[r#"
        --
        web/host.yaml:4:17: error[unset-variable]: Nothing sets `DOMAIN`, so the whole Kustomization fails from Flux 2.9 on. Set it in `postBuild`, or write `$${DOMAIN}` to keep the text.
    "#]],
    );
}

#[test]
fn an_instance_that_leads_back_to_the_root_does_not_unseat_it() {
    let instance = "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux, namespace: flux-system}\n\
                    spec: {sync: {kind: GitRepository, url: 'https://git.example.com/infra', ref: refs/heads/main, path: cluster}}\n";
    let text = format!("{}#- apps/zone/instance.yaml\n{instance}", patched_tree());
    Project::of_text(&text).run("list units").assert_output(expect![[r#"
          Environment  Unit                                 File
          cluster      FluxInstance flux (cluster)          apps/zone/instance.yaml
          cluster      Kustomization flux-system (cluster)  apps/zone/instance.yaml
          cluster      Kustomization root (cluster)         cluster/root.yaml
          cluster      Kustomization web (cluster)          apps/web/web.yaml
        [status 0]
    "#]]);
}

#[test]
fn the_tag_of_the_source_that_installs_flux_is_its_version() {
    let text = format!(
        "{}#- flux/source.yaml\n\
         apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {{name: manifests, namespace: flux-system}}\n\
         spec: {{interval: 1h, url: 'oci://registry.example.com/fluxcd/flux-manifests', ref: {{tag: v2.4.0}}}}\n",
        unset_variable("flux-system"),
    );
    check(
        &text,
        ("flux-manifests", "other"),
        expect![[r#"
        web/host.yaml:4:17: warning[unset-variable]: Nothing sets `DOMAIN`, so Flux replaces it with nothing. Set it in `postBuild`, or write `$${DOMAIN}` to keep the text.
        --
        web/host.yaml:4:17: error[unset-variable]: Nothing sets `DOMAIN`, so the whole Kustomization fails from Flux 2.9 on. Set it in `postBuild`, or write `$${DOMAIN}` to keep the text.
    "#]],
    );
}

#[test]
fn a_kustomization_that_nothing_lists_would_get_a_namespace_from_above() {
    let text = format!(
        "#- cluster/root.yaml\n{}#- apps/kustomization.yaml\nresources: []\n#- apps/web/web.yaml\n{}#- apps/web/app/host.yaml\n{}",
        kustomization("root", "flux-system", ", path: ./apps"),
        kustomization("web", "flux-system", ", path: ./apps/web/app"),
        HOST.replace(", namespace: shop", ""),
    );
    check(
        &text,
        ("resources: []", "resources: [web/web.yaml]"),
        expect![[r#"
        --
        apps/web/app/host.yaml:3:18: error[missing-namespace]: This ConfigMap has no namespace, and Flux has no default, so `Kustomization/web` fails. Set one here, or `targetNamespace` there.
    "#]],
    );
}

#[test]
fn two_owners_are_found_only_in_the_cluster_that_has_both() {
    let owner = |name: &str| kustomization(name, "flux-system", ", path: ./shared");
    let project = Project::new(&[
        ("clusters/bad/all.yaml", &(owner("one") + &owner("two"))),
        ("clusters/good/all.yaml", &owner("one")),
        ("shared/host.yaml", HOST),
    ]);
    let environments = |flags: &str| {
        project.run(&format!("check --format json{flags}")).json()["diagnostics"][0]["environments"].to_string()
    };
    assert_eq!(
        [environments(""), environments(" --env bad"), environments(" --env good")],
        [r#"["bad"]"#, r#"["bad"]"#, "null"]
    );
}
