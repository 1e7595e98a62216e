//! Kyverno's functions on times. No clock is read, so the present is unknown.

use chrono::{DateTime, Datelike, FixedOffset, SecondsFormat, TimeDelta, Timelike};

use super::functions::{NO_SUCH_FUNCTION, text};
use crate::policy::scalars::{SECOND, format_duration, parse_duration};
use crate::policy::value::Value;
use crate::policy::verdict::{Doubt, Stop};

type Time = DateTime<FixedOffset>;

const UNREADABLE: Stop = Stop::Error("a time or a duration cannot be read");
const RFC_3339: &str = "2006-01-02T15:04:05Z07:00";
/// Go counts time from the year 1.
const SECONDS_BEFORE_1970: i128 = 62_135_596_800;

fn time(value: &Value) -> Result<Time, Stop> {
    DateTime::parse_from_rfc3339(text(value)?).map_err(|_| UNREADABLE)
}

fn duration(value: &Value) -> Result<i64, Stop> {
    parse_duration(text(value)?).ok_or(UNREADABLE)
}

fn printed(time: Option<Time>) -> Result<Value, Stop> {
    Ok(time.ok_or(UNREADABLE)?.to_rfc3339_opts(SecondsFormat::Secs, true).into())
}

fn between(start: Time, end: Time) -> Value {
    let longest = if end < start { i64::MIN } else { i64::MAX };
    format_duration((end - start).num_nanoseconds().unwrap_or(longest)).into()
}

pub fn call(name: &str, arguments: &[Value]) -> Result<Value, Stop> {
    match (name, arguments) {
        ("time_now" | "time_now_utc", _) => Err(Doubt::Chance.into()),
        ("time_since", [_, _, end]) if text(end)?.is_empty() => Err(Doubt::Chance.into()),
        ("time_parse", [layout, seconds]) if text(layout)?.parse::<i64>().is_ok() => {
            let seconds = text(seconds)?.parse().map_err(|_| UNREADABLE)?;
            printed(DateTime::from_timestamp(seconds, 0).map(|it| it.fixed_offset()))
        }
        ("time_since" | "time_parse", [layout, ..]) if !["", RFC_3339].contains(&text(layout)?) => {
            Err(Doubt::Unsupported.into())
        }
        ("time_parse", [_, it]) => printed(Some(time(it)?)),
        ("time_since", [_, start, end]) | ("time_diff", [start, end]) => Ok(between(time(start)?, time(end)?)),
        ("time_add", [start, length]) => {
            printed(time(start)?.checked_add_signed(TimeDelta::nanoseconds(duration(length)?)))
        }
        ("time_utc", [it]) => printed(Some(time(it)?.to_utc().fixed_offset())),
        ("time_before", [left, right]) => Ok((time(left)? < time(right)?).into()),
        ("time_after", [left, right]) => Ok((time(left)? > time(right)?).into()),
        ("time_between", [it, start, end]) => Ok((time(it)? > time(start)? && time(it)? < time(end)?).into()),
        ("time_truncate", [it, step]) => {
            let elapsed = (i128::from(time(it)?.timestamp()) + SECONDS_BEFORE_1970) * i128::from(SECOND);
            let excess = elapsed % i128::from(duration(step)?.max(1));
            printed(time(it)?.checked_sub_signed(TimeDelta::nanoseconds(excess as i64)))
        }
        ("time_to_cron", [it]) => {
            let it = time(it)?;
            let weekday = it.weekday().num_days_from_sunday();
            Ok(format!("{} {} {} {} {weekday}", it.minute(), it.hour(), it.day(), it.month()).into())
        }
        _ => Err(NO_SUCH_FUNCTION),
    }
}
