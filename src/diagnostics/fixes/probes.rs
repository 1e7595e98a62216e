//! Edits to probes.

use super::super::Fix;
use crate::kube::{Container, ContainerRole, ProbeKind};
use crate::yaml::edit::{self, Literal};

/// The liveness probe's question, asked for about five minutes, and never for less time than liveness allows.
pub fn add_startup_probe(container: &Container) -> Option<Fix> {
    const PERIOD: i64 = 10;
    let key = ProbeKind::Startup.key();
    if container.node.get(key).is_written() {
        return None;
    }
    let liveness = container.probe(ProbeKind::Liveness)?;
    let (handler, timing) = (liveness.handlers().next()?, liveness.timing()?);
    if container.role == ContainerRole::Init || !handler.is_certain() {
        return None;
    }
    let failures = 30.max(timing.never_healthy().earliest / PERIOD + 2);
    let mut entries = vec![(handler.name().to_owned(), Literal::of(handler))];
    entries.push(("periodSeconds".to_owned(), Literal::int(PERIOD)));
    entries.extend((timing.timeout > 1).then(|| ("timeoutSeconds".to_owned(), Literal::int(timing.timeout))));
    entries.push(("failureThreshold".to_owned(), Literal::int(failures)));
    let title = format!("Add a startup probe derived from liveness ({} s to start)", (failures - 1) * PERIOD);
    Fix::new(title, edit::insert_before(liveness.node, key, Literal::Map(entries)))
}
