//! A CronJob's schedule.

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub name: &'static str,
    pub first: u32,
    pub last: u32,
    /// The name of each value, where values have names.
    pub names: &'static [&'static str],
}

pub const POSITIONS: [Position; 5] = [
    Position { name: "minute", first: 0, last: 59, names: &[] },
    Position { name: "hour", first: 0, last: 23, names: &[] },
    Position { name: "day of the month", first: 1, last: 31, names: &[] },
    Position { name: "month", first: 1, last: 12, names: &MONTHS },
    Position { name: "day of the week", first: 0, last: 6, names: &DAYS },
];

/// The values that one field matches.
#[derive(Debug, PartialEq, Eq)]
pub struct Matches {
    pub values: Vec<u32>,
    /// Written as `*`. Two day fields that are both restricted match when either does.
    pub is_any: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Schedule<'a> {
    Fields(Vec<Matches>),
    Every(&'a str),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Fault<'a> {
    Zone,
    UnknownMacro,
    FieldCount(usize),
    Field(Position, &'a str),
}

impl<'a> Schedule<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Fault<'a>> {
        let text = match text {
            _ if text.contains("TZ") => return Err(Fault::Zone),
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            _ if text.starts_with('@') => {
                return text
                    .strip_prefix("@every ")
                    .filter(|it| is_duration(it))
                    .map(Self::Every)
                    .ok_or(Fault::UnknownMacro);
            }
            _ => text,
        };
        let fields: Vec<&str> = text.split_whitespace().collect();
        if fields.len() != POSITIONS.len() {
            return Err(Fault::FieldCount(fields.len()));
        }
        let read = |(field, position): (&'a str, Position)| position.read(field).ok_or(Fault::Field(position, field));
        fields.into_iter().zip(POSITIONS).map(read).collect::<Result<_, _>>().map(Self::Fields)
    }
}

impl Position {
    fn read(self, field: &str) -> Option<Matches> {
        let (mut values, mut is_any) = (Vec::new(), false);
        for part in field.split(',').filter(|part| !part.is_empty()) {
            let (range, step) = part.split_once('/').map_or((part, None), |(range, step)| (range, Some(step)));
            let step = step
                .map(|step| step.parse::<usize>().ok().filter(|step| *step > 0))
                .map_or(Some(None), |it| it.map(Some))?;
            let is_star = matches!(range.split('-').next(), Some("*" | "?"));
            let (from, to) = match range.split_once('-') {
                _ if is_star => (self.first, self.last),
                Some((from, to)) => (self.value(from)?, self.value(to)?),
                None => (self.value(range)?, if step.is_some() { self.last } else { self.value(range)? }),
            };
            if from > to {
                return None;
            }
            is_any |= is_star && step.is_none_or(|step| step == 1);
            values.extend((from..=to).step_by(step.unwrap_or(1)));
        }
        values.sort_unstable();
        values.dedup();
        Some(Matches { values, is_any })
    }

    fn value(self, text: &str) -> Option<u32> {
        let named = self
            .names
            .iter()
            .position(|name| name[..3].eq_ignore_ascii_case(text))
            .map(|index| index as u32 + self.first);
        named.or_else(|| text.parse().ok()).filter(|value| (self.first..=self.last).contains(value))
    }
}

/// Such as `90s` or `1h30m`.
fn is_duration(text: &str) -> bool {
    let is_number = |it: char| it.is_ascii_digit() || it == '.';
    let text = text.trim_start_matches(['+', '-']);
    let mut units = text.split(is_number).filter(|unit| !unit.is_empty());
    text == "0"
        || text.starts_with(is_number)
            && !text.ends_with(is_number)
            && units.all(|unit| ["ns", "us", "µs", "ms", "s", "m", "h"].contains(&unit))
}
