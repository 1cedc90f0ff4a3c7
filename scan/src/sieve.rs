//! Showing quickly that a long text has no match at all, as most have not.
//!
//! Each step of a DFA waits for the one before it. So the text is read in several stretches at once, whose steps
//! the processor overlaps.

use std::ops::Range;

use regex_automata::{
    Input,
    hybrid::{
        LazyStateID,
        dfa::{Cache, DFA},
    },
    nfa::thompson,
    util::syntax,
};

const STRETCHES: usize = 4;

pub(crate) struct Sieve(DFA);

impl Sieve {
    pub(crate) fn new(patterns: &[String], syntax: syntax::Config) -> Option<Self> {
        // To clear the cache would void the states of the other stretches, so a full one is an error.
        let config = DFA::config().minimum_cache_clear_count(Some(0));
        let mut builder = DFA::builder();
        builder
            .configure(config)
            .syntax(syntax)
            .thompson(thompson::Config::new().utf8(false));
        builder.build_many(patterns).ok().map(Self)
    }

    /// `None` unless it is certain that nothing matches.
    pub(crate) fn clear(&self, text: &[u8]) -> Option<()> {
        let cache = &mut self.0.create_cache();
        let length = text.len() / STRETCHES;
        let starts: [_; STRETCHES] = std::array::from_fn(|stretch| {
            self.0
                .start_state_forward(cache, &Input::new(text).range(stretch * length..))
                .ok()
        });
        let starts: [_; STRETCHES] = starts
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .try_into()
            .ok()?;
        let stretches: [_; STRETCHES] =
            std::array::from_fn(|stretch| text.split_at(stretch * length).1.split_at(length).0);
        let mut states = starts;
        let mut at = 0;
        while at < length {
            for (state, stretch) in states.iter_mut().zip(stretches) {
                *state = self.step(cache, *state, *stretch.get(at)?)?;
            }
            at = self.known_steps(cache, &mut states, stretches, at + 1..length);
        }
        (1..).zip(states).try_for_each(|(next, state)| {
            self.read_on(
                cache,
                state,
                starts.get(next).copied(),
                text.get(next * length..)?,
            )
        })
    }

    /// Goes on until some step is not in the cache, or is a match. Returns how far it came.
    #[expect(
        clippy::indexing_slicing,
        reason = "`from_fn` counts the stretches, and each is as long as the range"
    )]
    fn known_steps(
        &self,
        cache: &Cache,
        states: &mut [LazyStateID; STRETCHES],
        stretches: [&[u8]; STRETCHES],
        range: Range<usize>,
    ) -> usize {
        let stretches = stretches.map(|stretch| &stretch[..range.end]);
        let mut now = *states;
        let stopped = range.clone().find(|at| {
            let next: [_; STRETCHES] = std::array::from_fn(|one| {
                self.0
                    .next_state_untagged(cache, now[one], stretches[one][*at])
            });
            let is_known = !next.iter().any(LazyStateID::is_tagged);
            if is_known {
                now = next;
            }
            !is_known
        });
        *states = now;
        stopped.unwrap_or(range.end)
    }

    /// A match may reach into the next stretch. Once both are in one state, that stretch has seen all that this would.
    fn read_on(
        &self,
        cache: &mut Cache,
        mut state: LazyStateID,
        mut next: Option<LazyStateID>,
        rest: &[u8],
    ) -> Option<()> {
        for byte in rest {
            match &mut next {
                Some(next) if *next == state => return Some(()),
                Some(next) => *next = self.step(cache, *next, *byte)?,
                None => {}
            }
            state = self.step(cache, state, *byte)?;
        }
        (!self.0.next_eoi_state(cache, state).ok()?.is_match()).then_some(())
    }

    fn step(&self, cache: &mut Cache, state: LazyStateID, byte: u8) -> Option<LazyStateID> {
        self.0
            .next_state(cache, state, byte)
            .ok()
            .filter(|next| !next.is_tagged())
    }
}

#[cfg(test)]
#[test]
fn a_match_is_found_wherever_the_stretches_cut_it() {
    let sieve = Sieve::new(&[r"a *b\b".into()], syntax::Config::new().unicode(false)).unwrap();
    for (before, gap, after) in (0..40)
        .flat_map(|a| (0..40).flat_map(move |b| (0..40).map(move |c| (a, b, c))))
        .step_by(7)
    {
        let text = |end| {
            format!(
                "{}a{}{end}{}",
                ".".repeat(before),
                " ".repeat(gap),
                ".".repeat(after)
            )
        };
        assert_eq!(
            [text("b"), text("bc")].map(|text| sieve.clear(text.as_bytes())),
            [None, Some(())],
            "{}",
            text("b")
        );
    }
}
