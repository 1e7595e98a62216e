//! The settings that describe where manifests go: scopes and node pools.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::{DeserializeOwned, Error};
use serde_json::Value;

use crate::kube::Quantity;

/// Files and folders that are deployed together, and with nothing else.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredScope {
    pub paths: Vec<PathBuf>,
}

/// Nodes that are all alike.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodePool {
    pub name: String,
    /// The most nodes that it may have. `None` is as many as it takes.
    pub count: Option<u32>,
    #[serde(deserialize_with = "quantities")]
    pub allocatable: BTreeMap<String, Quantity>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "taints")]
    pub taints: Vec<[String; 3]>,
}

pub fn parse<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| error.to_string())
}

fn quantities<'de, D: serde::Deserializer<'de>>(source: D) -> Result<BTreeMap<String, Quantity>, D::Error> {
    let quantity = |(name, value): (String, Value)| {
        let parsed = Quantity::parse(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        Ok((
            name,
            parsed
                .filter(|it| !it.is_negative())
                .ok_or_else(|| D::Error::custom(format!("{value} is not a quantity")))?,
        ))
    };
    BTreeMap::deserialize(source)?.into_iter().map(quantity).collect()
}

/// Reads `key=value:Effect`, as `kubectl taint` does.
fn taints<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Vec<[String; 3]>, D::Error> {
    let taint = |text: String| match text.rsplit_once(':') {
        Some((pair, effect @ ("NoSchedule" | "NoExecute" | "PreferNoSchedule"))) => {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            Ok([key, value, effect].map(str::to_owned))
        }
        _ => Err(D::Error::custom(format!("{text:?} is not a taint such as \"dedicated=batch:NoSchedule\""))),
    };
    Vec::deserialize(source)?.into_iter().map(taint).collect()
}
