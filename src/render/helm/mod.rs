//! Helm: a chart and its values become objects whose nodes lead back to templates and values files.

mod archive;
mod assembly;
mod branches;
mod built_ins;
mod chart;
mod dependencies;
mod encoding;
pub mod explore;
mod faults;
mod files;
mod helmignore;
pub(super) mod hooks;
mod invalid_output;
pub(super) mod jobs;
mod manifests;
mod merged;
mod metadata;
mod misspelt;
mod order;
mod outline;
mod outputs;
mod package;
pub(super) mod passwords;
mod pitfalls;
mod plans;
mod policies;
mod probe;
mod registry;
mod release;
pub mod rules;

mod secret_reads;
mod set;
mod standing;
mod survey;
mod test_release;
mod test_values;
mod trace;
mod unread;
mod values;
mod values_schema;
mod yaml_template;

pub use archive::check as check_archive;
pub use branches::Reached;
pub use built_ins::{members as built_in_members, served_kinds};
pub(super) use files::chart_that_may_get;
pub use files::{
    CHART_FILE, ChartValues, DEFAULTS_FILE, has_values_name, is_empty_default, may_be_in_chart, may_hold_values,
    template_at, template_owners,
};
pub use merged::{given_keys, show_merged_values};
pub use metadata::ChartFile;
pub use outline::{KeyPath, Outline, Usage};
pub use package::{IGNORE_FILE, Listings};
pub(super) use plans::{
    chart_values_in, default_plan, nearest_plan, output, plan_by_id, plans_of, problems_of, remotes, trial_plan,
    units_of,
};
pub use policies::PolicySearches;
pub use registry::Charts;
pub use release::{Crds, Release, Values};
pub use secret_reads::SecretReads;
pub use set::{Typing, check as check_assignments};
pub(super) use standing::{is_in_starter, is_values_layer, standing_of};
pub use survey::Surveys;
pub use test_release::{Cluster, Rendered, StandIn, Stop, TestRelease, TestRendering};
pub use test_values::TestValues;
pub use values::SET_FLAG;
pub(super) use yaml_template::YamlTemplate;
