//! `podsight completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::Args;
use super::terminal::Output;
use super::{Fatal, Status};

pub fn run(shell: Shell) -> Result<Status, Fatal> {
    // Into memory first: the generator panics if its reader has gone.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "podsight", &mut script);
    Output::Stdout.write(&String::from_utf8_lossy(&script))?;
    Ok(Status::Clean)
}
