//! The yardstick for `podsight check`: pulls yaml-rust2's events from the files under a folder, and keeps nothing.
//!
//! Prints the seconds spent pulling, which leaves out listing and reading the files.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, hint};

use yaml_rust2::parser::{Event, Parser};

fn pull(folder: &Path) -> Result<Duration, Box<dyn Error>> {
    let mut spent = Duration::ZERO;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            spent += pull(&entry.path())?;
            continue;
        }
        let text = fs::read_to_string(entry.path())?;
        let start = Instant::now();
        let mut parser = Parser::new_from_str(&text);
        while !matches!(hint::black_box(parser.next_token()?), (Event::StreamEnd, _)) {}
        spent += start.elapsed();
    }
    Ok(spent)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args().nth(1).ok_or("usage: pull FOLDER")?;
    println!("{}", pull(folder.as_ref())?.as_secs_f64());
    Ok(())
}
