//! The objects that Helm gives a template besides its values.

use std::collections::BTreeSet;

use super::dependencies::Instance;
use super::release::Release;
use super::values::{Layer, Trees};
use crate::kube::Object;
use crate::model::HelmVersion;
use crate::render::Reader;
use crate::schema;
use crate::template::{Data, Entry, Function, ListKind, MapKind, Origin, Shape, Source, Value, files};
use crate::yaml::{Kind, Node};

const fn plain(name: &'static str, fields: &'static [(&'static str, &'static str)]) -> Shape {
    Shape { name, fields, methods: &[], text: None }
}

pub static CHART: Shape = plain(
    "struct { chart.Metadata; IsRoot bool }",
    &[
        ("Name", "name?"),
        ("Home", "home?"),
        ("Sources", "sources?"),
        ("Version", "version?"),
        ("Description", "description?"),
        ("Keywords", "keywords?"),
        ("Maintainers", "maintainers?"),
        ("Icon", "icon?"),
        ("APIVersion", "apiVersion?"),
        ("Condition", "condition?"),
        ("Tags", "tags?"),
        ("AppVersion", "appVersion?"),
        ("Deprecated", "deprecated?"),
        ("Annotations", "annotations?"),
        ("KubeVersion", "kubeVersion?"),
        ("Dependencies", "dependencies?"),
        ("Type", "type?"),
        ("IsRoot", "IsRoot"),
    ],
);
static MAINTAINER: Shape = plain("*chart.Maintainer", &[("Name", "name?"), ("Email", "email?"), ("URL", "url?")]);
static DEPENDENCY: Shape = plain(
    "*chart.Dependency",
    &[
        ("Name", "name"),
        ("Version", "version?"),
        ("Repository", "repository"),
        ("Condition", "condition?"),
        ("Tags", "tags?"),
        ("Enabled", "enabled?"),
        ("ImportValues", "import-values?"),
        ("Alias", "alias?"),
    ],
);
static CAPABILITIES: Shape = plain(
    "*chartutil.Capabilities",
    &[("KubeVersion", "KubeVersion"), ("APIVersions", "APIVersions"), ("HelmVersion", "HelmVersion")],
);
static BUILD: Shape = plain(
    "version.BuildInfo",
    &[
        ("Version", "version?"),
        ("GitCommit", "git_commit?"),
        ("GitTreeState", "git_tree_state?"),
        ("GoVersion", "go_version?"),
    ],
);
static KUBE_VERSION: Shape = Shape {
    name: "chartutil.KubeVersion",
    fields: &[("Version", "Version"), ("Major", "Major"), ("Minor", "Minor")],
    methods: &[
        Function::new("GitVersion", "", ": The same as `Version`.", |_, a| Ok(version_of(&a[0]))),
        Function::new("String", "", ": The same as `Version`.", |_, a| Ok(version_of(&a[0]))),
    ],
    text: Some(version_of),
};
static API_VERSIONS: Shape = Shape {
    name: "chartutil.VersionSet",
    fields: &[],
    methods: &[Function::new(
        "Has",
        "s",
        "API: Whether the cluster serves `group/version` or `group/version/Kind`.",
        |_, a| Ok(Value::bool(a[0].as_list().unwrap_or_default().iter().any(|it| it.str() == a[1].str()))),
    )],
    text: None,
};

fn version_of(kube_version: &Value) -> Value {
    kube_version.get("Version").unwrap_or_default()
}

pub fn release(release: &Release) -> Value {
    let strings = [("Name", &*release.name), ("Namespace", &release.namespace), ("Service", "Helm")];
    let strings = strings.map(|(key, it)| (key, Value::string(it)));
    let others = [
        ("IsInstall", Value::bool(release.revision == 1)),
        ("IsUpgrade", Value::bool(release.revision > 1)),
        ("Revision", Data::Int(release.revision.into()).into()),
    ];
    Value::record(MapKind::Any, strings.into_iter().chain(others))
}

/// What a CustomResourceDefinition adds to `.Capabilities.APIVersions`.
pub fn served_kinds(crd: &Object) -> Vec<String> {
    let (group, kind) = (crd.spec().get("group").text(), crd.spec().at("names.kind").text());
    let versions = crd.spec().get("versions").items().filter(|it| it.get("served").bool() != Some(false));
    let names = versions.map(|it| it.get("name").text());
    names.flat_map(|version| [format!("{group}/{version}"), format!("{group}/{version}/{kind}")]).collect()
}

/// What a cluster of this version serves by default, with the CRDs that are available.
pub fn capabilities(reader: Reader, release: &Release, helm: HelmVersion) -> Value {
    let mut served = BTreeSet::new();
    let mut add = |api: &str, kind: &str| served.extend([api.to_owned(), format!("{api}/{kind}")]);
    let is_stable = |api: &str| !api.contains("alpha") && !api.contains("beta");
    schema::kinds(release.version)
        .filter(|it| is_stable(it.api_version()))
        .for_each(|it| add(it.api_version(), it.name()));
    for crd in reader.custom_definitions().filter(|it| !reader.unrecorded().is_chart_template(it.tree().file())) {
        served.extend(served_kinds(crd));
    }
    if !release.api_versions.is_empty() {
        served = schema::kinds(release.version).map(|it| it.api_version().to_owned()).collect();
        served.extend(release.api_versions.iter().cloned());
    }
    capabilities_with(&release.seen_version(), served.iter().map(String::as_str), helm)
}

/// `version` is that of Kubernetes, such as `1.34.0`.
pub fn capabilities_with<'a>(version: &str, served: impl Iterator<Item = &'a str>, helm: HelmVersion) -> Value {
    let mut numbers = version.split('.');
    let (major, minor) = (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default());
    let of_strings = |shape: &'static Shape, texts: &[&str]| {
        Value::record(
            MapKind::Named(shape),
            shape.fields.iter().zip(texts).map(|(it, text)| (it.0, Value::string(text))),
        )
    };
    let fields = [
        ("KubeVersion", of_strings(&KUBE_VERSION, &[&format!("v{version}"), major, minor])),
        ("APIVersions", Value::list(ListKind::Named(&API_VERSIONS), served.map(Value::string))),
        ("HelmVersion", of_strings(&BUILD, &[&helm.to_string(), "", "clean", ""])),
    ];
    Value::record(MapKind::Named(&CAPABILITIES), fields)
}

pub fn files(instance: &Instance) -> Value {
    let entries = instance.chart.files.iter().map(|(name, part)| Entry::new(name, Data::Bytes(part.clone()).into()));
    Value::map(MapKind::Named(&files::FILES), entries)
}

/// `.Chart`.
pub fn chart(instance: &Instance, is_root: bool, trees: &mut Trees) -> Value {
    let chart = structure(&CHART, trees.number(instance.chart.tree(), Layer::Metadata), instance.chart.metadata());
    let enabled = instance.chart.dependencies().filter(|it| !instance.disabled.contains(&it.alias()));
    let dependencies = enabled.map(|entry| {
        let dependency = structure(&DEPENDENCY, trees.number(entry.tree, Layer::Metadata), entry.node);
        with_fields(dependency, [("Name", Value::string(entry.alias())), ("Enabled", Value::bool(true))])
    });
    let dependencies = Value::list(ListKind::Any, dependencies);
    let name = Value::string(instance.name).with(chart.get("Name").unwrap_or_default().origin);
    with_fields(chart, [("Name", name), ("IsRoot", Value::bool(is_root)), ("Dependencies", dependencies)])
}

/// Gives `.Chart.Version` other build metadata, which is what follows a `+`.
pub fn add_to_version(chart: &Value, metadata: &str, origin: Origin) {
    if let Data::Map(map) = &chart.data
        && let Some(old) = map.get("Version").filter(Value::is_str)
    {
        let version = old.str().split('+').next().unwrap_or_default();
        map.set("Version", Value::string(&format!("{version}+{metadata}")).with(origin));
    }
}

/// Helm 4 gives `.Chart` as a map, so a misspelt field is empty there, and no error.
pub fn as_plain_map(value: Value) -> Value {
    match &value.data {
        Data::Map(map) if matches!(map.kind, MapKind::Named(_)) => {
            let entries = map.entries().clone();
            Value::map(
                MapKind::Any,
                entries.iter().map(|it| Entry { value: as_plain_map(it.value.clone()), ..it.clone() }),
            )
        }
        _ => match value.as_list() {
            Some(items) => Value::list(ListKind::Any, items.iter().cloned().map(as_plain_map)),
            None => value,
        },
    }
}

pub fn with_fields<const N: usize>(structure: Value, fields: [(&str, Value); N]) -> Value {
    if let Data::Map(map) = &structure.data {
        fields.into_iter().for_each(|(name, value)| map.set(name, value));
    }
    structure
}

/// Reads `node` into a struct, as Go does: a field that is left out has the empty value of its type.
fn structure(shape: &'static Shape, tree: u32, node: Node) -> Value {
    let field = |(name, key): &(&'static str, &str)| {
        let node = node.get(key.trim_end_matches('?'));
        let value = match *name {
            "Deprecated" | "Enabled" | "IsRoot" => Value::bool(node.bool() == Some(true)),
            "Tags" if std::ptr::eq(shape, &CHART) => string(tree, node),
            "Sources" | "Keywords" | "Tags" => Value::list(ListKind::Strings, node.items().map(|it| string(tree, it))),
            "Maintainers" => Value::list(ListKind::Any, node.items().map(|it| structure(&MAINTAINER, tree, it))),
            "ImportValues" => Value::list(ListKind::Any, node.items().map(|it| Value::of_node(tree, it))),
            "Annotations" => Value::record(MapKind::Strings, node.entries().map(|(key, it)| (key, string(tree, it)))),
            _ => string(tree, node),
        };
        (*name, value)
    };
    Value::record(MapKind::Named(shape), shape.fields.iter().map(field))
}

/// A number loses its spelling on the way, so that `1.10` becomes `1.1`.
fn string(tree: u32, node: Node) -> Value {
    let value = match node.kind() {
        Kind::Absent => return Value::string(""),
        Kind::Null => Value::string(""),
        Kind::Int | Kind::Float | Kind::Bool => Value::string(&node.to_json().to_string()),
        Kind::Unknown if node.style() == crate::yaml::Style::Plain && !node.text().contains(' ') => Value::unknown(),
        _ => Value::string(node.text()),
    };
    value.with(Origin::of(Source::Node(tree, node.id())))
}

/// The fields and methods of what `steps` lead to from a template's root, each with what is known of it.
pub fn members(steps: &[&str]) -> Vec<(&'static str, &'static str)> {
    let shape = match steps {
        [] => {
            return vec![
                ("Values", "The defaults, with the user's values laid over them."),
                ("Release", "The release that is installed."),
                ("Chart", "What `Chart.yaml` says."),
                ("Capabilities", "What the cluster serves."),
                ("Files", "The chart's other files."),
                ("Template", "The template that is being rendered."),
                ("Subcharts", "The root of each subchart's templates, by its name."),
            ];
        }
        ["Release"] => {
            return ["Name", "Namespace", "Service", "Revision", "IsInstall", "IsUpgrade"].map(|it| (it, "")).into();
        }
        ["Template"] => return vec![("Name", ""), ("BasePath", "")],
        ["Chart"] => &CHART,
        ["Files"] => &files::FILES,
        ["Capabilities"] => &CAPABILITIES,
        ["Capabilities", "KubeVersion"] => &KUBE_VERSION,
        ["Capabilities", "APIVersions"] => &API_VERSIONS,
        ["Capabilities", "HelmVersion"] => &BUILD,
        _ => return Vec::new(),
    };
    shape.fields.iter().map(|it| (it.0, "")).chain(shape.methods.iter().map(|it| (it.names, it.summary()))).collect()
}
