//! The rows that a suite adds its measurements to.

use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Serialize)]
pub(super) struct Figure {
    id: String,
    pub(super) what: String,
    pub(super) value: f64,
    pub(super) unit: &'static str,
    pub(super) target: Option<Goal>,
    pub(super) met: Option<bool>,
}

#[derive(Default, Serialize)]
pub(super) struct Figures(pub(super) Vec<Figure>);

impl Figures {
    pub(super) fn add(
        &mut self,
        id: impl Into<String>,
        what: impl Into<String>,
        value: f64,
        unit: &'static str,
        target: Option<Goal>,
    ) {
        let met = target.as_ref().map(|target| match target {
            Goal::AtLeast(bound) => value >= *bound,
            Goal::AtMost(bound) => value <= *bound,
        });
        self.0.push(Figure {
            id: id.into(),
            what: what.into(),
            value,
            unit,
            target,
            met,
        });
    }
}
