//! Kubernetes as arithmetic: typed views of objects, and the figures that follow from them.
//!
//! Each figure is computed once, here, and carries its reasons. Nothing here words a message or touches a file.

mod command;
mod cpu;
mod limit_range;
mod object;
mod pod;
mod probe;
mod qos;
mod quantity;
mod resources;
mod selector;
mod site;
mod value;
mod version;

pub use command::Command;
pub use cpu::CpuQuota;
pub use limit_range::{Bound, Breach, LimitRanges};
pub use object::{Object, ObjectId, is_manifest};
pub use pod::{Container, Pod, Role};
pub use probe::{Handler, Probe, ProbeKind, Timing, Window};
pub use qos::{Gap, Qos, QosClass, Shortfall};
pub use quantity::{Quantity, Unit, split_suffix};
pub use resources::{Amount, Amounts, CPU, MEMORY, Resources, Side, Source};
pub use selector::Selector;
pub use site::{Dimension, Purpose, Site, sites};
pub use value::Value;
pub use version::Version;
