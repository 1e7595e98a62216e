//! Kubernetes as arithmetic: typed views of objects, and the figures that follow from them.
//!
//! Each figure is computed once, here, and carries its reasons. Nothing here words a message or touches a file.

pub mod admit;
pub mod annotations;
mod autoscaler;
pub mod capacity;
mod command;
mod cpu;
pub mod cron;
pub mod custom_kinds;
mod disruption;
pub mod downward;
mod host;
pub mod image;
pub mod image_config;
pub mod jvm;
pub mod known_images;
pub mod known_programs;
mod limit_range;
pub mod network;
mod object;
pub mod placement;
mod pod;
pub mod pod_security;
pub mod ports;
mod probe;
mod qos;
mod quantity;
mod quota;
pub mod rbac;
pub mod reference;
mod resources;
pub mod rightsizing;
pub mod route;
pub mod runtime;
pub mod scheduling;
mod selector;
mod shape;
pub mod shell;
mod site;
pub mod startup;
mod value;
mod workload;

pub use autoscaler::{Climb, Direction, Goal, Hpa, Metric, Replicas, Vpa};
pub use command::Command;
pub use cpu::CpuQuota;
pub use disruption::{Budget, Covered, most_unavailable, must_surge};
pub use host::Address;
pub use limit_range::{Bound, Breach, LimitRanges};
pub use object::{GroupKind, Object, ObjectId, group_of, is_manifest};
pub use pod::{Container, ContainerRole, Pod};
pub use probe::{Handler, Hang, Probe, ProbeKind, Timing, Window};
pub use qos::{Gap, Qos, QosClass, Shortfall};
pub use quantity::{Quantity, Unit, split_suffix};
pub use quota::{Allowance, Counted, Quota, Usage};
pub use reference::{NameKind, Reference, Referent, references};
pub use resources::{Amount, AmountSource, Amounts, CPU, MEMORY, Resources, Side};
pub use scheduling::{Machine, NodePool};
pub use selector::{Selector, is_added_to_pods};
pub use shape::{holds_patterns, pods_by_shape};
pub use site::{Dimension, Purpose, Site, sites};
pub use value::Value;
pub use workload::{Lifetime, Workload};

pub use crate::schema::{Features, Gate, GateSettings, Version};
