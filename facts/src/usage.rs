//! `[usage.NAME]`: a count of calls, or a sum of one of their facts, over a window of time.

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, tz::TimeZone};

use crate::{
    Action, Shown, SpecError, Type, Value,
    spec::{Per, UsageSpec, check_identifier},
    suggestion,
};

/// What is older than this is of no use to any window.
pub const LONGEST_WINDOW: SignedDuration = SignedDuration::from_hours(366 * 24);

#[derive(Clone)]
pub struct Usage {
    pub name: String,
    /// Each agent has its own; otherwise all share one.
    pub per_agent: bool,
    /// It sums decimals, and so counts ten-thousandths.
    pub decimal: bool,
    /// As it was written.
    pub window: String,
    /// `None` for the calendar day.
    length: Option<SignedDuration>,
    actions: Vec<String>,
    pub(crate) sum: Option<String>,
}

impl Usage {
    pub(crate) fn new(name: &str, spec: &UsageSpec, actions: &[Action]) -> Result<Self, SpecError> {
        check_identifier(name)?;
        let keys = actions.iter().map(Action::key).collect::<Vec<_>>();
        let mut decimals = Vec::new();
        for key in &spec.tools {
            let Some(action) = actions.iter().find(|action| action.key() == *key) else {
                let hint = suggestion(key, keys.iter().map(String::as_str));
                return Err(SpecError::new(format!("`{}` is not a declared SERVER/TOOL{hint}", Shown(key)))
                    .under(&["tools"]));
            };
            let Some(sum) = &spec.sum else { continue };
            let summable = action.facts.get(sum).filter(|fact| {
                matches!(fact.kind(), Type::Integer | Type::Decimal | Type::Count)
                    && *fact.range.start() >= 0
                    && !fact.is_optional()
            });
            let unfit = || {
                format!(
                    "`{}` needs a number `{}` that has `min = 0` and is not optional",
                    Shown(key),
                    Shown(sum)
                )
            };
            decimals.push(
                summable.ok_or_else(|| SpecError::new(unfit()).under(&["sum"]))?.kind() == Type::Decimal,
            );
        }
        if spec.tools.is_empty() {
            return Err(SpecError::new("it needs at least one SERVER/TOOL").under(&["tools"]));
        }
        if decimals.contains(&true) && decimals.contains(&false) {
            return Err(SpecError::new("it must be a `decimal` in every tool, or in none").under(&["sum"]));
        }
        let length = spec
            .window
            .to_ascii_lowercase()
            .parse::<Span>()
            .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let length =
            length.ok().filter(|length| (SignedDuration::from_secs(1)..=LONGEST_WINDOW).contains(length));
        if length.is_none() && !spec.window.eq_ignore_ascii_case("day") {
            return Err(SpecError::new(
                "expected a length from 1s to 366d, such as \"24h\", or \"day\" for the calendar day",
            )
            .under(&["window"]));
        }
        Ok(Self {
            name: name.into(),
            per_agent: matches!(spec.per, Per::Agent),
            decimal: decimals.contains(&true),
            window: spec.window.clone(),
            length,
            actions: spec.tools.clone(),
            sum: spec.sum.clone(),
        })
    }

    /// What it is stored under. It outlasts a change of tools, window or `per`, but not of unit.
    pub fn key(&self) -> String {
        let unit = match (&self.sum, self.decimal) {
            (None, _) => "calls",
            (_, false) => "sum",
            (_, true) => "decimal",
        };
        format!("{}/{unit}", self.name)
    }

    pub fn counts(&self, action: &Action) -> bool {
        self.actions.contains(&action.key())
    }

    pub fn value(&self, amount: i64) -> Value {
        if self.decimal { Value::Decimal(amount) } else { Value::Long(amount) }
    }

    /// The first millisecond of the window that ends now.
    pub(crate) fn since(&self, now: Timestamp, zone: &TimeZone) -> i64 {
        match self.length {
            Some(length) => now.as_millisecond() - length.as_millis() as i64 + 1,
            None => now
                .to_zoned_datetime(zone.clone())
                .start_of_day()
                .map_or(i64::MIN, |start| start.timestamp().as_millisecond()),
        }
    }
}
