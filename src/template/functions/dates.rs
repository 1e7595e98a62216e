//! Times and durations. No clock is read: `now` is a stand-in, and the local zone is UTC.

use std::fmt::Write;

use chrono::format::{Parsed, StrftimeItems, parse};
use chrono::{DateTime, Utc};

use super::{Function as F, Outcome, Shape, int64, text};
use crate::template::fault::refuse;
use crate::template::{Data, Doubt, MapKind, Value};

const STAND_IN: i64 = 1_767_225_600;
const DAY: &str = "2006-01-02";
const GO_DEFAULT: &str = "2006-01-02 15:04:05 -0700 MST";
/// The seconds of `0001-01-01`, which stands for a date that could not be read.
const ZERO: i64 = -62_135_596_800;

pub const ALL: &[F] = &[
    F::new("now", "", ": The present time.", |_, _| Ok(time(STAND_IN).random())),
    F::new("date", "sa", "LAYOUT TIME: The time, laid out as `2006-01-02 15:04:05` is.", |_, a| {
        formatted(&a[1], a[0].str(), "")
    }),
    F::new("dateInZone date_in_zone", "sas", "LAYOUT TIME ZONE: As `date`, in a time zone.", |_, a| {
        formatted(&a[1], a[0].str(), a[2].str())
    }),
    F::new("htmlDate", "a", "TIME: The day, as `2006-01-02`.", |_, a| formatted(&a[0], DAY, "")),
    F::new("htmlDateInZone", "as", "TIME ZONE: The day in a time zone.", |_, a| formatted(&a[0], DAY, a[1].str())),
    F::new("toDate", "ss", "LAYOUT TEXT: The time that the text stands for.", |_, a| Ok(time(read(a).unwrap_or(ZERO)))),
    F::new("mustToDate", "ss", "LAYOUT TEXT: The time that the text must stand for.", |_, a| {
        read(a).map_or_else(|| refuse("is given a text that does not fit its layout"), |it| Ok(time(it)))
    }),
    F::new("unixEpoch", "a", "TIME: The seconds since 1970, as a text.", |_, a| text(seconds(&a[0]).to_string())),
    F::new("dateModify date_modify", "sa", "DURATION TIME: The time, moved by a duration such as `-1.5h`.", |_, a| {
        Ok(moved(a).unwrap_or_else(|| a[1].clone()))
    }),
    F::new("mustDateModify must_date_modify", "sa", "DURATION TIME: As `dateModify`, for a valid duration.", |_, a| {
        moved(a).map_or_else(|| refuse("is given a text that is not a duration"), Ok)
    }),
    F::new("ago", "a", "TIME: How long ago that was.", |_, _| Ok(Value::string("1s").random())),
    F::new("duration", "a", "SECONDS: A string or an int64 as a duration such as `1m35s`.", |_, a| {
        let total = if matches!(a[0].data, Data::Str(..) | Data::Int64(_)) { a[0].to_int() } else { 0 };
        let (sign, size) = (if total < 0 { "-" } else { "" }, total.unsigned_abs());
        text(match (size / 3600, size / 60 % 60, size % 60) {
            (0, 0, seconds) => format!("{sign}{seconds}s"),
            (0, minutes, seconds) => format!("{sign}{minutes}m{seconds}s"),
            (hours, minutes, seconds) => format!("{sign}{hours}h{minutes}m{seconds}s"),
        })
    }),
    F::new("durationRound", "a", "DURATION: The duration in its largest unit, such as `2h`.", |_, a| {
        let size = match a[0].data {
            Data::Int64(nanoseconds) => nanoseconds as f64 / 1e9,
            Data::Map(_) => return Ok(Value::string("1s").random()),
            _ => duration(a[0].str()).unwrap_or(0.0),
        };
        let units = [("y", 31_536_000.0), ("mo", 2_592_000.0), ("d", 86_400.0), ("h", 3600.0), ("m", 60.0), ("s", 1.0)];
        let unit = units.into_iter().find(|(_, length)| size.abs() > *length);
        text(unit.map_or("0s".to_owned(), |(name, length)| format!("{}{name}", (size.abs() / length) as u64)))
    }),
];

static TIME: Shape = Shape {
    name: "time.Time",
    fields: &[("seconds", "")],
    methods: &[
        F::new("Format", "s", "LAYOUT: The time as a text.", |_, a| formatted(&a[0], a[1].str(), "")),
        F::new("String", "", ": The time as a text.", |_, a| formatted(&a[0], GO_DEFAULT, "")),
        F::new("UTC", "", ": The time in UTC.", |_, a| Ok(a[0].clone())),
        F::new("Local", "", ": The time in the local zone.", |_, a| Ok(a[0].clone())),
        F::new("Unix", "", ": The seconds since 1970.", |_, a| int64(seconds(&a[0]))),
        F::new("UnixMilli", "", ": The milliseconds since 1970.", |_, a| int64(seconds(&a[0]).wrapping_mul(1000))),
        F::new("UnixNano", "", ": The nanoseconds since 1970.", |_, a| {
            int64(seconds(&a[0]).wrapping_mul(1_000_000_000))
        }),
        F::new("Year", "", ": The year.", |_, a| super::int(formatted(&a[0], "2006", "")?.to_int())),
        F::new("Month", "", ": The month.", |_, a| formatted(&a[0], "January", "")),
        F::new("Day", "", ": The day of the month.", |_, a| super::int(formatted(&a[0], "2", "")?.to_int())),
        F::new("Before", "a", "OTHER: Whether it is earlier.", |_, a| super::truth(seconds(&a[0]) < seconds(&a[1]))),
        F::new("After", "a", "OTHER: Whether it is later.", |_, a| super::truth(seconds(&a[0]) > seconds(&a[1]))),
    ],
    text: Some(|it| formatted(it, GO_DEFAULT, "").unwrap_or_default().with(it.origin)),
};

fn time(seconds: i64) -> Value {
    Value::record(MapKind::Named(&TIME), [("seconds", Data::Int64(seconds).into())])
}

fn written_seconds(time: &Value) -> Option<i64> {
    time.as_int().or_else(|| time.get("seconds")?.as_int())
}

fn seconds(time: &Value) -> i64 {
    written_seconds(time).unwrap_or(STAND_IN)
}

fn moved(arguments: &[Value]) -> Option<Value> {
    let later = seconds(&arguments[1]).saturating_add(duration(arguments[0].str())? as i64);
    Some(time(later).with(arguments[1].origin))
}

/// The seconds in a text such as `1h30m`.
fn duration(text: &str) -> Option<f64> {
    let (mut rest, mut total) = (text.trim_start_matches(['+', '-']), 0.0);
    while !rest.is_empty() && rest != "0" {
        let (number, after) = rest.split_at(rest.find(|it: char| it.is_alphabetic())?);
        let units = [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
        let (unit, length) = units.into_iter().find(|(unit, _)| after.starts_with(unit))?;
        (total, rest) = (total + number.parse::<f64>().ok()? * length, &after[unit.len()..]);
    }
    (!text.is_empty()).then_some(if text.starts_with('-') { -total } else { total })
}

/// Sprig takes what is no time for the present. That, and a time in another zone, give only a stand-in.
fn formatted(time: &Value, layout: &str, zone: &str) -> Outcome {
    let (moment, mut out) = (DateTime::<Utc>::from_timestamp(seconds(time), 0).unwrap_or_default(), String::new());
    let is_written = write!(out, "{}", moment.format(&strftime(layout, "Z"))).is_ok();
    let is_known = written_seconds(time).is_some() && time.origin.doubt == Doubt::None && ["", "UTC"].contains(&zone);
    Ok(if is_written && is_known { Value::string(&out) } else { Value::string(&out).random() })
}

fn read(arguments: &[Value]) -> Option<i64> {
    let mut parsed = Parsed::new();
    parse(&mut parsed, arguments[1].str(), StrftimeItems::new(&strftime(arguments[0].str(), "%#z"))).ok()?;
    // Each of these is refused, and so has no effect, where the text gave another value.
    let _ = (parsed.set_month(1), parsed.set_day(1), parsed.set_minute(0));
    if parsed.hour_mod_12().is_none() {
        parsed.set_hour(0).ok()?;
    }
    let local = parsed.to_naive_datetime_with_offset(0).ok()?;
    Some(local.and_utc().timestamp() - i64::from(parsed.offset().unwrap_or(0)))
}

/// From Go's layout, which shows one reference time, to a format of `chrono`. `zulu` stands for a zone or `Z`.
fn strftime(layout: &str, zulu: &'static str) -> String {
    #[rustfmt::skip]
    let parts = [
        ("January", "%B"), ("Jan", "%b"), ("Monday", "%A"), ("Mon", "%a"), ("MST", "%Z"), ("2006", "%Y"), ("002", "%j"),
        ("01", "%m"), ("02", "%d"), ("03", "%I"), ("04", "%M"), ("05", "%S"), ("06", "%y"), ("15", "%H"),
        ("_2006", "_%Y"), ("_2", "%e"), ("1", "%-m"), ("2", "%-d"), ("3", "%-I"), ("4", "%-M"), ("5", "%-S"),
        ("PM", "%p"), ("pm", "%P"), ("Z07:00", zulu), ("Z0700", zulu), ("-07:00", "%:z"), ("-0700", "%z"),
        (".999999999", "%.f"), (".999999", "%.f"), (".999", "%.f"), ("%", "%%"),
    ];
    let (mut format, mut rest) = (String::new(), layout);
    while let Some(first) = rest.chars().next() {
        let own = &rest[..first.len_utf8()];
        let (old, new) = parts.into_iter().find(|(go, _)| rest.starts_with(go)).unwrap_or((own, own));
        format.push_str(new);
        rest = &rest[old.len()..];
    }
    format
}
