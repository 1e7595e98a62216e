//! CEL's functions: the most common ones, Kyverno's own, and the way to those of the crate.

use std::collections::HashMap;
use std::sync::Arc;

use kube_cel::cel::IdedExpr;
use kube_cel::cel::objects::{Key, OptionalValue};

use super::{Evaluated, Evaluator, Locals, is_global};
use crate::kube::image::Image;
use crate::kube::{GroupKind, group_of};
use crate::policy::scalars::scalar_text;
use crate::policy::trail::Trail;
use crate::policy::value::{Data, Value};
use crate::policy::verdict::{Doubt, Stop, WRONG_TYPE};
use crate::schema::{CelValue, call_cel_function, with_go_regex};

/// What stands before the dot in the name of a function such as `sets.contains`.
const NAMESPACES: [&str; 18] = [
    "base64",
    "format",
    "globalContext",
    "hash",
    "http",
    "image",
    "ip",
    "json",
    "jsonpatch",
    "lists",
    "math",
    "optional",
    "resource",
    "sets",
    "strings",
    "time",
    "x509",
    "yaml",
];
/// The key that marks a map as the result of `image()`. No expression can spell it.
const IMAGE: &str = "\0image";

pub fn namespace_of(target: &IdedExpr, locals: Locals) -> Option<&'static str> {
    NAMESPACES.into_iter().find(|name| is_global(target, name, locals))
}

/// What `type()` gives. Types can only be compared, so a text that no expression can spell will do.
pub fn type_named(name: &str) -> Value {
    format!("\0{name}").into()
}

impl Evaluator<'_> {
    /// The target of a method is the first of `arguments`.
    pub(super) fn function(&self, name: &str, arguments: &[Value], is_method: bool) -> Evaluated {
        let Some((first, rest)) = arguments.split_first() else {
            return Err(if name == "now" { Doubt::Chance } else { Doubt::Unsupported }.into());
        };
        self.trail.spend(first.text().len() / 16)?;
        Ok(match (name, &first.data, rest.first().map(|it| &it.data)) {
            ("dyn", ..) => first.clone(),
            ("size", Data::Str(text), None) => text.chars().count().into(),
            ("size", Data::List(_) | Data::Map(_), None) => first.count()?.into(),
            ("contains", Data::Str(text), Some(Data::Str(part))) => text.contains(part.as_str()).into(),
            ("startsWith", Data::Str(text), Some(Data::Str(part))) => text.starts_with(part.as_str()).into(),
            ("endsWith", Data::Str(text), Some(Data::Str(part))) => text.ends_with(part.as_str()).into(),
            ("matches", Data::Str(text), Some(Data::Str(pattern))) => {
                self.trail.spend(text.len() + pattern.len())?;
                with_go_regex(pattern, |regex| regex.is_match(text)).ok_or(Doubt::Unsupported)?.into()
            }
            ("size" | "contains" | "startsWith" | "endsWith" | "matches", data, _)
                if !matches!(data, Data::Opaque(_)) =>
            {
                return Err(WRONG_TYPE);
            }
            ("hasValue", Data::Optional(inner), None) => inner.is_some().into(),
            ("value", Data::Optional(inner), None) => {
                inner.as_deref().cloned().ok_or(Stop::Error("it reads an optional that has no value"))?
            }
            ("string", Data::Str(_) | Data::Int(_) | Data::Bool(_), None) => {
                scalar_text(first).ok_or(WRONG_TYPE)?.into()
            }
            ("int", Data::Str(text), None) => text.parse::<i64>().map_err(|_| WRONG_TYPE)?.into(),
            ("bool", Data::Bool(_), None) => first.clone(),
            ("bool", Data::Str(text), None) => match text.as_str() {
                "1" | "t" | "true" | "TRUE" | "True" => true.into(),
                "0" | "f" | "false" | "FALSE" | "False" => false.into(),
                _ => return Err(WRONG_TYPE),
            },
            ("type", data, None) => type_named(match data {
                Data::Null => "null_type",
                Data::Bool(_) => "bool",
                Data::Int(_) => "int",
                Data::Float(_) => "double",
                Data::Str(_) => "string",
                Data::List(_) => "list",
                Data::Map(_) => "map",
                _ => return Err(Doubt::Unsupported.into()),
            }),
            ("isImage", Data::Str(text), None) => Image::parse(text).is_ok().into(),
            ("image" | "parseImageReference", Data::Str(text), None) => image(text)?,
            (_, Data::Map(_), None) if let Some(part) = first.get(IMAGE).entry(name) => part.clone(),
            ("parseServiceAccount", Data::Str(user), None) => {
                let account = user.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':'));
                let (namespace, name) = account.unwrap_or_default();
                Value::map([("Namespace", namespace.into()), ("Name", name.into())])
            }
            _ => return from_crate(name, arguments, is_method, &self.trail),
        })
    }

    /// A function with a namespace in its name.
    pub(super) fn library_function(&self, name: &str, arguments: &[Value]) -> Evaluated {
        let kind_of = |resource: &Value| self.cluster.kind_of(resource.text()).ok_or(Doubt::Unseen);
        Ok(match (name, arguments) {
            ("optional.none", []) => Data::Optional(None).into(),
            ("optional.ofNonZeroValue", [it])
                if it.is_empty() || it.number() == Some(0.0) || it.bool() == Some(false) =>
            {
                Data::Optional(None).into()
            }
            ("optional.of" | "optional.ofNonZeroValue", [it]) => {
                self.trail.pay_for(Data::Optional(Some(Arc::new(it.clone()))).into())?
            }
            ("resource.Get", [api_version, resource, namespace, name]) => {
                let kind = kind_of(resource)?;
                self.cluster.object(
                    GroupKind::new(group_of(api_version.text()), &kind),
                    namespace.text(),
                    name.text(),
                )?
            }
            ("resource.List", [api_version, resource, namespace]) if self.cluster.is_mocked() => {
                let kind = kind_of(resource)?;
                let kind = GroupKind::new(group_of(api_version.text()), &kind);
                Value::map([("items", self.cluster.objects(kind, namespace.text(), None).into())])
            }
            ("image.GetMetadata", [reference]) => self.cluster.image(reference.text())?,
            ("json.unmarshal", [text]) => Value::parse_json(text.text()).ok_or(WRONG_TYPE)?,
            ("yaml.parse", [text]) => {
                Value::parse_yaml(text.text(), &|_| false).ok_or(Stop::Unsure("a YAML text cannot be read"))?
            }
            ("time.now", []) => return Err(Doubt::Chance.into()),
            ("lists.range", [count]) => {
                let count = count.number().ok_or(WRONG_TYPE)? as usize;
                self.trail.spend(count)?;
                (0..count).map(Value::from).collect()
            }
            _ if name.starts_with("resource.") => return Err(Doubt::ApiCall.into()),
            _ => return from_crate(name, arguments, false, &self.trail),
        })
    }
}

/// A map from the name of each of an image's methods to its result.
fn image(reference: &str) -> Evaluated {
    let image = Image::parse(reference).map_err(|_| Stop::Error("an image cannot be read"))?;
    let (registry, repository) = image.location();
    let tag = if image.digest.is_some() { "" } else { image.tag.unwrap_or("latest") };
    let methods = Value::map([
        ("registry", if registry == "docker.io" { "index.docker.io" } else { registry }.into()),
        ("repository", repository.into()),
        ("tag", tag.into()),
        ("digest", image.digest.unwrap_or_default().into()),
        ("identifier", image.digest.unwrap_or(tag).into()),
        ("containsDigest", image.digest.is_some().into()),
    ]);
    Ok(Value::map([(IMAGE, methods)]))
}

/// Has the crate apply a function or an operator. Where it fails, the real one need not, so the result is unknown.
pub fn from_crate(name: &str, arguments: &[Value], is_method: bool, trail: &Trail) -> Evaluated {
    for argument in arguments {
        trail.weigh(argument, 0)?;
    }
    if let ("replace" | "join", [whole, .., repeated]) = (name, arguments) {
        let longest = arguments[1..].iter().map(|it| it.text().len()).max().unwrap_or(repeated.text().len());
        trail.spend((whole.text().len() + whole.items().len()) * longest / 16)?;
    }
    let converted = arguments.iter().map(to_crate).collect::<Result<_, _>>()?;
    trail.pay_for(of_crate(call_cel_function(name, converted, is_method).ok_or(Doubt::Unsupported)?)?)
}

fn to_crate(value: &Value) -> Result<CelValue, Doubt> {
    Ok(match &value.data {
        Data::Null => CelValue::Null,
        Data::Bool(value) => (*value).into(),
        Data::Int(number) => (*number).into(),
        Data::Float(number) => (*number).into(),
        Data::Str(text) => text.as_str().into(),
        Data::List(items) => CelValue::List(Arc::new(items.iter().map(to_crate).collect::<Result<_, _>>()?)),
        Data::Map(_) => {
            let entries = value.entries().map(|(key, value)| Ok((key.to_owned(), to_crate(value)?)));
            entries.collect::<Result<HashMap<_, _>, Doubt>>()?.into()
        }
        Data::Optional(None) => CelValue::Opaque(Arc::new(OptionalValue::none())),
        Data::Optional(Some(inner)) => CelValue::Opaque(Arc::new(OptionalValue::of(to_crate(inner)?))),
        Data::Opaque(value) => CelValue::clone(value),
        Data::Unknown(doubt) => return Err(*doubt),
    })
}

fn of_crate(value: CelValue) -> Result<Value, Doubt> {
    if let Ok(optional) = <&OptionalValue>::try_from(&value) {
        return Ok(Data::Optional(optional.value().cloned().map(of_crate).transpose()?.map(Arc::new)).into());
    }
    Ok(match value {
        CelValue::Null => Value::default(),
        CelValue::Bool(value) => value.into(),
        CelValue::Int(number) => number.into(),
        CelValue::Float(number) => number.into(),
        CelValue::String(text) => text.as_str().into(),
        CelValue::List(items) => items.iter().cloned().map(of_crate).collect::<Result<_, _>>()?,
        CelValue::Map(entries) => {
            let mut map = Value::empty_map();
            for (key, value) in entries.map.iter() {
                let Key::String(key) = key else { return Err(Doubt::Unsupported) };
                map.set(key, of_crate(value.clone())?);
            }
            map
        }
        other => Data::Opaque(Arc::new(other)).into(),
    })
}
