use crate::yaml::Node;

/// What a manifest says about one thing. Absence is a fact that rules may use; unknown is not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<T> {
    Known(T),
    Absent,
    Unknown,
}

impl<T> Value<T> {
    /// A value that `parse` cannot read is unknown: its own diagnostic covers it, and no other should follow.
    pub fn read<'a>(node: Node<'a>, parse: impl FnOnce(Node<'a>) -> Option<T>) -> Self {
        if node.is_absent() { Self::Absent } else { parse(node).map_or(Self::Unknown, Self::Known) }
    }

    pub fn known(self) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            _ => None,
        }
    }

    /// The value, or `default` where there is none; `None` when unknown.
    pub fn or(self, default: T) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Absent => Some(default),
            Self::Unknown => None,
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Value<U> {
        match self {
            Self::Known(value) => Value::Known(convert(value)),
            Self::Absent => Value::Absent,
            Self::Unknown => Value::Unknown,
        }
    }

    /// Treats a known value that fails `keep` as absent.
    pub fn filter(self, keep: impl FnOnce(&T) -> bool) -> Self {
        match self {
            Self::Known(value) if !keep(&value) => Self::Absent,
            other => other,
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }
}
