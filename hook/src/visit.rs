//! One event at an open gate. [`Visit::before`] has the way of a call, from top to bottom.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use zkmcp_clients::ReadWords;
use zkmcp_directory::{OperatorError, config::Config, entries::WrapRecord};
use zkmcp_effects::{Effect, LocalFiles, shell::Shell};
use zkmcp_facts::{Call, Digest, Normalizer};
use zkmcp_gate::{AnyGate, Attempt, Caller, Decision, Failure, Held, Permit, Question, Waited};
use zkmcp_gateway::Settings;
use zkmcp_receipt::{Answer, Code};

use crate::{
    deeds::{Arguments, Deeds},
    dialect::{Answers, Moment},
    event::Event,
    origin::{mark, origin},
    passed::{Passed, SECOND_EVENT_WITHIN},
    paths::Bases,
    reading,
    reply::Verdict,
    results::{Screen, Screened},
    servers::{Named, Servers},
    tampering::{self, Finding, Ours},
    waiting::Patience,
};

pub(crate) struct Visit<'a> {
    pub(crate) event: &'a Event,
    pub(crate) gate: &'a AnyGate,
    pub(crate) normalizer: &'a Normalizer,
    pub(crate) config: &'a Config,
    pub(crate) settings: &'a Settings,
    pub(crate) record: &'a WrapRecord,
    pub(crate) read_words: ReadWords,
    pub(crate) caller: Arc<Caller>,
    pub(crate) patience: Patience,
    /// Where the client looks for its project's files.
    pub(crate) project: &'a Path,
    pub(crate) workspace: Option<&'a Path>,
    pub(crate) bases: Bases,
}

/// What one try at a call comes to.
enum Tried {
    Decided(Verdict),
    Held(Held),
}

impl Visit<'_> {
    pub(crate) async fn verdict(&self) -> Result<Verdict, OperatorError> {
        match self.event.moment {
            _ if self.is_harmless() || self.has_gateway() => Ok(Verdict::Pass),
            Moment::Before | Moment::BeforeAgain(_) => self.before_with_patience().await,
            _ => self.after().await,
        }
    }

    /// The owner's list adds tools that we do not know, and takes none away from the policy that we do.
    fn is_harmless(&self) -> bool {
        let tool = &self.event.tool;
        self.event.dialect.parts(tool).is_none()
            && self
                .normalizer
                .host()
                .is_some_and(|host| host.harmless_tools.contains(tool))
    }

    fn has_gateway(&self) -> bool {
        Named::in_event(self.event).is_some()
            && Servers::read(self.event.dialect.client, self.record, self.read_words)
                .have_gateway_for(self.event, self.normalizer)
    }

    /// After a wait the call is read afresh, since what it would do depends on the disk.
    async fn before_with_patience(&self) -> Result<Verdict, OperatorError> {
        let mut wait = None;
        loop {
            let held = match self.before().await? {
                Tried::Decided(verdict) => return Ok(verdict),
                Tried::Held(held) => held,
            };
            wait = wait.or_else(|| self.gate.wait(&self.caller.agent, self.patience.left()));
            let waited = match &mut wait {
                Some(wait) => self.patience.for_answer(wait, &held).await,
                None => Waited::InVain,
            };
            if waited == Waited::InVain {
                return Ok(self.refuse(held.explain().sentence));
            }
        }
    }

    async fn before(&self) -> Result<Tried, OperatorError> {
        // Read the call. One that cannot be read is still recorded, as refused.
        let (mut deeds, mut barred) = match reading::deeds(self.event, &self.bases) {
            Ok(deeds) => (deeds, None),
            Err(why) => (Deeds::default(), Some(Failure::invalid(why))),
        };
        let mark = mark(self.event, Some(&deeds));
        let effects = self.effects(&deeds).unwrap_or_else(|too_large| {
            barred = Some(too_large);
            BTreeSet::new()
        });

        // No mode and no policy lets an agent turn zkMCP off.
        for finding in self.tampering(&deeds, &effects) {
            match finding {
                Finding::Barred(why) => _ = barred.get_or_insert(Failure::new(Code::Denied, why)),
                Finding::Doubtful(reason) => _ = deeds.unknown.insert(reason),
            }
        }
        if barred.is_none() && self.was_just_allowed(mark)? {
            return Ok(Tried::Decided(Verdict::Pass));
        }

        // Ask the gate.
        let mut attempt = Attempt::new(self.call(&deeds)?, self.caller.clone());
        attempt.barred = barred;
        attempt.client = self.event.dialect.client.name().into();
        attempt.origin = Some(origin(
            self.event,
            (self.event.moment == Moment::Before).then_some(mark),
        ));
        if self.can_prompt() {
            attempt.allow_prompt();
        }
        let permit = match self
            .gate
            .authorize(attempt, &self.settings.terms, &CancellationToken::new())
            .await
        {
            Decision::Permit(permit) => permit,
            Decision::Refusal(refusal) => {
                return Ok(Tried::Decided(self.refuse(refusal.explain().sentence)));
            }
            Decision::Question(Question::Held(held)) => return Ok(Tried::Held(held)),
            Decision::Question(Question::Dialog(_)) => {
                return Err(OperatorError::wrong("a hook can show no dialog"));
            }
        };

        // The taint is on disk before the tool runs, since no later event is sure to come.
        if (permit.is_untrusted() || deeds.is_from_outside)
            && let Err(failure) = self.gate.taint(&self.caller).await
        {
            self.gate.settle(permit.decision(), Answer::Cancelled);
            return Err(OperatorError::wrong(failure.cause()));
        }
        if self.event.moment == Moment::Before
            && let Some(passed) = self.passed()
        {
            passed.add(mark)?;
        }
        Ok(Tried::Decided(self.allow(&permit)))
    }

    /// A warrant names a call's arguments. They hold a digest of its effects, so that it lapses when those change.
    fn call(&self, deeds: &Deeds) -> Result<Call, OperatorError> {
        let mut arguments = Arguments {
            tool: &self.event.tool,
            deeds,
            workspace: self.workspace,
            input: reading::arguments_that_matter(self.event),
            effects_digest: None,
        };
        let call = arguments.call().map_err(OperatorError::wrong)?;
        // What is wrong with a call that has no digest is for the gate to say.
        let reading = self.normalizer.read(&call).ok().flatten();
        arguments.effects_digest = reading.and_then(|reading| {
            self.settings
                .terms
                .disk
                .resolve(&reading)
                .ok()?
                .effects_digest()
        });
        arguments.call().map_err(OperatorError::wrong)
    }

    fn effects(&self, deeds: &Deeds) -> Result<BTreeSet<Effect>, Failure> {
        let mut effects = deeds.effects();
        if let Some(command) = &deeds.command {
            let shell = Shell {
                directory: deeds.directory.to_str(),
                home: self.bases.home.as_deref().and_then(Path::to_str),
                programs: self.normalizer.programs(),
                files: &LocalFiles,
            };
            effects.extend(shell.read(command).map_err(Failure::invalid)?);
        }
        Ok(effects)
    }

    fn tampering(&self, deeds: &Deeds, effects: &BTreeSet<Effect>) -> BTreeSet<Finding> {
        let token_file = self.caller.token_file.as_deref();
        let ours = Ours::new(
            self.config,
            self.record,
            self.read_words,
            self.project,
            self.workspace,
            token_file,
        );
        let mut unread = Vec::from_iter(deeds.command.as_deref());
        if !deeds.unknown.is_empty() {
            self.event
                .input
                .values()
                .for_each(|value| texts_in(value, &mut unread));
        }
        tampering::findings(
            &ours,
            self.normalizer.programs(),
            deeds,
            effects,
            &unread.join(" "),
        )
    }

    /// Whether this is the second event of a call that was let through at its first.
    fn was_just_allowed(&self, mark: Digest) -> Result<bool, OperatorError> {
        if self.event.moment == Moment::Before {
            return Ok(false);
        }
        let AnyGate::Own(gate) = self.gate else {
            return Ok(Passed::of(self.config).has(mark));
        };
        let since = (gate.clock().now() - SECOND_EVENT_WITHIN).as_second();
        Ok(gate
            .ledger()
            .unsettled(&self.caller.agent, mark, since)?
            .is_some())
    }

    /// `None` where no second event needs it.
    fn passed(&self) -> Option<Passed> {
        let is_needed = self.config.joined.is_some() && self.event.dialect.repeats_calls();
        is_needed.then(|| Passed::of(self.config))
    }

    fn can_prompt(&self) -> bool {
        let dialect = self.event.dialect;
        dialect.answers == Answers::PermissionDecision
            && self.caller.trusts(dialect.client.name())
            && self.event.is_attended()
    }

    fn allow(&self, permit: &Permit) -> Verdict {
        if permit.is_prompted() {
            Verdict::Ask
        } else if let Some(warning) = permit.warning() {
            let Failure {
                told,
                reasons,
                code,
                ..
            } = &warning.failure;
            Verdict::Warn(format!(
                "zkmcp: warning: strict mode would refuse this call: {told}.{reasons} ({code}, decision {})",
                warning.decision
            ))
        } else if permit.receipt().is_some() && self.config.hook.skip_prompts {
            Verdict::Allow
        } else {
            Verdict::Pass
        }
    }

    fn refuse(&self, mut sentence: String) -> Verdict {
        if self.normalizer.host().is_none() && self.config.joined.is_none() {
            sentence += " The card in force has no [host] table, so the policy allows none of this client's own tools; \
                         the user can run `zkmcp wrap-config --hook`.";
        }
        Verdict::Refuse(sentence)
    }

    /// The tool has run: scan what it brought back, and record how it ended.
    async fn after(&self) -> Result<Verdict, OperatorError> {
        let deeds = reading::deeds(self.event, &self.bases).ok();
        // What comes back from a write is the agent's own text.
        let is_write = deeds
            .as_ref()
            .is_some_and(|deeds| deeds.host_tool() == Some("write"));
        let screened = match self.event.result().filter(|_| !is_write) {
            Some(result) => {
                let screen = Screen {
                    gate: self.gate,
                    agent: &self.caller.agent,
                    event: self.event,
                    defences: self.settings.defences.clone(),
                };
                screen.check(result).await?
            }
            None => Screened::Passed(Verdict::Pass),
        };
        let (answer, verdict) = match screened {
            Screened::Withheld(verdict) => (Answer::Withheld, verdict),
            Screened::Passed(verdict) if self.event.has_failed() => (Answer::Error, verdict),
            Screened::Passed(verdict) => (Answer::Result, verdict),
        };
        let mark = mark(self.event, deeds.as_ref());
        if let Some(passed) = self.passed() {
            passed.remove(mark);
        }
        self.gate.settle_marked(&self.caller.agent, mark, answer)?;
        Ok(verdict)
    }
}

fn texts_in<'v>(value: &'v Value, texts: &mut Vec<&'v str>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.iter().for_each(|item| texts_in(item, texts)),
        Value::Object(members) => members.values().for_each(|member| texts_in(member, texts)),
        _ => {}
    }
}
