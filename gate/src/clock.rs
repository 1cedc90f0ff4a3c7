//! The time that decisions are made at.

use std::sync::Arc;

use jiff::Timestamp;

#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Timestamp + Send + Sync>);

impl Clock {
    pub fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    #[cfg(not(feature = "test-clock"))]
    pub fn system() -> Self {
        Self::new(Timestamp::now)
    }

    /// Only `cargo test` builds this in: the seconds in the file `ZKMCP_TEST_CLOCK` are added to the clock.
    #[cfg(feature = "test-clock")]
    pub fn system() -> Self {
        Self::new(|| {
            let seconds = std::env::var_os("ZKMCP_TEST_CLOCK")
                .and_then(|path| std::fs::read_to_string(path).ok()?.parse().ok());
            Timestamp::now() + jiff::SignedDuration::from_secs(seconds.unwrap_or(0))
        })
    }

    pub fn now(&self) -> Timestamp {
        (self.0)()
    }
}
