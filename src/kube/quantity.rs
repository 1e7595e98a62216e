//! Resource quantities (`500m`, `1.5Gi`, `1e3`) in exact arithmetic.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Deserializer, de};

use crate::yaml::{Kind, Node};

const ONE: i128 = 1_000_000_000;
const MILLI: i128 = 1_000_000;
/// Far above any real amount, and low enough that sums and percentages cannot overflow.
const CEILING: i128 = 10_i128.pow(32);
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// The suffix of a quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A power of 1000: -1 is `m`, 0 is no suffix, 2 is `M`.
    Decimal(i8),
    /// A power of 1024: 2 is `Mi`.
    Binary(u8),
    /// `e3`: a power of ten.
    Exponent(i32),
}

impl Unit {
    pub const NONE: Self = Self::Decimal(0);
    pub const MILLI: Self = Self::Decimal(-1);

    fn parse(suffix: &str) -> Option<Self> {
        match suffix {
            "" => return Some(Self::NONE),
            "m" => return Some(Self::MILLI),
            "Mi" => return Some(Self::Binary(2)),
            _ => {}
        }
        if let Some(index) = DECIMAL.iter().position(|name| *name == suffix) {
            return Some(Self::Decimal(index as i8 - 3));
        }
        if let Some(index) = BINARY.iter().position(|name| *name == suffix) {
            return Some(Self::Binary(index as u8));
        }
        suffix.strip_prefix(['e', 'E'])?.parse().ok().map(Self::Exponent)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Decimal(power) => f.write_str(DECIMAL[(power + 3) as usize]),
            Self::Binary(power) => f.write_str(BINARY[power as usize]),
            Self::Exponent(0) => Ok(()),
            Self::Exponent(power) => write!(f, "e{power}"),
        }
    }
}

/// Splits `1.5Gi` into `1.5` and `Gi`, whether or not the suffix is a valid one.
pub fn split_suffix(text: &str) -> (&str, &str) {
    let text = text.trim();
    let sign = usize::from(text.starts_with(['+', '-']));
    let length = text[sign..].bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
    text.split_at(sign + length)
}

/// An amount, held in billionths. Comparison ignores the unit that it was written in.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    nanos: i128,
    unit: Unit,
}

impl Quantity {
    pub const ZERO: Self = Self { nanos: 0, unit: Unit::NONE };

    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_short(text).or_else(|| Self::parse_any(text))
    }

    /// Nearly all quantities are a few digits and a suffix, and need none of the long arithmetic.
    fn parse_short(text: &str) -> Option<Self> {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        if !(1..10).contains(&digits) {
            return None;
        }
        let (number, suffix) = text.split_at_checked(digits)?;
        let (number, unit) = (number.bytes().fold(0, |sum, it| sum * 10 + u64::from(it - b'0')), Unit::parse(suffix)?);
        let nanos = match unit {
            Unit::Decimal(power @ ..=3) => i128::from(number) * i128::from(1000_u64.pow((power + 3) as u32)),
            Unit::Binary(power @ ..=3) => i128::from(number << (10 * power)) * ONE,
            _ => return None,
        };
        Some(Self { nanos, unit })
    }

    fn parse_any(text: &str) -> Option<Self> {
        let (number, suffix) = split_suffix(text);
        let unit = Unit::parse(suffix)?;
        let digits = number.strip_prefix(['+', '-']).unwrap_or(number);
        let point = digits.bytes().position(|byte| byte == b'.');
        let (whole, fraction) = point.map_or((digits, ""), |at| (&digits[..at], &digits[at + 1..]));
        if fraction.bytes().any(|byte| byte == b'.') || (number.is_empty() && suffix.is_empty()) {
            return None;
        }
        let magnitude = match unit {
            Unit::Decimal(power) => scale(whole, fraction, 3 * i64::from(power), 1),
            Unit::Exponent(power) => scale(whole, fraction, power.into(), 1),
            Unit::Binary(power) => scale(whole, fraction, 0, 1 << (10 * power)).min(i128::from(i64::MAX) * ONE),
        };
        Some(Self { nanos: if number.starts_with('-') { -magnitude } else { magnitude }, unit })
    }

    /// Reads a node as the API server receives it: kubectl has already turned a bare `010` into 8.
    pub fn of(node: Node) -> Option<Self> {
        match node.kind() {
            Kind::Str => Self::parse(node.text()),
            Kind::Int | Kind::Float => match node.int() {
                Some(count) => Some(Self::whole(count.into())),
                None => Self::parse(&node.float()?.to_string()),
            },
            _ => None,
        }
    }

    pub fn whole(count: i128) -> Self {
        Self::ZERO.with(count.saturating_mul(ONE))
    }

    pub fn from_milli(milli: i128) -> Self {
        Self::ZERO.with(milli.saturating_mul(MILLI))
    }

    pub fn mebibytes(count: i128) -> Self {
        Self { unit: Unit::Binary(2), ..Self::whole(count << 20) }
    }

    fn with(self, nanos: i128) -> Self {
        Self { nanos: nanos.clamp(-CEILING, CEILING), ..self }
    }

    pub fn unit(self) -> Unit {
        self.unit
    }

    pub fn is_zero(self) -> bool {
        self.nanos == 0
    }

    pub fn is_negative(self) -> bool {
        self.nanos < 0
    }

    pub fn is_whole(self) -> bool {
        self.nanos % ONE == 0
    }

    /// Whole units, rounded up, as bytes are consumed.
    pub fn ceil(self) -> i128 {
        divide_up(self.nanos, ONE)
    }

    /// Thousandths, rounded up, as CPU is consumed.
    pub fn milli(self) -> i128 {
        divide_up(self.nanos, MILLI)
    }

    /// What a resource list keeps of it: the API server rounds up to a thousandth.
    pub fn stored(self) -> Self {
        // Spares nearly every quantity a division of 128 bits.
        let is_stored = i64::try_from(self.nanos).is_ok_and(|nanos| nanos % MILLI as i64 == 0);
        if is_stored { self } else { self.with(self.milli() * MILLI) }
    }

    /// Rounded up to a whole number of the binary unit 1024^`power`.
    pub fn rounded_up_to(self, power: u8) -> Self {
        let step = ONE << (10 * power);
        Self { nanos: divide_up(self.nanos, step) * step, unit: Unit::Binary(power) }
    }

    /// The exact amount in plain digits: `0.128`, `536870912`.
    pub fn decimal(self) -> String {
        let sign = if self.is_negative() { "-" } else { "" };
        let (whole, fraction) = (self.nanos.abs() / ONE, self.nanos.abs() % ONE);
        match fraction {
            0 => format!("{sign}{whole}"),
            _ => format!("{sign}{whole}.{}", format!("{fraction:09}").trim_end_matches('0')),
        }
    }
}

/// `whole.fraction` × 10^`exponent` × `multiplier` in billionths, rounded up. Exact for any number of digits.
fn scale(whole: &str, fraction: &str, exponent: i64, multiplier: i128) -> i128 {
    let digits = || whole.bytes().chain(fraction.bytes()).map(|byte| i128::from(byte - b'0'));
    let count = (whole.len() + fraction.len()) as i64;
    // How many digits stand before the point once the amount is in billionths.
    let point = whole.len() as i64 + exponent + 9;
    let kept = point.clamp(0, count);
    let padding = std::iter::repeat_n(0, (point - count).clamp(0, 40) as usize);
    let integer = digits().take(kept as usize).chain(padding).fold(0, |sum, digit| (sum * 10 + digit).min(CEILING));
    // Long multiplication of the remaining digits, last to first.
    let leading_zeros = std::iter::repeat_n(0, (-point).clamp(0, 40) as usize);
    let (mut carry, mut inexact) = (0, false);
    for digit in digits().rev().take((count - kept) as usize).chain(leading_zeros) {
        let product = digit * multiplier + carry;
        inexact |= product % 10 != 0;
        carry = product / 10;
    }
    integer.saturating_mul(multiplier).saturating_add(carry + i128::from(inexact)).min(CEILING)
}

/// Rounds away from zero.
fn divide_up(amount: i128, step: i128) -> i128 {
    amount.signum() * ((amount.abs() + step - 1) / step)
}

/// The canonical form, which the cluster stores: a whole number with the largest suffix of the same family.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return f.write_str("0");
        }
        if matches!(self.unit, Unit::Binary(_)) && self.is_whole() && self.nanos.abs() >= 1024 * ONE {
            let count = self.nanos / ONE;
            let power = (count.trailing_zeros() / 10).min(6);
            return write!(f, "{}{}", count >> (10 * power), Unit::Binary(power as u8));
        }
        let (mut count, mut power) = (self.nanos, -3);
        while count % 1000 == 0 && power < 6 {
            count /= 1000;
            power += 1;
        }
        match self.unit {
            Unit::Exponent(_) => write!(f, "{count}{}", Unit::Exponent(3 * i32::from(power))),
            _ => write!(f, "{count}{}", Unit::Decimal(power)),
        }
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(source)?;
        let parsed = Self::parse(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        parsed.filter(|it| !it.is_negative()).ok_or_else(|| de::Error::custom(format!("{value} is not a quantity")))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let style = if self.is_zero() { other } else { self };
        style.with(self.nanos + other.nanos)
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.with(self.nanos - other.nanos)
    }
}

impl Mul<i64> for Quantity {
    type Output = Self;

    fn mul(self, count: i64) -> Self {
        self.with(self.nanos.saturating_mul(count.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonical_forms() {
        for (written, stored) in [
            ("0.5", "500m"),
            (".5", "500m"),
            ("5.", "5"),
            ("1000", "1k"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("1.5e3", "1500"),
            ("128e6", "128e6"),
            ("1E", "1E"),
            ("1E3", "1e3"),
            ("0.1Gi", "107374182400m"),
            ("0.5Ki", "512"),
            ("-1Gi", "-1Gi"),
            (" 100u ", "100u"),
            ("Mi", "0"),
            ("9Ei", "9223372036854775807"),
            ("1e-400", "1e-9"),
            ("1.0000000000000000000000000000000000000000001", "1000000001n"),
        ] {
            assert_eq!(Quantity::parse(written).unwrap().to_string(), stored, "{written}");
        }
    }

    #[test]
    fn the_short_way_gives_what_the_long_one_does() {
        for number in ["0", "007", "1", "128", "1024", "999999999"] {
            for suffix in ["n", "u", "m", "", "k", "M", "G", "Ki", "Mi", "Gi"] {
                let text = format!("{number}{suffix}");
                let [short, any] = [Quantity::parse_short(&text), Quantity::parse_any(&text)].map(Option::unwrap);
                assert_eq!((short.nanos, short.to_string()), (any.nanos, any.to_string()), "{text}");
            }
        }
    }

    #[test]
    fn malformed_quantities() {
        for written in ["", "1K", "1MB", "1mi", "1g", "1 Gi", "1e1.5", "1e3Mi", "1,5Gi", "1.2.3", "--1", "½"] {
            assert_eq!(Quantity::parse(written), None, "{written}");
        }
    }

    #[test]
    fn arithmetic_is_exact() {
        let parse = |text| Quantity::parse(text).unwrap();
        assert_eq!(parse("128m").decimal(), "0.128");
        assert_eq!(parse("2.3Gi").decimal(), "2469606195.2");
        assert_eq!(parse("2.3Gi").rounded_up_to(2).to_string(), "2356Mi");
        assert_eq!(parse("0.1m").stored().to_string(), "1m");
        assert_eq!(parse("0.1") + parse("0.2"), parse("300m"));
        assert!(parse("2Gi") > parse("1500Mi"));
        assert!(parse("1e2000000000") * i64::MAX > parse("8Ei"));
    }
}
