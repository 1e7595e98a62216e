//! The command line.

mod args;
mod check;
mod ci;
mod completions;
mod consequences;
mod coverage;
mod diff;
mod earlier;
mod excerpt;
mod explain;
mod explore;
mod fix;
mod format;
mod json;
mod known;
mod list;
mod load;
mod names;
mod not_checked;
mod pull;
mod pull_cluster;
mod pull_usage;
mod render;
mod report;
mod rule;
mod selection;
mod terminal;
mod test;
mod text;
mod unified_diff;
mod why;

use std::process::ExitCode;

use clap::Parser;

use args::{Args, Command};

/// How a command ended. Where several apply, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean = 0,
    Findings = 1,
    CouldNotRun = 2,
}

/// Why a command could not start or finish, one line for each reason.
struct Fatal(Vec<String>);

impl From<String> for Fatal {
    fn from(reason: String) -> Fatal {
        Fatal(vec![reason])
    }
}

/// Runs the command that the process's arguments name; `serve` is the language server.
pub fn run(serve: fn() -> ExitCode) -> ExitCode {
    let outcome = match Args::parse().command {
        Command::Lsp { stdio: _ } => return serve(),
        Command::Check(args) => check::run(&args),
        Command::Completions { shell } => completions::run(shell),
        Command::Diff(args) => diff::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Format(args) => format::run(&args),
        Command::List(args) => list::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Pull(args) if args.cluster => pull_cluster::run(&args),
        Command::Pull(ref args) if let Some(url) = &args.usage => pull_usage::run(args, url),
        Command::Pull(args) => pull::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Report(args) => report::run(&args),
        Command::Test(args) => test::run(&args),
        Command::Rule { id } => rule::run(id.as_deref()),
    };
    let status = outcome.unwrap_or_else(|Fatal(reasons)| {
        reasons.iter().for_each(|reason| terminal::complain(reason));
        Status::CouldNotRun
    });
    ExitCode::from(status as u8)
}
