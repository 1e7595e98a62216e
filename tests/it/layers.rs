//! The order of the layers, as docs/architecture.md gives it.

use std::fs;
use std::path::Path;

/// A layer may import those in earlier rows.
const LAYERS: &[&[&str]] = &[
    &["text", "vfs"],
    &["yaml"],
    &["schema"],
    &["kube"],
    &["phrase", "message"],
    &["template"],
    &["policy"],
    &["model"],
    &["render"],
    &["workspace"],
    &["describe"],
    &["secrets"],
    &["project", "compare", "log"],
    &["diagnostics", "pull", "unittest"],
    &["report"],
    &["ide"],
    &["server", "cli", "fuzzing"],
];

/// Crates that only one layer may use.
const CONFINED: &[(&str, &str)] =
    &[("tower_lsp", "server"), ("tokio", "server"), ("clap", "cli"), ("anstream", "cli"), ("ureq", "pull")];

/// Ways to the disk, which only `vfs` may take.
const DISK_CALLS: &[&str] =
    &["std::fs", "tempfile::", "notify::", "WalkBuilder", ".exists()", ".is_dir()", "canonicalize(", ".read_dir("];

fn rank(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&layer))
}

/// The first segment of each path that follows `prefix`, looking into `{a::b, c}` groups.
fn segments_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let name = |path: &'a str| path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let mut found = Vec::new();
    for rest in code.split(prefix).skip(1) {
        found.push(name(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => found.push(name(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    found
}

/// What `code`, a module `depth` levels below the crate's root, imports but must not.
fn violations(layer: &str, depth: usize, code: &str) -> Vec<String> {
    let own = rank(layer).unwrap_or_else(|| panic!("`{layer}` is not a known layer"));
    let code = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let imports = [segments_after(&code, "crate::"), segments_after(&code, &"super::".repeat(depth))].concat();
    let upward = imports.into_iter().filter(|&other| other != layer && rank(other).is_some_and(|rank| rank >= own));
    let confined = CONFINED.iter().filter(|(name, owner)| *owner != layer && code.contains(&format!("{name}::")));
    upward.chain(confined.map(|(name, _)| *name)).map(String::from).collect()
}

#[test]
fn layers_import_only_downwards() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut seen = 0;
    for entry in ignore::WalkBuilder::new(&source).standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        let module = path.strip_prefix(&source).unwrap().with_extension("");
        let parts: Vec<_> = module.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        if path.extension().is_some_and(|it| it == "rs") && !matches!(parts[..], ["lib" | "main"]) {
            let found = violations(parts[0], parts.len(), &fs::read_to_string(&path).unwrap());
            assert!(found.is_empty(), "{} must not import {found:?}", path.display());
            let code = fs::read_to_string(&path).unwrap();
            let product = code.split("#[cfg(test)]\nmod ").next().unwrap().split("#[cfg(test)]\nfn ").next().unwrap();
            let is_test = parts.iter().any(|part| ["tests", "replay", "testing", "fuzzing"].contains(part));
            let touches = DISK_CALLS.iter().find(|call| product.contains(**call));
            let is_check = product.contains("SecretCheck for");
            assert!(parts[0] == "secrets" || !is_check, "{} gets around the check for secrets", path.display());
            assert!(is_test || parts[0] == "vfs" || touches.is_none(), "{} uses {touches:?}", path.display());
            seen += 1;
        }
    }
    assert!(seen > LAYERS.len());
}

#[test]
fn every_form_of_import_is_seen() {
    assert_eq!(violations("kube", 2, "use crate::{\n  yaml::{a, cli},\n  ide,\n}; use crate::kube::X;"), ["ide"]);
    assert_eq!(violations("cli", 2, "super::super::server::run(); tokio::spawn(x)"), ["server", "tokio"]);
}

/// What the layers up to `model` must not know. Above those, only `render` has names for a tool's own objects.
#[test]
fn tools_are_known_only_where_they_belong() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for entry in ignore::WalkBuilder::new(&source).standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        let Ok(code) = fs::read_to_string(&path) else { continue };
        let name = path.strip_prefix(&source).unwrap().to_str().unwrap().replace('\\', "/");
        let product = code.split("#[cfg(test)]\nmod ").next().unwrap();
        let product = product.lines().filter(|it| !it.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        let layer = name.split('/').next().unwrap();
        let mut forbidden = vec![];
        if ["text", "vfs", "yaml", "model"].contains(&layer) {
            forbidden.extend(["Chart.yaml", "values.yaml", "helm::", "kustomization.yaml"]);
        }
        if layer == "render" && !name.starts_with("render/deploy/flux/") && !name.ends_with("/rules.rs") {
            forbidden.push("\"HelmRelease\"");
        }
        if layer == "render" && !name.starts_with("render/deploy/argo/") {
            forbidden.extend(["\"Application\"", "\"ApplicationSet\""]);
        }
        if layer == "workspace" || (layer == "render" && name != "render/kustomize/kustomization.rs") {
            forbidden.push("downcast_");
        }
        found.extend(forbidden.iter().filter(|it| product.contains(**it)).map(|it| format!("{name}: {it}")));
    }
    assert_eq!(found, [""; 0]);
}
