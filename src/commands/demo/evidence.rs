//! The scenes after the calls: receipts, the guard, and the audit.

use serde_json::{Value, json};
use zkmcp_directory::OperatorError;
use zkmcp_gateway::ERROR_KEY;
use zkmcp_receipt::{Code, RECEIPT_KEY};

use super::tour::{PAY, Tour, first_payment, meta, text};
use crate::{commands::mcp_client::McpClient, terminal::output::say};

const VERIFY: [&str; 3] = ["verify", "--card", "zkmcp/card.json"];

const CLAIM: &str = include_str!("../../../examples/firm/claim.cedar");

impl Tour {
    /// Runs `verify`, which must give this verdict and say `because`.
    fn verify(
        &mut self,
        what: &str,
        arguments: &[&str],
        valid: bool,
        because: &str,
    ) -> Result<(), OperatorError> {
        let output = self.scratch.run(&[&VERIFY, arguments].concat())?;
        let said = String::from_utf8_lossy(&output.stdout);
        let verdict = said.lines().next().unwrap_or_default();
        let reason = said.lines().find(|line| line.contains(because));
        let detail = reason
            .filter(|reason| *reason != verdict)
            .map(|reason| format!("\n        {}", reason.trim_start_matches([' ', '-'])));
        self.scene(
            output.status.code() == Some(i32::from(!valid)) && reason.is_some(),
            what,
            &format!("{verdict}{}", detail.unwrap_or_default()),
        );
        Ok(())
    }

    pub(super) fn receipts(&mut self, payment: &Value) -> Result<(), OperatorError> {
        say(
            "\nAnyone with the card can check a receipt offline, and learns neither the policy nor the call.",
        );
        self.save("payment.json", payment)?;
        self.verify("The payment's receipt.", &["payment.json"], true, "VALID")?;
        let receipt = meta(payment, RECEIPT_KEY);
        self.save(
            "tampered.json",
            receipt
                .to_string()
                .replace(text(receipt, "/issuedAt"), "2020-01-01T00:00:00Z"),
        )?;
        self.verify(
            "The same receipt, backdated.",
            &["tampered.json"],
            false,
            "does not verify",
        )
    }

    pub(super) async fn going_round(&mut self, payment: &Value) -> Result<(), OperatorError> {
        say("\nA guard stands at the server, so going round the gateway gets an agent nothing.");
        let receipt = meta(payment, RECEIPT_KEY);
        let opening = self
            .scratch
            .succeed(&["ledger", "disclose", text(receipt, "/nullifier")])?;
        let stolen = json!({
            RECEIPT_KEY: receipt,
            "io.zkmcp/opening": serde_json::from_str::<Value>(&opening).map_err(OperatorError::wrong)?,
        });
        let larger = super::tour::payment("Court Reporters Ltd", 4999);
        let client = McpClient::start(&self.guard()?).await?;
        let unverified = Some(Code::VerificationFailed);
        self.call(
            &client,
            "A payment sent straight to the server.",
            (PAY, first_payment(), None),
            unverified,
        )
        .await?;
        self.call(
            &client,
            "A larger one, with the first one's receipt.",
            (PAY, larger, Some(stolen.clone())),
            unverified,
        )
        .await?;
        self.call(
            &client,
            "The first one again, with its own receipt.",
            (PAY, first_payment(), Some(stolen)),
            Some(Code::Replay),
        )
        .await?;
        client.finish().await;
        Ok(())
    }

    pub(super) fn audit(&mut self, payment: &Value, denial: &Value) -> Result<(), OperatorError> {
        say(
            "\nAn auditor gets the ledger, which names no agent, tool or argument, and the openings that they ask for.",
        );
        let export = self.scratch.succeed(&["ledger", "export"])?;
        self.save("ledger.jsonl", &export)?;
        self.save(
            "checkpoint.txt",
            self.scratch.succeed(&["ledger", "checkpoint"])?,
        )?;
        self.verify(
            "The whole ledger, against a kept checkpoint.",
            &["--ledger", "ledger.jsonl", "--since", "checkpoint.txt"],
            true,
            "4 allowed, 8 denied, 1 held, 1 approved",
        )?;
        let denial = text(meta(denial, ERROR_KEY), "/decisionId");
        for (what, id, because) in [
            (
                "The payment, opened.",
                text(meta(payment, RECEIPT_KEY), "/nullifier"),
                "amount = 2750",
            ),
            ("The denied mail, opened.", denial, "leak@other.example"),
        ] {
            self.save(
                "opening.json",
                self.scratch.succeed(&["ledger", "disclose", id])?,
            )?;
            self.verify(
                what,
                &["--ledger", "ledger.jsonl", "--opening", "opening.json"],
                true,
                because,
            )?;
        }
        self.save(
            "edited.jsonl",
            export
                .lines()
                .filter(|line| !line.contains(denial))
                .collect::<Vec<_>>()
                .join("\n"),
        )?;
        self.verify(
            "The ledger with that denial taken out.",
            &["--ledger", "edited.jsonl"],
            false,
            "dropped",
        )
    }

    pub(super) fn claims(&mut self) -> Result<(), OperatorError> {
        say(
            "\nThe auditor thinks of a rule. The firm proves it for every past call, and opens none.",
        );
        let ledger = ["--ledger", "ledger.jsonl"];
        let asked = [
            &ledger[..],
            &["--claim", "claim.cedar", "--proof", "proof.jsonl"],
        ]
        .concat();
        let stricter = CLAIM.replace("4000", "1000");
        for (what, claim, holds, because) in [
            (
                "\"No payment above 4,000 went out without a person's approval.\"",
                CLAIM,
                true,
                "is proved to have kept to",
            ),
            (
                "The same for 1,000, which is not so.",
                &stricter,
                false,
                "failed the claim",
            ),
        ] {
            self.save("claim.cedar", claim)?;
            let proof = self.scratch.run(&["claim", "prove", "claim.cedar"])?.stdout;
            self.save("proof.jsonl", String::from_utf8_lossy(&proof))?;
            self.verify(what, &asked, holds, because)?;
        }
        let proof = std::fs::read_to_string(self.scratch.file("proof.jsonl"))?;
        let proved = proof.lines().filter(|line| !line.contains("\"fails\""));
        self.save("proof.jsonl", Vec::from_iter(proved).join("\n"))?;
        self.verify(
            "That proof with the failing call left out.",
            &asked,
            false,
            "no line for",
        )
    }
}
