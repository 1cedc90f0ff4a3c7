//! Counting failed attempts to get in.
//!
//! An attempt is counted under its source and what it tries together, so that a stranger's failures stand in the way of
//! nobody at another address, and of nobody behind the same proxy whose passkey the stranger does not name.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv6Addr},
    sync::Mutex,
    time::{Duration, Instant},
};

use zkmcp_facts::Digest;
use zkmcp_gate::lock;

use crate::rebuff::Rebuff;

const MOST_FAILURES: u32 = 10;
const PERIOD: Duration = Duration::from_secs(60);
const MOST_COUNTED: usize = 10_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Tried {
    /// One of the card's, by its fingerprint.
    Passkey(Digest),
    UnknownPasskey,
    Invitation,
    /// That of the approver with this name.
    Passphrase(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Attempt {
    source: IpAddr,
    tried: Tried,
}

impl Attempt {
    pub(crate) fn new(source: IpAddr, tried: Tried) -> Self {
        let source = match source.to_canonical() {
            // One subscriber has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        Self { source, tried }
    }
}

struct Count {
    since: Instant,
    failures: u32,
}

#[derive(Default)]
pub(crate) struct Attempts(Mutex<HashMap<Attempt, Count>>);

impl Attempts {
    /// The attempt counts as failed until it is known to have succeeded, so that many at once are limited too.
    pub(crate) fn begin(&self, attempt: Attempt) -> Result<Attempt, Rebuff> {
        self.count(&attempt, Instant::now())?;
        Ok(attempt)
    }

    fn count(&self, attempt: &Attempt, now: Instant) -> Result<(), Rebuff> {
        let mut counts = lock(&self.0);
        let is_current = |count: &Count| now.duration_since(count.since) < PERIOD;
        // To refuse whoever finds no room would let a stranger with many addresses lock everybody out.
        if counts.len() >= MOST_COUNTED {
            counts.retain(|_, count| is_current(count) && count.failures > 1);
            if counts.len() >= MOST_COUNTED / 2 {
                counts.clear();
            }
        }
        let fresh = || Count {
            since: now,
            failures: 0,
        };
        let count = counts.entry(attempt.clone()).or_insert_with(fresh);
        if !is_current(count) {
            *count = fresh();
        }
        if count.failures >= MOST_FAILURES {
            return Err(Rebuff::TooManyAttempts);
        }
        count.failures += 1;
        Ok(())
    }

    pub(crate) fn succeeded(&self, attempt: &Attempt) {
        if let Some(count) = lock(&self.0).get_mut(attempt) {
            count.failures = count.failures.saturating_sub(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from(address: &str, tried: Tried) -> Attempt {
        Attempt::new(address.parse().unwrap(), tried)
    }

    fn exhausted(attempt: &Attempt, now: Instant) -> Attempts {
        let attempts = Attempts::default();
        for _ in 0..MOST_FAILURES {
            attempts.count(attempt, now).unwrap();
        }
        attempts
    }

    #[test]
    fn ten_failures_stop_further_attempts_for_a_minute() {
        let now = Instant::now();
        let attempt = from("192.0.2.1", Tried::Invitation);
        let attempts = exhausted(&attempt, now);
        assert!(attempts.count(&attempt, now + PERIOD / 2).is_err());
        assert!(attempts.count(&attempt, now + PERIOD).is_ok());
    }

    #[test]
    fn failures_stop_nobody_at_another_address_or_with_another_passkey() {
        let now = Instant::now();
        let ann = Tried::Passkey(Digest([1; 32]));
        let bob = Tried::Passkey(Digest([2; 32]));
        let attempts = exhausted(&from("2001:db8::1", ann.clone()), now);
        let begin = |address, tried: &Tried| attempts.count(&from(address, tried.clone()), now);
        assert!(begin("2001:db8::2", &ann).is_err());
        assert!(begin("2001:db8:0:1::1", &ann).is_ok());
        assert!(begin("2001:db8::1", &bob).is_ok());
    }

    #[test]
    fn an_attempt_that_succeeds_is_not_counted() {
        let attempts = Attempts::default();
        let attempt = from("192.0.2.1", Tried::Invitation);
        for _ in 0..2 * MOST_FAILURES {
            attempts.count(&attempt, Instant::now()).unwrap();
            attempts.succeeded(&attempt);
        }
    }

    #[test]
    fn a_flood_of_addresses_takes_bounded_room_and_locks_nobody_out() {
        let attempts = Attempts::default();
        let now = Instant::now();
        for number in 0..3 * MOST_COUNTED as u32 {
            let attempt = Attempt::new(IpAddr::V4(number.into()), Tried::UnknownPasskey);
            assert!(attempts.count(&attempt, now).is_ok());
        }
        assert!(lock(&attempts.0).len() <= MOST_COUNTED);
    }
}
