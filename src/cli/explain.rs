//! `podsight explain`.

use super::args::{ExplainArgs, Format};
use super::terminal::Output;
use super::{Fatal, Status, json, load};
use crate::ide::explain::{self, Report};

pub fn run(args: &ExplainArgs) -> Result<Status, Fatal> {
    let mut loaded = load::load(&args.inputs, Default::default())?;
    let reports = loaded.each_target(|loaded, target| {
        explain::report(&loaded.workspaces[target.workspace], &[&target.file], &|path| loaded.names.of(path))
    });
    let report: Report = reports.into_iter().collect();
    Output::Stdout.write(&match args.format {
        Format::Text => report.text(),
        Format::Json => json::document(&report)?,
    })?;
    Ok(loaded.finish(Status::Clean))
}
