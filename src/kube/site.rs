//! Where quantities stand in an object, and what each is for.

use super::{CPU, MEMORY, Object, Pod, Quantity, Side};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Cores,
    Bytes,
    Count,
}

impl Dimension {
    pub fn of(resource: &str) -> Self {
        let is_bytes = [MEMORY, "storage", "ephemeral-storage"].contains(&resource)
            || resource.starts_with("hugepages-")
            || resource.ends_with("/requests.storage");
        match () {
            () if resource == CPU => Self::Cores,
            () if is_bytes => Self::Bytes,
            () => Self::Count,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Container(Side),
    Pod(Side),
    Overhead,
    /// An `emptyDir`'s `sizeLimit`.
    SizeLimit,
    Claim(Side),
    /// What a node or a volume has.
    Capacity,
    /// A LimitRange's `min`, `max`, `default` or `defaultRequest`.
    LimitRange,
    Quota,
    /// What an autoscaler aims at.
    Target,
    /// A ratio or a custom metric.
    Plain,
}

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub node: Node<'a>,
    /// `cpu`, `memory` and so on, without a quota's `requests.` prefix.
    pub resource: &'a str,
    pub purpose: Purpose,
}

impl<'a> Site<'a> {
    pub fn quantity(&self) -> Option<Quantity> {
        Quantity::of(self.node)
    }

    pub fn dimension(&self) -> Dimension {
        Dimension::of(self.resource)
    }

    /// Which side of a running pod's or container's `resources` this is.
    pub fn side(&self) -> Option<Side> {
        match self.purpose {
            Purpose::Container(side) | Purpose::Pod(side) => Some(side),
            _ => None,
        }
    }

    /// The limit beside a request, or the request beside a limit.
    pub fn partner(&self) -> Option<Self> {
        let side = self.side()?.other();
        let block = self.node.parent()?.parent()?;
        let node = block.get(side.key()).get(self.resource);
        let purpose =
            if matches!(self.purpose, Purpose::Pod(_)) { Purpose::Pod(side) } else { Purpose::Container(side) };
        let is_sure = !node.is_conditional_in(block) && !self.node.is_conditional_in(block);
        (node.is_set() && is_sure).then_some(Self { node, purpose, ..*self })
    }
}

struct Sites<'a>(Vec<Site<'a>>);

impl<'a> Sites<'a> {
    fn one(&mut self, node: Node<'a>, resource: &'a str, purpose: Purpose) {
        if node.is_set() {
            self.0.push(Site { node, resource, purpose });
        }
    }

    fn list(&mut self, list: Node<'a>, purpose: Purpose) {
        for (name, node) in list.entries() {
            let name = name.strip_prefix("requests.").or(name.strip_prefix("limits.")).unwrap_or(name);
            self.one(node, name, purpose);
        }
    }

    fn block(&mut self, resources: Node<'a>, purpose: fn(Side) -> Purpose) {
        for side in Side::BOTH {
            resources.alternatives(side.key()).for_each(|list| self.list(list, purpose(side)));
        }
    }

    fn pod(&mut self, pod: &Pod<'a>) {
        for container in &pod.containers {
            let others = container.node.alternatives("resources").skip(1);
            others.chain([container.resources.node]).for_each(|block| self.block(block, Purpose::Container));
        }
        if pod.is_fragment() {
            // Charts and operators take an empty string for "not set".
            self.0.retain(|site| site.node.str() != Some(""));
            return;
        }
        self.block(pod.spec.get("resources"), Purpose::Pod);
        self.list(pod.spec.get("overhead"), Purpose::Overhead);
        for volume in pod.spec.get("volumes").items() {
            self.one(volume.at("emptyDir.sizeLimit"), "storage", Purpose::SizeLimit);
            self.block(volume.at("ephemeral.volumeClaimTemplate.spec.resources"), Purpose::Claim);
        }
    }

    fn metric(&mut self, metric: Node<'a>) {
        for (kind, source) in metric.entries() {
            let (resource, purpose) = match kind {
                "resource" | "containerResource" => (source.get("name").text(), Purpose::Target),
                _ => ("", Purpose::Plain),
            };
            self.one(source.at("target.value"), resource, purpose);
            self.one(source.at("target.averageValue"), resource, purpose);
        }
    }
}

/// Every quantity that is written in `object`.
pub fn sites<'a>(object: &'a Object, pods: &[Pod<'a>]) -> Vec<Site<'a>> {
    let mut sites = Sites(Vec::new());
    pods.iter().for_each(|pod| sites.pod(pod));
    let spec = object.spec();
    match object.built_in_kind() {
        "StatefulSet" => {
            for claim in spec.get("volumeClaimTemplates").items() {
                sites.block(claim.at("spec.resources"), Purpose::Claim);
            }
        }
        "PersistentVolumeClaim" => sites.block(spec.get("resources"), Purpose::Claim),
        "PersistentVolume" => sites.list(spec.get("capacity"), Purpose::Capacity),
        "Node" => {
            for key in ["status.capacity", "status.allocatable"] {
                sites.list(object.root().at(key), Purpose::Capacity);
            }
        }
        "RuntimeClass" => sites.list(object.root().at("overhead.podFixed"), Purpose::Overhead),
        "ResourceQuota" => sites.list(spec.get("hard"), Purpose::Quota),
        "LimitRange" => {
            for item in spec.get("limits").items() {
                for key in ["min", "max", "default", "defaultRequest"] {
                    sites.list(item.get(key), Purpose::LimitRange);
                }
                item.get("maxLimitRequestRatio").entries().for_each(|(_, node)| sites.one(node, "", Purpose::Plain));
            }
        }
        "HorizontalPodAutoscaler" => spec.get("metrics").items().for_each(|metric| sites.metric(metric)),
        _ => {}
    }
    sites.0
}
