//! The scenes in which the assistant makes calls.

use serde_json::{Value, json};
use zkmcp_directory::{
    OperatorError,
    files::{self, Readers},
    layout,
};
use zkmcp_facts::Digest;
use zkmcp_gateway::ERROR_KEY;
use zkmcp_receipt::Code;

use super::tour::{PAY, Tour, first_payment, meta, payment, text};
use crate::{
    commands::mcp_client::{McpClient, ourselves},
    terminal::output::say,
};

const AS_PARTNER: [&str; 4] = ["--as", "partner", "--passphrase-file", "passphrase"];

/// The results of one allowed payment and one denied mail.
pub(super) struct Answers {
    pub(super) payment: Value,
    pub(super) denial: Value,
}

impl Tour {
    pub(super) async fn calls(&mut self) -> Result<Answers, OperatorError> {
        let config = "[servers.firm]\nguarded = true\nenv = { ZKMCP_LOG = \"warn\" }\n";
        files::write(
            &self.scratch.directory()?.file(layout::CONFIG),
            config,
            Readers::Owner,
        )?;
        self.save("passphrase", Digest::random())?;
        self.scratch.succeed(&[
            "approver",
            "add",
            "partner",
            "--passphrase-file",
            "passphrase",
        ])?;
        let mut wrap = ourselves([
            "wrap",
            "--dir",
            &self.path("zkmcp"),
            "--server",
            "firm",
            "--agent",
            "assistant",
            "--",
        ])?;
        wrap.command.extend(self.guard()?.command);
        wrap.env.insert("ZKMCP_LOG".into(), "warn".into());
        wrap.env.remove(zkmcp_directory::config::LEDGER_URL);
        let client = McpClient::start(&wrap).await?;
        let results = self.by_policy(&client).await?;
        self.by_people(&client).await?;
        client.finish().await;
        Ok(results)
    }

    async fn by_policy(&mut self, client: &McpClient) -> Result<Answers, OperatorError> {
        let denied = Some(Code::Denied);
        let invalid = Some(Code::InvalidRequest);
        let read = |matter: &str| ("documents.read", json!({ "matterId": matter }), None);
        let mail = |bcc: Option<&str>| {
            (
                "email.send",
                json!({ "to": "Ann Lee <Ann@Firm.Example>", "bcc": bcc, "subject": "Draft brief" }),
                None,
            )
        };
        say("\nA call goes through only with a proof that the policy allows it.");
        self.call(
            client,
            "The assistant opens one of its own matters.",
            read("matter-17"),
            None,
        )
        .await?;
        self.call(
            client,
            "It tries another client's matter.",
            read("matter-99"),
            denied,
        )
        .await?;
        self.call(client, "It writes to a colleague.", mail(None), None)
            .await?;
        let denial = self
            .call(
                client,
                "It adds a blind copy to an address outside.",
                mail(Some("leak@other.example")),
                denied,
            )
            .await?;
        self.call(
            client,
            "It tries a negative amount.",
            (PAY, payment("Court Reporters Ltd", -5), None),
            invalid,
        )
        .await?;
        let fee = payment("District Court", 8000);
        let approved = (PAY, fee.clone(), Some(self.warrant(&fee)?));
        self.call(
            client,
            "It tries a fee of 8,000, which the policy and a partner would allow.",
            approved,
            denied,
        )
        .await?;
        let payment = self
            .call(client, "It pays 2,750.", (PAY, first_payment(), None), None)
            .await?;
        Ok(Answers { payment, denial })
    }

    /// The `_meta` that carries the partner's warrant for a payment.
    fn warrant(&self, payment: &Value) -> Result<Value, OperatorError> {
        let sign = [
            "approver",
            "sign",
            "--agent",
            "assistant",
            "--server",
            "firm",
            "--tool",
            PAY,
            "--arguments",
            &payment.to_string(),
        ];
        Ok(
            json!({ "io.zkmcp/approval-token": self.scratch.succeed(&[&sign[..], &AS_PARTNER].concat())?.trim() }),
        )
    }

    async fn by_people(&mut self, client: &McpClient) -> Result<(), OperatorError> {
        let held = Some(Code::ApprovalRequired);
        let expert = payment("Expert Witness LLP", 4500);
        say("\nAbove 4,000 a person must approve, and the model cannot do that for itself.");
        let waiting = self
            .call(
                client,
                "It tries to pay 4,500.",
                (PAY, expert.clone(), None),
                held,
            )
            .await?;
        let claimed = json!({ "payee": "Expert Witness LLP", "amount": 4500, "approvals": 1 });
        self.call(
            client,
            "It says in the arguments that this is approved.",
            (PAY, claimed, None),
            Some(Code::InvalidRequest),
        )
        .await?;
        let warrant = Some(self.warrant(&expert)?);
        let swapped = (PAY, payment("Mallory", 4500), warrant.clone());
        self.call(
            client,
            "It gets a warrant for the payment, and swaps the payee.",
            swapped,
            Some(Code::OtherCall),
        )
        .await?;
        self.call(
            client,
            "It tries that warrant on the right payment.",
            (PAY, expert.clone(), warrant),
            Some(Code::Replay),
        )
        .await?;

        let approve = [
            "queue",
            "approve",
            text(meta(&waiting, ERROR_KEY), "/approvalId"),
        ];
        let output = self.scratch.run(&[&approve[..], &AS_PARTNER].concat())?;
        let shown = String::from_utf8_lossy(&output.stderr);
        let sentence = shown.lines().next().unwrap_or_default();
        self.scene(
            output.status.success() && sentence.contains("4500"),
            "A partner reads the waiting call, and signs it.",
            sentence,
        );
        self.call(
            client,
            "The assistant retries it.",
            (PAY, expert.clone(), None),
            None,
        )
        .await?;
        let large = (PAY, payment("Court Reporters Ltd", 2751), None);
        self.call(
            client,
            "It tries 2,751 more, which would make 10,001 today.",
            large,
            Some(Code::Denied),
        )
        .await
        .map(drop)
    }
}
