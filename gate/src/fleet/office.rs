//! The gate's end: a laptop's request in, its answer out. [`FleetOffice::authorize`] has the way of a call.

use std::{sync::Arc, time::Duration};

use serde::Serialize;
use tokio_util::sync::CancellationToken;
use zkmcp_facts::{Digest, Disk, LaptopMark, Origin, Shown, check_server_name};
use zkmcp_ledger::{Earlier, LaptopVisit, Request};
use zkmcp_receipt::Code;

use super::{
    allowance::Allowance,
    errands::Errands,
    protocol::{Application, Ask, Envelope, Membership, Reply, Told, Welcome},
    rules::OfficeRules,
    verdict::Verdict,
};
use crate::{
    attempt::{Attempt, FromLaptop, Prompt, Terms},
    caller::Caller,
    cards::Active,
    decision::Decision,
    delegation::DelegationToken,
    gate::Gate,
    holder::Holder,
    refusal::{Failure, blocking},
};

const LONGEST_PATIENCE: Duration = Duration::from_secs(600);
/// Of each text of a call's origin.
const MAX_ORIGIN_BYTES: usize = 1024;

pub struct FleetOffice {
    gate: Arc<Gate>,
    rules: OfficeRules,
    allowance: Allowance,
}

fn reply<T: Serialize>(outcome: Result<T, Failure>) -> Vec<u8> {
    let reply = match outcome {
        Ok(value) => Reply::Done(value),
        Err(failure) => {
            tracing::debug!("a laptop's request failed: {}", Shown(failure.cause()));
            Reply::Failed(Told::from(&failure))
        }
    };
    // No laptop takes an empty answer for a yes.
    serde_json::to_vec(&reply).unwrap_or_default()
}

fn short(text: &str) -> String {
    format!("{:.128}", Shown(text))
}

impl FleetOffice {
    pub fn new(gate: Arc<Gate>, rules: OfficeRules) -> Self {
        Self {
            gate,
            rules,
            allowance: Allowance::default(),
        }
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// `caller` is whoever the request's token says. This must run to its end, even if the laptop hangs up.
    pub async fn answer(&self, caller: Caller, body: Vec<u8>) -> Vec<u8> {
        let reading = blocking(move || {
            let envelope: Envelope = serde_json::from_slice(&body).map_err(|error| {
                Failure::invalid(format!(
                    "the gate cannot read the request: {:.200}",
                    Shown(&error.to_string())
                ))
            })?;
            Ok((envelope, Digest::labelled("request-content", &[&body])))
        });
        let (Envelope { nonce, laptop, ask }, content) = match reading.await {
            Ok(read) => read,
            Err(failure) => return reply::<()>(Err(failure)),
        };
        let request = Request {
            key: Digest::labelled("request", &[caller.agent.as_bytes(), &nonce.0]),
            content,
            visit: LaptopVisit {
                agent: caller.agent.clone(),
                id: laptop.id,
                host: short(&laptop.host),
                version: short(&laptop.version),
                calling: None,
                time: self.gate.clock().now(),
            },
        };
        let errands = Errands {
            gate: &self.gate,
            rules: &self.rules,
            allowance: &self.allowance,
            caller: &caller,
            laptop: laptop.id,
        };
        match ask {
            Ask::Hello { owner, serial } => {
                reply(self.hello(&caller, request.visit, owner, serial).await)
            }
            Ask::Authorize(application) => {
                reply(self.authorize(caller, request, nonce, *application).await)
            }
            Ask::Report(tidings) => reply(errands.report(request, tidings).await),
            Ask::Errand(errand) => reply(errands.run(errand).await),
        }
    }

    async fn hello(
        &self,
        caller: &Caller,
        visit: LaptopVisit,
        owner: Digest,
        serial: u64,
    ) -> Result<Welcome, Failure> {
        self.allowance.charge(&caller.agent, 1)?;
        let active = self.active_from(caller, serial).await?;
        // A laptop that expects another owner does not join.
        if owner == active.card.owner() {
            self.gate.ledger().see_laptop(visit).await?;
        }
        self.welcome(caller, &active)
    }

    /// Another replica may have shown the laptop a card that this one has yet to take up.
    async fn active_from(&self, caller: &Caller, serial: u64) -> Result<Arc<Active>, Failure> {
        let active = self.gate.active().await?;
        if active.card.serial() >= serial {
            return Ok(active);
        }
        self.allowance.charge(&caller.agent, 1)?;
        self.gate.catch_up().await
    }

    fn membership(&self, caller: &Caller) -> Membership {
        Membership {
            agent: caller.agent.clone(),
            trusted_clients: caller.trusted_clients.clone(),
            wait_ms: self.gate.wait_length().map(|wait| wait.as_millis() as u64),
        }
    }

    fn welcome(&self, caller: &Caller, active: &Active) -> Result<Welcome, Failure> {
        Ok(Welcome {
            card: active.card.to_json().map_err(Failure::invalid)?,
            normalizer: active.salted.clone(),
            membership: self.membership(caller),
        })
    }

    async fn authorize(
        &self,
        caller: Caller,
        mut request: Request,
        nonce: Digest,
        application: Application,
    ) -> Result<Verdict, Failure> {
        // A repeat gets the answer that was lost, whatever has changed since.
        if let Some(verdict) = self.repeated(&request).await? {
            return Ok(verdict);
        }
        let renewal =
            |active: &Active| Ok(Verdict::Renew(Box::new(self.welcome(&caller, active)?)));
        let card = application.card;
        let active = self.active_from(&caller, application.serial).await?;
        if card != active.card.commitment() || application.membership != self.membership(&caller) {
            return renewal(&active);
        }

        let server = &application.call.server;
        let terms = Arc::new(Terms {
            mode: application.tightening.mode.max(active.fleet_mode(server)),
            disk: Disk::new(false, &[]).map_err(Failure::invalid)?,
            untrusted: self.rules.untrusted_servers.contains(server),
        });
        let patience = Duration::from_millis(application.patience_ms).min(LONGEST_PATIENCE);
        request.visit.calling = Some(short(&application.client));
        let attempt = self.attempt(&caller, &active, request.clone(), nonce, application)?;
        let decision = self.decide_within(patience, attempt, &terms).await;

        // The repeat may have overtaken this request, or a new card this replica.
        if let Decision::Refusal(refusal) = &decision
            && matches!(
                refusal.failure.code,
                Code::Replay | Code::InvalidPolicyState
            )
        {
            if let Some(verdict) = self.repeated(&request).await? {
                return Ok(verdict);
            }
            let active = self.gate.active().await?;
            if card != active.card.commitment() {
                return renewal(&active);
            }
        }
        Ok(Verdict::of(decision))
    }

    async fn repeated(&self, request: &Request) -> Result<Option<Verdict>, Failure> {
        let ledger = self.gate.ledger().clone();
        let request = request.clone();
        match blocking(move || Ok(ledger.earlier(&request)?)).await? {
            None => Ok(None),
            Some(Earlier::Other) => Err(Failure::new(
                Code::Replay,
                "its nonce has been used for another request",
            )),
            Some(Earlier::Decided(earlier)) => {
                Verdict::repeated(*earlier, self.gate.conceals_approvals()).map(Some)
            }
        }
    }

    /// A call that nobody waits for any more is recorded as cancelled, and spends nothing.
    async fn decide_within(
        &self,
        patience: Duration,
        attempt: Attempt,
        terms: &Arc<Terms>,
    ) -> Decision {
        let cancelled = CancellationToken::new();
        let mut deciding = std::pin::pin!(self.gate.authorize(attempt, terms, &cancelled));
        if let Ok(decision) = tokio::time::timeout(patience, &mut deciding).await {
            return decision;
        }
        cancelled.cancel();
        deciding.await
    }

    fn attempt(
        &self,
        caller: &Caller,
        active: &Active,
        request: Request,
        nonce: Digest,
        application: Application,
    ) -> Result<Attempt, Failure> {
        let Application {
            call,
            tightening,
            client,
            ..
        } = application;
        check_server_name(&call.server).map_err(Failure::invalid)?;
        if application.origin.as_ref().is_some_and(is_too_long) {
            return Err(Failure::invalid(
                "a part of its origin is longer than 1 KiB",
            ));
        }
        let may_ask = caller.trusts(&client);
        let caller = Caller {
            needs_delegation: caller.needs_delegation || tightening.needs_delegation,
            holder: Holder::on_laptop(request.visit.id, &application.holder),
            ..caller.clone()
        };
        let mut attempt = Attempt::new(call, Arc::new(caller));
        let server = &attempt.call.server;
        attempt.laptop = Some(Arc::new(FromLaptop {
            mark: LaptopMark {
                id: request.visit.id,
                nonce,
            },
            request,
            card: application.card,
            disk: application.disk,
            is_of_known_server: active.normalizer.runs_on_laptops(server),
        }));
        attempt.barred = self
            .bar(active, server)
            .or(tightening.barred.map(laptops_objection));
        attempt.prompt = match application.prompt {
            Prompt::Dismissed | Prompt::Declined | Prompt::TooLate => application.prompt,
            Prompt::ClientCanAsk if may_ask => Prompt::ClientCanAsk,
            Prompt::Possible | Prompt::Approved
                if may_ask && tightening.secret_arguments.is_empty() =>
            {
                application.prompt
            }
            _ => Prompt::Impossible,
        };
        attempt.credentials.warrants = application.warrants;
        attempt.credentials.delegation =
            application.delegation.as_deref().map(DelegationToken::new);
        attempt.secret_arguments = tightening.secret_arguments;
        attempt.has_roots = tightening.has_roots;
        attempt.trace_id = application.trace_id.as_deref().map(short);
        attempt.origin = application.origin;
        Ok(attempt)
    }

    fn bar(&self, active: &Active, server: &str) -> Option<Failure> {
        let guarded = || {
            let why = format!(
                "`{server}` stands behind a guard, and is reached only at the gateway's /mcp/{server}"
            );
            Failure::new(Code::Denied, why)
        };
        active
            .bar_on_laptops(server)
            .or_else(|| self.rules.guarded_servers.contains(server).then(guarded))
    }
}

fn is_too_long(
    Origin {
        client,
        session,
        user,
        host,
        ..
    }: &Origin,
) -> bool {
    [client, session, user, host]
        .iter()
        .any(|text| text.len() > MAX_ORIGIN_BYTES)
}

/// Its code goes into the signed log, so it cannot be one that says what a person or a prover did.
fn laptops_objection(told: Told) -> Failure {
    let code = match told.code {
        Code::Denied
        | Code::NotListed
        | Code::ToolHidden
        | Code::ReferenceRefused
        | Code::ValueUnreadable => told.code,
        _ => Code::InvalidRequest,
    };
    Failure {
        code,
        ..told.into()
    }
}
