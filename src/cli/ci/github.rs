//! GitHub Actions workflow commands, which the runner turns into annotations.

use super::{Entry, Location, Report};
use crate::diagnostics::Severity;
use crate::text::visible;

pub fn commands(report: &Report) -> String {
    report.entries().map(command).collect()
}

fn command(entry: &Entry) -> String {
    let level = match entry.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "notice",
    };
    let Location { file, line, column, end_line, end_column } = &entry.location;
    // An annotation that spans lines may not have columns.
    let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    // The details repeat the place because the job's log shows nothing but the message.
    let (file, rule, message) = (property(file), entry.rule.id, data(&entry.details()));
    format!("::{level} file={file},line={line},endLine={end_line}{columns},title={rule}::{message}\n")
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    visible(&data(text)).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_name_cannot_end_its_property_or_its_line() {
        assert_eq!(super::property("a,line=9::%0A\r\n.yaml"), "a%2Cline=9%3A%3A%250A%0D%0A.yaml");
    }
}
