//! Exact decimal numbers.

use std::fmt;

/// Cedar's `decimal` counts ten-thousandths.
pub(crate) const DECIMAL_PLACES: i64 = 4;

/// `±digits · 10^exponent`, with no leading or trailing zero in `digits`. Zero has no digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    negative: bool,
    digits: Box<str>,
    exponent: i64,
}

impl Number {
    /// Reads a JSON number.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let all_digits =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let (negative, text) = text
            .strip_prefix('-')
            .map_or((false, text), |rest| (true, rest));
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let exponent = exponent
            .parse::<i64>()
            .ok()
            .filter(|exponent| exponent.unsigned_abs() < 1_000_000_000)?;
        if !all_digits(whole)
            || !all_digits(fraction)
            || (whole.len() > 1 && whole.starts_with('0'))
        {
            return None;
        }
        let joined = [whole, fraction].concat();
        let trimmed = joined.trim_end_matches('0');
        let digits = trimmed.trim_start_matches('0');
        if digits.is_empty() {
            return Some(Self {
                negative: false,
                digits: "".into(),
                exponent: 0,
            });
        }
        let exponent = exponent + (joined.len() - trimmed.len()) as i64 - fraction.len() as i64;
        Some(Self {
            negative,
            digits: digits.into(),
            exponent,
        })
    }

    /// The number times `10^places`, if that is a 64-bit integer.
    pub(crate) fn scaled(&self, places: i64) -> Result<i64, &'static str> {
        if self.digits.is_empty() {
            return Ok(0);
        }
        let inexact = if places == 0 {
            "it has a fraction"
        } else {
            "it has more than four decimal places"
        };
        let zeros = u32::try_from(self.exponent + places).map_err(|_| inexact)?;
        let size = self
            .digits
            .parse::<i128>()
            .ok()
            .and_then(|digits| digits.checked_mul(10i128.checked_pow(zeros)?));
        size.and_then(|size| i64::try_from(if self.negative { -size } else { size }).ok())
            .ok_or("it is out of range")
    }
}

/// The layout of ECMAScript's `Number::toString`, applied to the exact digits.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = &*self.digits;
        let sign = if self.negative { "-" } else { "" };
        let point = digits.len() as i64 + self.exponent;
        let zeros = |count: i64| "0".repeat(count.unsigned_abs() as usize);
        match point {
            _ if digits.is_empty() => f.write_str("0"),
            1..=21 if self.exponent >= 0 => write!(f, "{sign}{digits}{}", zeros(self.exponent)),
            1..=21 => {
                let (whole, fraction) = digits.split_at(point as usize);
                write!(f, "{sign}{whole}.{fraction}")
            }
            -5..=0 => write!(f, "{sign}0.{}{digits}", zeros(point)),
            _ => {
                let (first, rest) = digits.split_at(1);
                write!(
                    f,
                    "{sign}{first}{}{rest}e{:+}",
                    if rest.is_empty() { "" } else { "." },
                    point - 1
                )
            }
        }
    }
}

/// The ten-thousandths in a plain numeric string such as `-12.50`.
pub fn parse_decimal(text: &str) -> Result<i64, &'static str> {
    let (sign, size) = text
        .strip_prefix('-')
        .map_or(("", text), |rest| ("-", rest));
    let plain = size.starts_with(|c: char| c.is_ascii_digit()) && !size.contains(['e', 'E']);
    let zeros = size.len() - size.trim_start_matches('0').len();
    let spare = if size
        .get(zeros..)
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    {
        zeros
    } else {
        zeros.saturating_sub(1)
    };
    let number = size
        .get(spare..)
        .filter(|_| plain)
        .and_then(|size| Number::parse(&format!("{sign}{size}")));
    number
        .ok_or("it is not a plain number such as 12.50")?
        .scaled(DECIMAL_PLACES)
}

/// Ten-thousandths as Cedar's `decimal` reads them.
pub fn format_decimal(value: i64) -> String {
    let fraction = format!("{:04}", value.unsigned_abs() % 10_000);
    let sign = if value < 0 { "-" } else { "" };
    format!(
        "{sign}{}.{:0<1}",
        value.unsigned_abs() / 10_000,
        fraction.trim_end_matches('0')
    )
}
