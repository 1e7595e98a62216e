use crate::diagnostics::prelude::*;
use crate::kube::{GroupKind, Reference, Referent};
use crate::model::Provenance;
use crate::render::helm::CHART_FILE;

macro_rules! chart {
    ($suffix:literal) => {
        concat!(
            "#- Chart.yaml\napiVersion: v2\nname: web\nversion: 1.0.0\n#- templates/web.yaml\n",
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-settings\n---\n",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n  - name: web\n    image: web:1\n",
            "    envFrom:\n    - configMapRef:\n        name: {{ .Release.Name }}-",
            $suffix
        )
    };
}

pub static RULE: Rule = Rule {
    id: "unrendered-config-map",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A pod needs a ConfigMap that is named as its chart's own, and that the chart does not render.",
    why: "The pod waits for it for ever. A name that a template builds from the release's or the chart's name is the \
          chart's own, and one that a value gives is not. It is advice where a chart or an overlay spells out a name that \
          starts with that of the workload or its image, since a script may create that one.",
    example: Example::file(chart!("config"), chart!("settings")),
    check: Check::Reference(check),
};

/// Whether a template builds a name from that of the release or the chart.
fn is_built(name: Node, chart: &Provenance) -> bool {
    let names_release = |origin: Node| {
        let action = origin.tree().source().get(origin.span().range()).unwrap_or_default();
        origin.tree().file().ends_with(CHART_FILE) || (origin.is_unknown() && action.contains(".Release.Name"))
    };
    chart.stand_in_name.is_some_and(|it| name.text().contains(it)) || name.origins().any(names_release)
}

fn is_from_value(cx: &Context, name: Node) -> bool {
    name.origins().any(|origin| {
        let file = origin.tree().file();
        !origin.text().is_empty() && !file.ends_with(CHART_FILE) && !cx.scope.workspace.is_chart_template(file)
    })
}

fn is_named_after_workload(cx: &Context, name: &str) -> bool {
    let images = cx.pods.iter().flat_map(|it| &it.containers).map(|it| it.node.get("image").text());
    let programs = images.map(kube::image::short_name);
    programs
        .chain([cx.object.name()])
        .any(|it| name.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with('-')))
}

/// Whether something that is deployed with it may create a ConfigMap once it runs.
fn may_be_made_later(cx: &Context, name: &str) -> bool {
    let lists = |list: Node, word: &str| list.items().any(|it| it.text() == word || it.text() == "*");
    let creates = |rule: Node| lists(rule.get("resources"), "configmaps") && lists(rule.get("verbs"), "create");
    let mut roles = ["Role", "ClusterRole"].into_iter().flat_map(|it| cx.scope.neighbours(GroupKind::built_in(it)));
    let bundles = cx.scope.deployed(GroupKind::new("trust.cert-manager.io", "Bundle"), "");
    roles.any(|it| it.root().get("rules").items().any(creates)) || bundles.iter().any(|it| it.object.name() == name)
}

fn check<'a>(cx: &mut Context<'a>, reference: &Reference<'a>) {
    let (node, unit) = (reference.node, cx.scope.unit);
    let (Referent::Object { kind, namespace }, Some(name)) = (reference.referent, node.str()) else { return };
    let is_needed = kind.name == "ConfigMap" && !reference.optional && !cx.object.is_custom() && !cx.pods.is_empty();
    if !is_needed || unit.is_base || !unit.gaps.is_empty() || name.contains('$') {
        return;
    }
    let Some(member) = unit.position(cx.object).map(|it| unit.member(it)) else { return };
    if member.is_pulled() || !cx.scope.resolve(kind, namespace, name).is_absent() {
        return;
    }
    let chart = member.history().chart.as_deref();
    // The chart around a subchart may render it.
    let is_subchart = |it: &Provenance| it.chart.ancestors().nth(2).is_some_and(|it| cx.scope.workspace.is_chart(it));
    if chart.is_some_and(|it| is_subchart(it) || is_from_value(cx, node)) {
        return;
    }
    let is_own = chart.is_some_and(|it| is_built(node, it));
    // A near miss is reported as a misspelling.
    let has_near_miss = || cx.scope.neighbours(kind).any(|it| strsim::osa_distance(it.name(), name) <= 1);
    if !(is_own || (is_named_after_workload(cx, name) && !has_near_miss()))
        || may_be_made_later(cx, name)
        || cx.scope.is_deployed_elsewhere(kind, name)
    {
        return;
    }
    let is_mounted = node.ancestors().any(|it| it.name() == "volumes");
    let symptom = if is_mounted { "ContainerCreating (FailedMount)" } else { "CreateContainerConfigError" };
    let source = if chart.is_some() { "chart" } else { "build" };
    let message = format!(
        "This {source} has no ConfigMap {}. Unless something else creates it, the pod stays in {symptom}. Add it, or correct the name.",
        code(name)
    );
    let diagnostic = cx.report(&RULE, node, message);
    if !is_own {
        diagnostic.severity = Severity::Info;
    }
}
