//! The requests that never reach a policy of Kyverno's, by the ConfigMap that configures it.

use super::matching::is_of_kind;
use crate::kube::GroupKind;
use crate::policy::request::{Cluster, Request};
use crate::policy::scalars::wildcard_matches;
use crate::policy::value::Value;

/// What Kyverno's chart leaves out, but for its own roles. Each is a kind, a namespace and a name.
const DEFAULT_FILTERS: &str = "[*/*,kube-system,*] [*/*,kube-public,*] [*/*,kube-node-lease,*] [*/*,kyverno,*] \
                               [APIService,*,*] [Binding,*,*] [Event,*,*] [Node,*,*] [ReplicaSet,*,*]";

pub fn is_filtered(request: &Request, cluster: &dyn Cluster) -> bool {
    let settings = cluster.object(GroupKind::built_in("ConfigMap"), "kyverno", "kyverno").unwrap_or_default();
    let namespace = if request.is_for("Namespace") { &request.names[0] } else { request.namespace.as_str() };
    let filters = settings.at("data.resourceFilters").str().unwrap_or(DEFAULT_FILTERS);
    let is_listed = filters.split('[').filter_map(|it| it.split_once(']')).any(|(filter, _)| {
        let mut parts = filter.split(',').map(str::trim);
        parts.next().is_some_and(|kind| is_of_kind(kind, request))
            && parts.next().is_none_or(|it| wildcard_matches(it, namespace))
            && parts.next().is_none_or(|it| request.has_name(|name| wildcard_matches(it, name)) == Ok(true))
    });
    // Older releases have a list of one here.
    let webhooks = Value::parse_json(settings.at("data.webhooks").text()).unwrap_or_default();
    let webhook = webhooks.items().first().unwrap_or(&webhooks);
    is_listed || crate::policy::constraints::matches(webhook, request) == Ok(false)
}
