//! The wording of a schema's field, shared by hover and completion.

use crate::phrase;
use crate::schema::{Schema, Type};

const LONGEST_SUMMARY: usize = 140;

pub fn type_name(schema: Schema) -> String {
    let of = |outer: &str, inner: Option<Schema>| match inner.filter(|inner| inner.ty() != Type::Any) {
        Some(inner) => format!("{outer} of {}", type_name(inner)),
        None => outer.to_owned(),
    };
    match schema.ty() {
        Type::List => return of("list", schema.item()),
        Type::Map => return of("map", schema.other_keys()),
        Type::Object => schema.name().unwrap_or("object"),
        Type::Any => "any value",
        Type::String => "string",
        Type::Bytes => "base64 string",
        Type::Time => "time",
        Type::Int32 | Type::Int64 => "integer",
        Type::Number => "number",
        Type::Bool => "boolean",
        Type::IntOrString => "integer or string",
        Type::Quantity => "quantity",
    }
    .to_owned()
}

/// Schemas say so only in prose.
pub fn is_deprecated(schema: Schema) -> bool {
    let text = schema.description();
    text.starts_with("Deprecated")
        || ["Deprecated:", "DEPRECATED", "This field is deprecated"].iter().any(|mark| text.contains(mark))
}

/// The first sentence.
pub fn summary(description: &str) -> String {
    let is_end = |at: &usize| {
        description[at + 1..].starts_with(char::is_whitespace)
            && !["e.g", "i.e"].iter().any(|short| description[..*at].ends_with(short))
    };
    let end = description.match_indices('.').map(|(at, _)| at).find(is_end).map_or(description.len(), |at| at + 1);
    phrase::shorten(&description[..end], LONGEST_SUMMARY)
}
