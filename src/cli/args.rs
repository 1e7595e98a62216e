//! Commands and flags. The doc comments here are the text of `--help`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
use clap_complete::Shell;

use crate::diagnostics::{MISSING_SCHEMA, Severity};
use crate::kube::{NodePool, Quantity, Version};
use crate::model::Level;

/// Tells you what Kubernetes will do with your YAML
#[derive(Parser)]
#[command(name = "podsight", version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what the cluster will refuse, and what will not do what it says
    #[command(after_help = "Exit status: 0 clean, 1 findings, 2 could not run.")]
    Check(CheckArgs),
    /// Say what a change will do: what is refused, lost and restarted
    #[command(after_help = "Exit status: 0 nothing refused and no new findings, 1 some, 2 could not run.")]
    Diff(DiffArgs),
    /// Show what the cluster will do with each workload
    Explain(ExplainArgs),
    /// Write one HTML page with capacity, workloads and findings
    Report(ReportArgs),
    /// List the environments, the units or the images that are deployed
    List(ListArgs),
    /// Say where an object or one of its fields comes from, and what uses it
    #[command(after_help = "Exit status: 0 found, 1 no such object, 2 could not run.")]
    Why(WhyArgs),
    /// Print the objects that would be applied
    #[command(after_help = "Exit status: 0 printed, 1 cannot be built, 2 could not run.")]
    Render(RenderArgs),
    /// Run the suites of helm-unittest, and Kyverno's test files
    #[command(after_help = "Exit status: 0 no test failed, 1 some did, 2 could not run or found no test.")]
    Test(TestArgs),
    /// Even out indentation and spaces, and keep all else as it is written
    #[command(after_help = "Exit status: 0 done, 1 --check found files to format, 2 a file could not be formatted.")]
    Format(FormatArgs),
    /// Get the schemas, charts and remote bases that the files refer to. No other command opens a connection
    #[command(after_help = "Exit status: 0 done, 1 something could not be had, 2 could not run.")]
    Pull(PullArgs),
    /// List the rules, or explain one
    Rule {
        /// A rule id, such as fractional-bytes
        id: Option<String>,
    },
    /// Print the completion script for a shell
    Completions { shell: Shell },
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted because editors pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(clap::Args, Clone, Default)]
pub struct Inputs {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// The cluster's version, such as 1.34 [default: from podsight.toml, else the newest]
    #[arg(long, value_name = "VERSION")]
    pub kubernetes_version: Option<Version>,
    /// A file or folder to read CustomResourceDefinitions from; may be repeated
    #[arg(long, value_name = "PATH")]
    pub crds: Vec<PathBuf>,
    /// A folder of JSON Schemas, laid out as GROUP/KIND_VERSION.json; may be repeated
    #[arg(long, value_name = "PATH")]
    pub schemas: Vec<PathBuf>,
    /// A values file for Helm charts, which are then rendered only that way; may be repeated
    #[arg(long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// A value for Helm charts, as Helm's own flag takes it; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The name that Helm charts are installed under [default: release-name]
    #[arg(long, value_name = "NAME")]
    pub release_name: Option<String>,
    /// The namespace that Helm charts are installed in [default: default]
    #[arg(long, value_name = "NAME")]
    pub namespace: Option<String>,
    /// Only this environment, as `podsight list environments` names it; may be repeated
    #[arg(long = "env", value_name = "NAME", conflicts_with = "isolated")]
    pub environments: Vec<String>,
    /// Also what is not deployed, such as fixtures, snippets and vendored code
    #[arg(long)]
    pub all: bool,
    /// Treat each file as a workspace of its own
    #[arg(long)]
    pub isolated: bool,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    pub format: CheckFormat,
    /// The lowest severity to report and to fix [default: warning]
    #[arg(long, value_name = "SEVERITY")]
    min_severity: Option<Threshold>,
    /// The lowest severity that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: Threshold,
    /// Also make the exit status 1 if something that is deployed could not be looked into
    #[arg(long, value_name = "CONDITION", value_delimiter = ',')]
    pub fail_if: Vec<CheckCondition>,
    /// Fail on a kind that is not built in and has no schema at hand
    #[arg(long)]
    pub require_schemas: bool,
    /// Kinds that --require-schemas lets pass, as Kind or group/Kind
    #[arg(long, value_name = "KIND", value_delimiter = ',', requires = "require_schemas")]
    pub skip_kinds: Vec<String>,
    /// Also find values for the branches of charts that no values run, and report what fails with those
    #[arg(long, conflicts_with_all = ["isolated", "since", "diff"])]
    pub explore: bool,
    /// Apply the fixes that have only one reasonable reading
    #[arg(long)]
    pub fix: bool,
    /// Print what --fix would change, and write nothing
    #[arg(long)]
    pub diff: bool,
    /// Report only the findings that this git revision does not have
    #[arg(long, value_name = "REV", conflicts_with_all = ["isolated", "fix", "diff"])]
    pub since: Option<String>,
    /// Report only the findings that this file does not list
    #[arg(long, value_name = "FILE", conflicts_with_all = ["since", "fix", "diff"])]
    pub baseline: Option<PathBuf>,
    /// Write today's findings to the --baseline file [default: podsight-baseline.json]
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, conflicts_with_all = ["since", "fix", "diff"])]
    pub write_baseline: Option<Option<PathBuf>>,
    /// Count the findings by rule, and do not list them
    #[arg(long, conflicts_with = "format")]
    pub statistics: bool,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The git revision to compare with [default: where HEAD left the default branch]
    #[arg(long, value_name = "REV", conflicts_with = "isolated")]
    pub since: Option<String>,
    /// A folder to compare PATH with, instead of a revision
    #[arg(long, value_name = "DIR", conflicts_with_all = ["since", "isolated"])]
    pub from: Option<PathBuf>,
    /// An environment to compare the one that --env names with, in the files as they are
    #[arg(long, value_name = "NAME", requires = "environments", conflicts_with_all = ["since", "from"])]
    pub from_env: Option<String>,
    /// A version of Kubernetes to compare --kubernetes-version with, in the files as they are
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["since", "from", "from_env", "isolated"])]
    pub from_kubernetes_version: Option<Version>,
    /// How to print the changes
    #[arg(long, default_value = "text")]
    pub format: DiffFormat,
    /// Fold nothing, and add the unified diff of what is rendered
    #[arg(long, short)]
    pub verbose: bool,
    /// The lowest severity that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: Threshold,
    /// Also make the exit status 1 if one of these holds
    #[arg(long, value_name = "CONDITION", value_delimiter = ',')]
    pub fail_if: Vec<DiffCondition>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DiffCondition {
    /// An object is deleted, or a claim, a namespace or a CRD is made anew
    Lost,
    /// The pods of a workload are replaced
    Restart,
    /// A part of the change could not be looked into
    NotChecked,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum CheckCondition {
    NotChecked,
}

impl DiffArgs {
    pub fn fail_on(&self) -> Severity {
        self.fail_on.into()
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DiffFormat {
    Text,
    Json,
    Markdown,
    Github,
    Sarif,
}

impl CheckArgs {
    /// The rule levels that flags set.
    pub fn rules(&self) -> BTreeMap<String, Level> {
        self.require_schemas.then(|| (MISSING_SCHEMA.id.to_owned(), Level::Error)).into_iter().collect()
    }

    pub fn fail_on(&self) -> Severity {
        self.fail_on.into()
    }

    /// `--fail-on info` alone shows advice too: a run must not fail for a reason that it hides.
    pub fn min_severity(&self) -> Severity {
        self.min_severity.map_or(self.fail_on().min(Severity::Warning), Severity::from)
    }
}

#[derive(clap::Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// How to print the workloads
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Show each workload's containers and probes, as for a single file
    #[arg(long, short)]
    pub verbose: bool,
    #[command(flatten)]
    pub nodes: Nodes,
}

#[derive(clap::Args)]
pub struct Nodes {
    /// What one node has, to say how many it takes where none are known [default: 4,16Gi]
    #[arg(long, value_name = "CPU,MEMORY", value_parser = node_size)]
    pub node_size: Option<NodePool>,
}

fn node_size(text: &str) -> Result<NodePool, &'static str> {
    let amount = |text: &str, least: i128| Quantity::parse(text.trim()).filter(|it| it.milli() >= least);
    let amounts = text.split_once(',').and_then(|(cpu, memory)| amount(cpu, 1).zip(amount(memory, 1000 << 20)));
    amounts.map(|(cpu, memory)| NodePool::assumed(cpu, memory)).ok_or("expected CPU and memory, such as 8,32Gi")
}

#[derive(clap::Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The file to write, or - for standard output
    #[arg(long, short, value_name = "FILE", default_value = "podsight-report.html")]
    pub output: PathBuf,
    #[command(flatten)]
    pub nodes: Nodes,
}

#[derive(clap::Args)]
pub struct ListArgs {
    pub subject: ListSubject,
    #[command(flatten)]
    pub inputs: Inputs,
    /// How to print the list
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ListSubject {
    Environments,
    Units,
    Images,
}

#[derive(clap::Args)]
pub struct WhyArgs {
    /// The object, such as Deployment/web
    #[arg(value_name = "KIND/NAME")]
    pub object: String,
    /// A field, such as spec.replicas or spec.template.spec.containers[web].image
    pub field: Option<String>,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(clap::Args)]
pub struct RenderArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Print the values of Secrets, which are otherwise masked
    #[arg(long)]
    pub show_secrets: bool,
    /// If a template prints something that is not YAML, print that text with a mark at the fault
    #[arg(long)]
    pub debug: bool,
}

#[derive(clap::Args)]
pub struct TestArgs {
    /// Charts, test files, or folders to search for those
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Where the suites are, from each chart's folder; may be repeated [default: tests/*_test.yaml]
    #[arg(long = "file", short = 'f', value_name = "GLOB")]
    pub patterns: Vec<String>,
    /// Take all snapshots anew, and drop those of tests that are gone
    #[arg(long, short)]
    pub update_snapshot: bool,
    /// Fail a suite that has a key which helm-unittest does not know
    #[arg(long)]
    pub strict: bool,
    /// Name the branches of the templates that no test runs
    #[arg(long)]
    pub coverage: bool,
    /// How to print the results. lcov prints the coverage alone
    #[arg(long, default_value = "text")]
    pub format: TestFormat,
}

impl TestArgs {
    pub fn inputs(&self) -> Inputs {
        Inputs { paths: self.paths.clone(), ..Inputs::default() }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TestFormat {
    Text,
    Json,
    Junit,
    Lcov,
}

#[derive(clap::Args)]
pub struct FormatArgs {
    /// Files, folders, or - to format standard input to standard output
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// List the files that would change, and write nothing
    #[arg(long)]
    pub check: bool,
}

impl FormatArgs {
    pub fn inputs(&self) -> Inputs {
        Inputs { paths: self.paths.clone(), ..Inputs::default() }
    }
}

#[derive(clap::Args)]
pub struct PullArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Also get what the files needed at this git revision, so that `diff` can build both sides
    #[arg(long, value_name = "REV", conflicts_with_all = ["cluster", "isolated"])]
    pub since: Option<String>,
    /// List every address that would be asked, and ask none
    #[arg(long)]
    pub dry_run: bool,
    /// Where the catalogue of schemas is
    #[arg(long, value_name = "URL", default_value = crate::pull::CATALOGUE)]
    pub catalog: String,
    /// Get again what the cache has already
    #[arg(long)]
    pub refresh: bool,
    /// Instead, read the version, nodes, policies and usage of a cluster through kubectl. Never its Secrets
    #[arg(long)]
    pub cluster: bool,
    /// The kubeconfig context to read [default: the current one]
    #[arg(long, value_name = "NAME", requires = "cluster")]
    pub context: Option<String>,
    /// Instead, ask registries about each container's image, with the logins of Docker or Podman. Never its layers
    #[arg(long, conflicts_with = "cluster")]
    pub images: bool,
    /// Instead, ask this Prometheus what the containers of one environment have used
    #[arg(long, value_name = "URL", conflicts_with_all = ["cluster", "images", "since"])]
    pub usage: Option<String>,
    /// How many days of history to ask for
    #[arg(long, value_name = "DAYS", default_value_t = 7, requires = "usage")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=90))]
    pub usage_days: u32,
    /// A label that the series must have, such as cluster=prod; may be repeated
    #[arg(long, value_name = "NAME=VALUE", requires = "usage", value_parser = crate::pull::usage::matcher)]
    pub usage_label: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    Sarif,
    Github,
    Junit,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Threshold {
    Error,
    Warning,
    Info,
}

impl From<Threshold> for Severity {
    fn from(threshold: Threshold) -> Severity {
        match threshold {
            Threshold::Error => Severity::Error,
            Threshold::Warning => Severity::Warning,
            Threshold::Info => Severity::Info,
        }
    }
}
