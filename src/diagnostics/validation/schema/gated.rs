//! Fields and values that the server takes only while a feature gate is on.

use std::sync::LazyLock;

use crate::diagnostics::prelude::*;
use crate::schema::Gate::*;
use crate::schema::{FieldIndex, Schema};

pub static RULE: Rule = Rule {
    id: "dropped-field",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A field that the server accepts and silently throws away, usually since its feature gate is off.",
    why: "The object is created as if the field had not been written, and kubectl says nothing. If your cluster has \
          the gate on, say so under `feature-gates` in the settings.",
    example: Example::pod_spec(
        "os: {name: linux}\ncontainers: [{name: web, image: web:1, lifecycle: {stopSignal: SIGQUIT}}]",
        "os: {name: linux}\ncontainers: [{name: web, image: web:1}]",
    ),
    check: Check::Shared,
};

/// The values that are refused while a gate is off.
const VALUES: &[(&str, (&str, Gate))] = &[
    ("core.Toleration.operator", ("Gt", TaintTolerationComparisonOperators)),
    ("core.Toleration.operator", ("Lt", TaintTolerationComparisonOperators)),
    ("StatefulSetUpdateStrategy.type", ("Recreate", StatefulSetRecreateStrategy)),
];

static GATE_OF_VALUE: LazyLock<FieldIndex<(&str, Gate)>> = LazyLock::new(|| FieldIndex::new(VALUES.iter().copied()));

/// The closed gate that makes the server drop the field with this schema.
#[inline]
pub fn dropping(cx: &Context, schema: Schema) -> Option<Gate> {
    schema.dropped_by(cx.scope.settings.features(), cx.object.kind())
}

/// The gate that `text` needs as a value of the field with this schema, if the chosen version has that gate.
pub fn needed_by(cx: &Context, schema: Schema, text: &str) -> Option<Gate> {
    let (_, gate) = GATE_OF_VALUE.get(schema).iter().find(|(value, _)| *value == text)?;
    (cx.version >= gate.introduced()).then_some(*gate)
}

pub fn report(cx: &mut Context, value: Node, gate: Gate) {
    // Nothing is lost where the value only says what happens anyway.
    let is_default = matches!(
        (value.name(), value.text()),
        ("hostUsers", "true")
            | ("procMount", "Default")
            | ("recursiveReadOnly", "Disabled")
            | ("supplementalGroupsPolicy", "Merge")
    );
    let is_empty = value.text().is_empty() && value.is_empty();
    // 1.30 stores a volume's class without reading it.
    let is_kept = gate == VolumeAttributesClass && cx.object.kind() == "PersistentVolume" && !cx.version.since(31);
    if is_default || is_empty || is_kept || value.is_unknown() {
        return;
    }
    let (name, version) = (gate.name(), cx.version);
    let state = match (cx.scope.settings.feature_gates.get(gate), gate.on_by_default_from()) {
        (Some(_), _) => "is off in the settings".to_owned(),
        (None, Some(from)) => format!("is off by default in {version}, and on from {from}"),
        (None, None) => format!("is off by default in {version}"),
    };
    let message =
        format!("The server drops {}, so it does nothing: the feature gate `{name}` {state}.", code(value.name()));
    cx.report(&RULE, value.key(), message);
}

pub fn refuse(cx: &mut Context, value: Node, gate: Gate) {
    let message = format!("{} is refused while the feature gate `{}` is off.", code(value.text()), gate.name());
    cx.invalid(value, message);
}
