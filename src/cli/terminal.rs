//! Writing to standard output and standard error.

use std::io::{self, ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::Fatal;
use crate::diagnostics::Severity;
use crate::text::visible;

#[derive(Clone, Copy)]
pub enum Output {
    Stdout,
    Stderr,
}

impl Output {
    pub fn palette(self) -> Palette {
        let choice = match self {
            Output::Stdout => AutoStream::choice(&io::stdout()),
            Output::Stderr => AutoStream::choice(&io::stderr()),
        };
        if choice == ColorChoice::Never { Palette::Plain } else { Palette::Colour }
    }

    /// Writes `text` as it is. A reader that has seen enough, such as `head`, is no error.
    pub fn write(self, text: &str) -> Result<(), Fatal> {
        let write = |stream: &mut dyn Write| stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
        let written = match self {
            Output::Stdout => write(&mut AutoStream::always(io::stdout().lock())),
            Output::Stderr => write(&mut AutoStream::always(io::stderr().lock())),
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write output: {error}").into()),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Palette {
    Plain,
    Colour,
}

impl Palette {
    pub fn severity(self, severity: Severity) -> Style {
        let colour = match severity {
            Severity::Error => AnsiColor::Red,
            Severity::Warning => AnsiColor::Yellow,
            Severity::Info => AnsiColor::Cyan,
        };
        self.style(colour.on_default().bold())
    }

    pub fn strong(self) -> Style {
        self.style(Style::new().bold())
    }

    pub fn faint(self) -> Style {
        self.style(Style::new().dimmed())
    }

    pub fn added(self) -> Style {
        self.style(AnsiColor::Green.on_default())
    }

    pub fn removed(self) -> Style {
        self.style(AnsiColor::Red.on_default())
    }

    fn style(self, style: Style) -> Style {
        match self {
            Palette::Plain => Style::new(),
            Palette::Colour => style,
        }
    }
}

pub fn complain(reason: &str) {
    let style = Output::Stderr.palette().severity(Severity::Error);
    // With standard error gone, there is nowhere left to say so.
    let _ = Output::Stderr.write(&format!("{style}error{style:#}: {}\n", visible(reason)));
}

pub fn warn(reason: &str) {
    let style = Output::Stderr.palette().severity(Severity::Warning);
    let _ = Output::Stderr.write(&format!("{style}warning{style:#}: {}\n", visible(reason)));
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
