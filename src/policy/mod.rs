//! Admission policies: Kyverno's and the API server's own. A policy and a request go in, and verdicts come out.
//!
//! Nothing here knows of files or environments. `workspace` finds the policies that are in force for an object.

mod autogen;
mod cel;
pub mod computed;
mod constraints;
mod errors;
mod expressions;
mod gatekeeper;
mod images;
mod jmespath;
pub mod kyverno;
pub mod manifest;
pub mod mutated;
mod patch;
mod request;
mod scalars;
mod trail;
mod value;
mod verdict;

use std::sync::Arc;

pub use errors::compile_error;
pub use images::path_to_pod;
pub use request::{Cluster, Request};
use smol_str::SmolStr;
pub use value::{Origin, Value, node_in};
pub use verdict::{Action, Breach, Doubt, Outcome, Stop, Verdict};

use crate::kube::Object;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    // The kinds that mutate come first, in the order in which a cluster runs them.
    MutatingAdmissionPolicy,
    /// Kyverno's ClusterPolicy or Policy.
    Rules,
    MutatingPolicy,
    ValidatingAdmissionPolicy,
    ValidatingPolicy,
    ImageValidatingPolicy,
    /// A constraint or a mutator.
    Gatekeeper,
    MutatingBinding,
    ValidatingBinding,
    /// A PolicyException of `kyverno.io`, for a ClusterPolicy or a Policy.
    RuleException,
    /// A PolicyException of `policies.kyverno.io`.
    Exception,
}

impl Kind {
    pub fn of(object: &Object) -> Option<Self> {
        let kind = object.kind();
        Some(match (object.group(), kind.strip_prefix("Namespaced").unwrap_or(kind)) {
            ("admissionregistration.k8s.io", "MutatingAdmissionPolicy") => Self::MutatingAdmissionPolicy,
            ("admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding") => Self::MutatingBinding,
            ("admissionregistration.k8s.io", "ValidatingAdmissionPolicy") => Self::ValidatingAdmissionPolicy,
            ("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding") => Self::ValidatingBinding,
            ("kyverno.io", "ClusterPolicy" | "Policy") => Self::Rules,
            ("kyverno.io", "PolicyException") => Self::RuleException,
            ("policies.kyverno.io", "MutatingPolicy") => Self::MutatingPolicy,
            ("policies.kyverno.io", "ValidatingPolicy") => Self::ValidatingPolicy,
            ("policies.kyverno.io", "ImageValidatingPolicy") => Self::ImageValidatingPolicy,
            ("policies.kyverno.io", "PolicyException") => Self::Exception,
            ("constraints.gatekeeper.sh" | "mutations.gatekeeper.sh", _) => Self::Gatekeeper,
            _ => return None,
        })
    }

    /// Whether Kyverno runs policies of this kind.
    pub fn is_kyverno(self) -> bool {
        matches!(self, Self::Rules | Self::MutatingPolicy | Self::ValidatingPolicy | Self::ImageValidatingPolicy)
    }

    /// The kind of the bindings without which a policy of this kind does nothing.
    pub fn binding(self) -> Option<Self> {
        match self {
            Self::MutatingAdmissionPolicy => Some(Self::MutatingBinding),
            Self::ValidatingAdmissionPolicy => Some(Self::ValidatingBinding),
            _ => None,
        }
    }

    pub fn is_exception(self) -> bool {
        matches!(self, Self::RuleException | Self::Exception)
    }

    pub fn is_binding(self) -> bool {
        matches!(self, Self::MutatingBinding | Self::ValidatingBinding)
    }
}

/// A policy, a binding or an exception, read once for all requests.
pub struct Policy {
    pub object: Object,
    pub kind: Kind,
    /// The namespace that it is confined to. Empty if it holds in all.
    pub namespace: SmolStr,
    pub spec: Value,
    rules: Vec<Rule>,
    /// Whether a field is misspelt, misplaced, missing or of the wrong type.
    is_malformed: bool,
    /// Why else Kyverno would refuse it.
    pub faults: Vec<kyverno::Fault>,
    /// The mistakes that Kyverno accepts, and that show only when a rule is run.
    pub slips: Vec<kyverno::Fault>,
}

/// A rule of a ClusterPolicy, or the whole `spec` of a policy that has no rules.
struct Rule {
    /// As it is written.
    name: SmolStr,
    /// For a rule that was generated from one for Pods, the keys that lead to the pod template.
    pod_path: &'static [&'static str],
    body: Value,
}

/// What has a say in a policy's verdict, besides the request.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub cluster: &'a dyn Cluster,
    pub exceptions: &'a [Arc<Policy>],
    pub binding: Option<&'a Policy>,
}

/// Whether a text in a policy has a placeholder. `{{ request.name }}`, `$(./a)` and the `${1}` of a regex are Kyverno's.
fn has_placeholder(text: &str) -> bool {
    let is_variable = |rest: &str| rest.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
    let is_go_template = |rest: &str| rest.trim_start_matches(['-', ' ']).starts_with(['.', '$']);
    text.split("${").skip(1).any(is_variable) || text.split("{{").skip(1).any(is_go_template) || text.contains("{%")
}

impl Policy {
    pub fn read(object: &Object) -> Option<Self> {
        let (kind, spec) = (Kind::of(object)?, Value::read(object.spec(), &has_placeholder));
        let is_confined = object.kind() == "Policy" || object.kind().starts_with("Namespaced");
        let namespace = if is_confined { object.effective_namespace() } else { "" }.into();
        let rules = match kind {
            Kind::Rules => autogen::rules(&spec, object.root().at("metadata.annotations")),
            _ => autogen::variants(&spec, kind),
        };
        let is_malformed = kyverno::fields::in_policy(object).iter().any(|it| it.is_mistake);
        let mut policy = Self {
            object: object.copy(),
            kind,
            namespace,
            spec,
            rules,
            is_malformed,
            faults: Vec::new(),
            slips: Vec::new(),
        };
        (policy.faults, policy.slips) = kyverno::faults(&policy);
        Some(policy)
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// Why it cannot be applied as it is written.
    pub fn defect(&self) -> Option<Doubt> {
        let tree = self.object.tree();
        // The text of a chart's template need not be YAML, as long as its output is.
        let is_built_from_broken = tree.sources().any(|it| !it.errors().is_empty()) && self.spec.certain().is_err();
        if !tree.errors().is_empty() || is_built_from_broken {
            return Some(Doubt::Syntax);
        }
        (self.is_malformed || !self.faults.is_empty()).then_some(Doubt::Invalid)
    }

    /// The names by which a test may mean its rules, with those that Kyverno generates.
    pub fn rule_names(&self) -> Vec<String> {
        self.rules.iter().map(Rule::full_name).collect()
    }

    /// Whether a rule lets an object be updated that already breaks it.
    pub fn allows_existing_violations(&self, rule_name: &str) -> bool {
        let mut named = self.rules.iter().filter(|it| it.name == rule_name).map(|it| it.body.get("validate"));
        named
            .any(|it| it.is_map() && it.get("cel").is_null() && it.get("allowExistingViolations").bool() != Some(false))
    }

    /// Whether a request goes on when a rule ends in an error.
    fn ignores_errors(&self) -> bool {
        let own = self.spec.at("webhookConfiguration.failurePolicy");
        own.str().unwrap_or(self.spec.get("failurePolicy").text()) == "Ignore"
    }

    pub fn mutates(&self) -> bool {
        match self.kind {
            Kind::Rules => self.rules.iter().any(|it| it.body.get("mutate").is_map()),
            kind => kind <= Kind::MutatingPolicy,
        }
    }

    fn covers(&self, request: &Request) -> bool {
        self.namespace.is_empty() || self.namespace == request.namespace
    }

    /// Applies each rule that matches to the request's object. What may or may not be applied becomes unknown.
    pub fn mutate(&self, request: &mut Request, surroundings: Surroundings) -> Vec<Outcome> {
        match self.kind {
            _ if !self.covers(request) => Vec::new(),
            Kind::Rules => kyverno::mutate(self, request, surroundings),
            Kind::MutatingAdmissionPolicy | Kind::MutatingPolicy => expressions::mutate(self, request, surroundings),
            _ => Vec::new(),
        }
    }

    pub fn validate(&self, request: &Request, surroundings: Surroundings) -> Vec<Outcome> {
        match self.kind {
            _ if !self.covers(request) => Vec::new(),
            Kind::Rules => kyverno::validate(self, request, surroundings),
            Kind::ValidatingAdmissionPolicy | Kind::ValidatingPolicy | Kind::ImageValidatingPolicy => {
                expressions::validate(self, request, surroundings)
            }
            Kind::Gatekeeper => Vec::from_iter(gatekeeper::outcome(&self.spec, request)),
            _ => Vec::new(),
        }
    }

    /// Whether a rule of this name does something that admission does not wait for, such as making other objects.
    pub fn runs_in_background(&self, rule_name: &str) -> bool {
        let mut named = self.rules.iter().filter(|it| it.name == rule_name || it.name.is_empty()).map(|it| &it.body);
        named.any(|it| ["generate", "mutate.targets", "targetMatchConstraints"].iter().any(|path| it.at(path).is_set()))
    }
}

impl Rule {
    fn outcome(&self, action: Action, verdict: Verdict) -> Outcome {
        Outcome { rule: self.name.clone(), is_generated: !self.pod_path.is_empty(), action, verdict }
    }

    /// The name by which an exception or a test's values mean it.
    fn full_name(&self) -> String {
        generated_name(&self.name, self.pod_path.first().map(|_| self.pod_path.contains(&"jobTemplate")))
    }
}

/// What Kyverno calls a rule. `is_for_cron_jobs` is `None` for the rule as it is written.
pub fn generated_name(written: &str, is_for_cron_jobs: Option<bool>) -> String {
    const LONGEST: usize = 63;
    let Some(is_for_cron_jobs) = is_for_cron_jobs else { return written.to_owned() };
    let prefix = if is_for_cron_jobs { "autogen-cronjob-" } else { "autogen-" };
    prefix.chars().chain(written.chars()).take(LONGEST).collect()
}
