//! What Prometheus is told. No label holds an agent, a tool or an argument.

use std::sync::LazyLock;

use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

pub(crate) static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::default);

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) notices: Family<[(&'static str, String); 2], Counter>,
    pub(crate) sessions: Gauge,
    pub(crate) children: Gauge,
    pub(crate) unauthenticated: Counter,
}

impl Metrics {
    /// With the gate's, in the OpenMetrics text format.
    pub(crate) fn text(&self) -> Result<String, std::fmt::Error> {
        let mut registry = Registry::with_prefix("zkmcp");
        zkmcp_gate::register_metrics(&mut registry);
        registry.register(
            "notices",
            "What was done about a server's messages",
            self.notices.clone(),
        );
        registry.register(
            "sessions",
            "Sessions, and agents' stateless connections",
            self.sessions.clone(),
        );
        registry.register("children", "Servers' processes", self.children.clone());
        registry.register(
            "unauthenticated",
            "Requests that got 401",
            self.unauthenticated.clone(),
        );
        let mut text = String::new();
        encode(&mut text, &registry)?;
        Ok(text)
    }
}
