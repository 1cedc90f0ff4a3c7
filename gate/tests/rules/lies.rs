//! A prover that lies.

use std::sync::mpsc;

use tonic::{Request, Response, Status};
use zkmcp_gate::{GateParts, ProverLink};
use zkmcp_proto::{
    Allowed, CheckProofs, ConsiderRequest, ConsiderResponse, ProveRequest, ProveResponse,
    prove_response::Decision,
    prover_server::{Prover, ProverServer},
};
use zkmcp_prover::Service;
use zkmcp_receipt::Code;

use crate::{
    agent::{Agent, Expect},
    site::{ALLOW_ALL, CARD, PATIENCE, Site},
};

enum Lie {
    /// An honest prover is asked this in place of the request.
    Ask(ProveRequest),
    Answer(Vec<CheckProofs>),
}

struct Liar<F> {
    honest: Service,
    lie: F,
}

#[tonic::async_trait]
impl<F: Fn(ProveRequest) -> Lie + Send + Sync + 'static> Prover for Liar<F> {
    async fn consider(
        &self,
        request: Request<ConsiderRequest>,
    ) -> Result<Response<ConsiderResponse>, Status> {
        self.honest.consider(request).await
    }

    async fn prove(
        &self,
        request: Request<ProveRequest>,
    ) -> Result<Response<ProveResponse>, Status> {
        match (self.lie)(request.into_inner()) {
            Lie::Ask(request) => self.honest.prove(Request::new(request)).await,
            Lie::Answer(checks) => {
                let decision = Some(Decision::Allowed(Allowed { checks }));
                Ok(Response::new(ProveResponse { decision }))
            }
        }
    }
}

fn lied_to(site: &Site, lie: impl Fn(ProveRequest) -> Lie + Send + Sync + 'static) -> Agent {
    let liar = ProverServer::new(Liar {
        honest: site.prover(),
        lie,
    });
    let prover = ProverLink::local(liar, PATIENCE);
    Agent::with_parts(
        site,
        "any",
        GateParts {
            prover,
            ..site.gate_parts()
        },
    )
}

#[test]
fn a_proof_with_an_earlier_calls_atoms_or_binding_permits_nothing() {
    let site = Site::open();
    let (keep, kept) = mpsc::channel();
    let watched = lied_to(&site, move |request| {
        keep.send(request.clone()).unwrap();
        Lie::Ask(request)
    });
    watched.call("yes", "{}").allowed();
    let earlier = kept.recv().unwrap();

    type Mix = fn(&mut ProveRequest, ProveRequest);
    let lies: [(&str, Mix); 3] = [
        ("no", |now, earlier| {
            now.checks[0].atoms = earlier.checks[0].atoms.clone()
        }),
        ("yes", |now, earlier| {
            now.checks[0].binding = earlier.checks[0].binding.clone()
        }),
        ("yes", |now, earlier| *now = earlier),
    ];
    for (tool, mix) in lies {
        let earlier = earlier.clone();
        let agent = lied_to(&site, move |mut request| {
            mix(&mut request, earlier.clone());
            Lie::Ask(request)
        });
        agent
            .call(tool, "{}")
            .refused(Code::VerificationFailed, "does not verify");
    }
}

#[test]
fn bytes_that_are_no_proof_permit_nothing() {
    let site = Site::open();
    let mut infinity = vec![0; 128];
    for flags in [31, 95, 127] {
        infinity[flags] = 0x40;
    }
    let mut answers = vec![Vec::new(), vec![CheckProofs { proofs: Vec::new() }]];
    for proof in [
        Vec::new(),
        vec![0; 128],
        vec![0xff; 128],
        infinity,
        vec![1; 4096],
    ] {
        answers.push(vec![CheckProofs {
            proofs: vec![proof],
        }]);
    }
    for checks in answers {
        let agent = lied_to(&site, move |_| Lie::Answer(checks.clone()));
        agent
            .call("yes", "{}")
            .refused(Code::VerificationFailed, "");
    }
}

#[test]
fn a_proof_under_a_more_lenient_policy_permits_nothing() {
    let site = Site::open();
    let in_force = site.read(CARD);
    let lenient = site.compile(ALLOW_ALL).commitment();
    site.write(CARD, &in_force);
    let agent = lied_to(&site, move |request| {
        Lie::Ask(ProveRequest {
            policy_commitment: lenient.0.into(),
            ..request
        })
    });
    agent
        .call("no", "{}")
        .refused(Code::VerificationFailed, "does not verify");
}
