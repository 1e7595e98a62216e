//! A diff for a terminal.

use std::fmt::Write;

use super::outline::{self, Section};
use crate::cli::terminal::Palette;
use crate::text::visible;

pub fn of(sections: &[Section], palette: Palette) -> String {
    let (mut out, strong, faint) = (String::new(), palette.strong(), palette.faint());
    for section in sections {
        let _ = writeln!(out, "{strong}{}{strong:#}", section.title);
        for item in &section.items {
            let place = if item.place.is_empty() {
                String::new()
            } else {
                format!("  {faint}{}{faint:#}", visible(&item.place))
            };
            let _ = writeln!(out, "  {}{place}", visible(&item.heading.replace('`', "")));
            item.lines.iter().for_each(|line| _ = writeln!(out, "      {}", visible(line)));
        }
        out.push('\n');
    }
    out + &outline::summary(sections) + "\n"
}
