use super::wrong_type::{could_be, fits};
use super::{copy_of, slot};
use crate::diagnostics::prelude::*;
use crate::schema::{Field, Schema, Type};

pub static RULE: Rule = Rule {
    id: "unknown-field",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "A field that the type does not have: misspelt, misplaced, removed, or newer than the chosen version.",
    why: "kubectl refuses an object with an unknown field. Tools that validate less strictly drop the field in \
          silence, which is worse. Names are case-sensitive. It is advice if only a catalogue's schema lacks the field, \
          and has none like it.",
    example: Example::container("imagePullpolicy: Always", "imagePullPolicy: Always"),
    check: Check::Shared,
};

/// Fields of API versions that are gone: the type, the old field, the field that replaces it, and how to say so.
const REPLACED: &[(&str, &str, &str, &str)] = &[
    ("IngressBackend", "serviceName", "service", "`service.name`"),
    ("IngressBackend", "servicePort", "service", "`service.port.number` or `service.port.name`"),
    ("IngressSpec", "backend", "defaultBackend", "`defaultBackend`"),
    ("ServiceSpec", "topologyKeys", "trafficDistribution", "`trafficDistribution`"),
    ("ResourceMetricSource", "targetAverageUtilization", "target", "`target.averageUtilization`"),
    ("ResourceMetricSource", "targetAverageValue", "target", "`target.averageValue`"),
    ("CustomResourceDefinitionSpec", "version", "versions", "`versions`"),
    ("CustomResourceDefinitionSpec", "validation", "versions", "`schema` in each of `versions`"),
];

/// False for keys that a tool fills in or takes away first.
pub fn is_meant_for_the_server(cx: &Context, value: Node) -> bool {
    let is_sops = value.name() == "sops" && value.parent() == Some(cx.object.root()) && value.get("mac").is_written();
    let is_patch_directive = ["$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/"]
        .iter()
        .any(|directive| value.name().starts_with(directive));
    !value.key().is_unknown() && !is_sops && !is_patch_directive
}

/// Returns the map and the field that were probably meant.
pub fn report<'a>(
    cx: &mut Context<'a>,
    value: Node<'a>,
    schema: Schema<'a>,
    root: Schema<'a>,
) -> Option<(Node<'a>, &'a str)> {
    let (map, key, name) = (value.parent()?, value.key(), value.name());
    let owner = match schema.name() {
        Some(owner) => owner.to_owned(),
        // A kustomization need not state its kind.
        None if map == cx.object.root() && cx.object.kind().is_empty() => "Kustomization".to_owned(),
        None if map == cx.object.root() => phrase::shorten(cx.object.kind(), 60),
        None => slot(map),
    };
    let problem = format!("{} is not a field of {owner}", code(name));

    if let Some(Field { name, versions, .. }) = schema.fields_of_any_version().find(|field| field.name == name) {
        let (tense, edge) =
            if cx.version < versions.since { ("arrives in", versions.since) } else { ("was last in", versions.until) };
        cx.report(&RULE, key, format!("{problem} in Kubernetes {}. It {tense} {edge}.", cx.version));
        return Some((map, name));
    }
    if let Some((.., field, advice)) = REPLACED.iter().find(|it| Some(it.0) == schema.name() && it.1 == name) {
        cx.report(&RULE, key, format!("{problem} any more. Write {advice}."));
        return Some((map, field));
    }

    let near = phrase::nearest(name, schema.fields().map(|field| field.name)).and_then(|near| schema.field(near));
    let is_respelling = near.is_some_and(|near| letters(near.name).eq(letters(name)));
    if let Some(right_place) = RightPlace::of(cx, value, schema, root)
        && !is_respelling
    {
        let (place, fix) = right_place.remedy(value);
        let (at, to) = match right_place {
            RightPlace::Above { .. } => ("one level up, beside", "one level up, beside"),
            RightPlace::Below { .. } | RightPlace::Unwritten { .. } => ("in", "into"),
        };
        cx.report(&RULE, key, format!("{problem}. It belongs {at} {place}."))
            .fix(format!("Move it {to} {place}"), fix.into_iter().flatten());
        return Some(match right_place {
            RightPlace::Above { holder } => (holder.parent()?, name),
            RightPlace::Below { target } => (target, name),
            RightPlace::Unwritten { field } => (map, field),
        });
    }
    let Some(near) = near else {
        let is_borrowed = schema.name().is_none() && cx.scope.borrowed_schema().is_some();
        let diagnostic = cx.report(&RULE, key, format!("{problem}."));
        if is_borrowed {
            diagnostic.severity = Severity::Info;
            diagnostic.message += " The cluster's CRD may be newer.";
        }
        return None;
    };
    if map.get(near.name).is_written() {
        cx.report(&RULE, key, format!("{problem}, and {} is there already.", code(near.name)));
        return None;
    }
    let rename = if fits(value, near.schema) { edit::replace(key, Literal::str(near.name)) } else { None };
    let fix = Fix::new(format!("Change to {}", phrase::shorten(near.name, 60)), rename);
    let is_alone = || map.entries().filter(|(other, _)| letters(other).eq(letters(name))).count() == 1;
    // The misspelt key is no field. The one that was meant is what the finding is about.
    let meant = format!("{}.{}", map.path_from(cx.object.root()), near.name).trim_start_matches('.').to_owned();
    cx.report(&RULE, key, format!("{problem}. Write {}.", code(near.name)))
        .offer(fix.map(|fix| fix.safe_if(is_respelling && is_alone() && !key.is_aliased())))
        .field = meant.into();
    Some((map, near.name))
}

/// A name, whether it is written in camelCase, snake_case or kebab-case.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
}

/// Where a misplaced field belongs.
#[derive(Clone, Copy)]
enum RightPlace<'a> {
    /// Beside `holder`, the entry that it now stands in.
    Above { holder: Node<'a> },
    /// In a map beside it, or in the only item of a list beside it.
    Below { target: Node<'a> },
    /// Under a field that is not written yet.
    Unwritten { field: &'a str },
}

impl<'a> RightPlace<'a> {
    fn of(cx: &Context<'a>, value: Node<'a>, schema: Schema<'a>, root: Schema<'a>) -> Option<Self> {
        let (map, name) = (value.parent()?, value.name());
        let has_room = |node: Node, schema: Schema| {
            !node.get(name).is_written()
                && match schema.field(name) {
                    Some(field) => could_be(value, field.schema),
                    // An empty `limits:` above a resource that is indented too little.
                    None => {
                        node.is_written()
                            && node.is_absent()
                            && schema.other_keys().is_some_and(|it| it.ty() == Type::Quantity)
                            && Quantity::of(value).is_some()
                    }
                }
        };
        let above = || {
            let holder = Some(map.parent()?).filter(|list| list.is_seq()).unwrap_or(map);
            let outer = holder.parent().filter(|outer| outer.is_map() && map != cx.object.root())?;
            has_room(outer, root.at(cx.object.root(), outer)?).then_some(Self::Above { holder })
        };
        let below = |field: Field<'a>| {
            let (node, inner) = (map.get(field.name), field.schema);
            let (target, inner) =
                if node.is_seq() && node.len() == 1 { (node.item(0), inner.item()?) } else { (node, inner) };
            let is_place = target.is_map() || (target.is_written() && target.is_absent());
            (is_place && has_room(target, inner)).then_some(Self::Below { target })
        };
        let unwritten = |field: Field<'a>| {
            let node = map.get(field.name);
            let is_place = !node.is_written() && field.schema.ty() == Type::Object && field.name != "status";
            (is_place && has_room(node, field.schema)).then_some(Self::Unwritten { field: field.name })
        };
        only(schema.fields().filter_map(below)).or_else(above).or_else(|| only(schema.fields().filter_map(unwritten)))
    }

    /// The field to move it to, in words, and the changes that move `value` there.
    fn remedy(self, value: Node) -> (String, Option<Vec<crate::yaml::Change>>) {
        let name = value.name();
        let wrapped = || Some(Literal::map([(name, copy_of(value)?)]));
        let beside = |entry: Node| Some(vec![edit::insert_before(entry, name, copy_of(value)?)?, edit::remove(value)?]);
        match self {
            Self::Above { holder } => (code(holder.name()), beside(holder)),
            Self::Below { target } => {
                let filled = || Some(vec![edit::replace(target, wrapped()?)?, edit::remove(value)?]);
                let changes = target.entries().next().map_or_else(filled, |(_, first)| beside(first));
                (slot(target), changes)
            }
            Self::Unwritten { field } => {
                let changes =
                    || Some(vec![edit::replace(value.key(), Literal::str(field))?, edit::replace(value, wrapped()?)?]);
                (code(field), changes())
            }
        }
    }
}

fn only<T>(mut candidates: impl Iterator<Item = T>) -> Option<T> {
    let first = candidates.next()?;
    candidates.next().is_none().then_some(first)
}
