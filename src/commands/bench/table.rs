//! The rows that a suite adds its measurements to.

use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Serialize)]
pub(super) struct Row {
    id: &'static str,
    pub(super) what: String,
    pub(super) value: f64,
    pub(super) unit: &'static str,
    pub(super) target: Option<Target>,
    pub(super) met: Option<bool>,
}

#[derive(Default, Serialize)]
pub(super) struct Table(pub(super) Vec<Row>);

impl Table {
    pub(super) fn add(
        &mut self,
        id: &'static str,
        what: impl Into<String>,
        value: f64,
        unit: &'static str,
        target: Option<Target>,
    ) {
        let met = target.as_ref().map(|target| match target {
            Target::AtLeast(bound) => value >= *bound,
            Target::AtMost(bound) => value <= *bound,
        });
        self.0.push(Row { id, what: what.into(), value, unit, target, met });
    }
}
