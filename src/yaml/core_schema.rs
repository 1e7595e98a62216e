//! Scalars as YAML 1.2 reads them, for the tools that do. There `yes`, `no`, `on` and `off` are strings.

use serde_json::Value;

use super::{Kind, Node};

impl Node<'_> {
    /// Its kind in YAML 1.2. A placeholder is only text.
    pub fn core_kind(self) -> Kind {
        match self.kind() {
            Kind::Bool if !["true", "false"].iter().any(|it| self.text().eq_ignore_ascii_case(it)) => Kind::Str,
            Kind::Unknown if self.is_written() => Kind::Str,
            Kind::Unknown => Kind::Absent,
            kind => kind,
        }
    }

    /// Its value in YAML 1.2, in which `1` and `1.0` differ.
    pub fn to_core_json(self) -> Value {
        match self.core_kind() {
            Kind::Str => self.text().into(),
            Kind::Float => self.float().into(),
            Kind::Seq => self.items().map(Node::to_core_json).collect(),
            Kind::Map => self.entries().map(|(key, value)| (key, value.to_core_json())).collect(),
            _ => self.to_json(),
        }
    }
}
