//! What Prometheus is told of the gate. No label holds an agent, a tool or an argument.

use std::{sync::LazyLock, time::Instant};

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

pub(crate) static METRICS: LazyLock<GateMetrics> = LazyLock::new(|| GateMetrics {
    decisions: Family::default(),
    stages: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.000_25, 2.0, 18))),
    queue: Gauge::default(),
    unwitnessed: Family::default(),
    witness_alarm: Family::default(),
});

pub(crate) struct GateMetrics {
    decisions: Family<[(&'static str, String); 3], Counter>,
    stages: Family<[(&'static str, &'static str); 1], Histogram>,
    pub(crate) queue: Gauge,
    unwitnessed: Family<[(&'static str, String); 1], Gauge>,
    witness_alarm: Family<[(&'static str, String); 1], Gauge>,
}

impl GateMetrics {
    pub(crate) fn count_decision(&self, server: &str, outcome: &str, code: String) {
        let labels = [
            ("server", server.into()),
            ("outcome", outcome.into()),
            ("code", code),
        ];
        self.decisions.get_or_create(&labels).inc();
    }
}

pub fn register_metrics(registry: &mut Registry) {
    registry.register(
        "decisions",
        "Decisions on guarded calls",
        METRICS.decisions.clone(),
    );
    registry.register(
        "stage_seconds",
        "The time that a call spends in a stage",
        METRICS.stages.clone(),
    );
    registry.register(
        "queue_depth",
        "Calls that wait or are being decided",
        METRICS.queue.clone(),
    );
    registry.register(
        "unwitnessed_entries",
        "Entries of the ledger that a witness has not cosigned",
        METRICS.unwitnessed.clone(),
    );
    registry.register(
        "witness_alarm",
        "1 while a witness knows another history of the ledger",
        METRICS.witness_alarm.clone(),
    );
}

pub fn measure_witness(name: &str, unwitnessed: u64, is_alarmed: bool) {
    let labels = [("witness", name.into())];
    let behind = METRICS.unwitnessed.get_or_create_owned(&labels);
    behind.set(unwitnessed.cast_signed());
    let alarm = METRICS.witness_alarm.get_or_create_owned(&labels);
    alarm.set(is_alarmed.into());
}

/// Counts for one in a gauge while it lives.
pub struct Counted(&'static Gauge);

impl Counted {
    pub fn new(gauge: &'static Gauge) -> Self {
        gauge.inc();
        Self(gauge)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

/// `ZKMCP_LOG=debug` shows these too, and `zkmcp bench` reads them there.
pub(crate) async fn timed<T>(stage: &'static str, step: impl Future<Output = T>) -> T {
    let start = Instant::now();
    let output = step.await;
    let took = start.elapsed();
    METRICS
        .stages
        .get_or_create(&[("stage", stage)])
        .observe(took.as_secs_f64());
    tracing::debug!("stage {stage} {} us", took.as_micros());
    output
}
