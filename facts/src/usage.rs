//! `[usage.NAME]`: a count of calls, or a sum of one of their facts, over a window of time.

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, tz::TimeZone};

use crate::{
    action::Action,
    shown::{Shown, suggestion},
    spec::{Per, SpecError, UsageSpec, check_identifier},
    types::definition::CedarType,
    value::Value,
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
    length: Length,
    actions: Vec<String>,
    pub(crate) sum: Option<String>,
}

impl Usage {
    pub(crate) fn new(name: &str, spec: &UsageSpec, actions: &[Action]) -> Result<Self, SpecError> {
        check_identifier(name)?;
        let mut summed = Vec::new();
        for key in &spec.tools {
            let action = find_action(actions, key)?;
            if let Some(sum) = &spec.sum {
                summed.push(summed_type(action, sum)?);
            }
        }
        if spec.tools.is_empty() {
            return Err(SpecError::at("tools", "it needs at least one SERVER/TOOL"));
        }
        let decimal = summed.contains(&CedarType::Decimal);
        if decimal && summed.contains(&CedarType::Long) {
            return Err(SpecError::at(
                "sum",
                "it must be a `decimal` in every tool, or in none",
            ));
        }
        Ok(Self {
            name: name.into(),
            per_agent: matches!(spec.per, Per::Agent),
            decimal,
            window: spec.window.clone(),
            length: Length::parse(&spec.window)?,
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
        if self.decimal {
            Value::Decimal(amount)
        } else {
            Value::Long(amount)
        }
    }

    /// The first millisecond of the window that ends now.
    pub(crate) fn since(&self, now: Timestamp, zone: &TimeZone) -> i64 {
        match self.length {
            Length::Last(length) => now.as_millisecond() - length.as_millis() as i64 + 1,
            Length::CalendarDay => now
                .to_zoned_datetime(zone.clone())
                .start_of_day()
                .map_or(i64::MIN, |start| start.timestamp().as_millisecond()),
        }
    }
}

#[derive(Clone, Copy)]
enum Length {
    CalendarDay,
    Last(SignedDuration),
}

impl Length {
    fn parse(window: &str) -> Result<Self, SpecError> {
        let window = window.to_ascii_lowercase();
        if window == "day" {
            return Ok(Self::CalendarDay);
        }
        let allowed = SignedDuration::from_secs(1)..=LONGEST_WINDOW;
        let span = window.parse::<Span>();
        match span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())) {
            Ok(length) if allowed.contains(&length) => Ok(Self::Last(length)),
            _ => Err(SpecError::at(
                "window",
                "expected a length from 1s to 366d, such as \"24h\", or \"day\" for the calendar day",
            )),
        }
    }
}

fn find_action<'a>(actions: &'a [Action], key: &str) -> Result<&'a Action, SpecError> {
    actions
        .iter()
        .find(|action| action.key() == key)
        .ok_or_else(|| {
            let keys: Vec<_> = actions.iter().map(Action::key).collect();
            let hint = suggestion(key, keys.iter().map(String::as_str));
            SpecError::at(
                "tools",
                format!("`{}` is not a declared SERVER/TOOL{hint}", Shown(key)),
            )
        })
}

fn summed_type(action: &Action, sum: &str) -> Result<CedarType, SpecError> {
    if let Some(fact) = action.facts.get(sum)
        && matches!(fact.cedar_type(), CedarType::Long | CedarType::Decimal)
        && *fact.range().start() >= 0
        && !fact.is_optional()
    {
        return Ok(fact.cedar_type());
    }
    let message = format!(
        "`{}` needs a number `{}` that has `min = 0` and is not optional",
        Shown(&action.key()),
        Shown(sum)
    );
    Err(SpecError::at("sum", message))
}
