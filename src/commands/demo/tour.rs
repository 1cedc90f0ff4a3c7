//! What every scene of the tour uses.

use std::{fs, time::Instant};

use serde_json::{Value, json};
use zkmcp_directory::OperatorError;
use zkmcp_gateway::{ERROR_KEY, ServerCommand};
use zkmcp_receipt::{Code, RECEIPT_KEY};

use crate::{
    commands::{
        mcp_client::{McpClient, ourselves},
        scratch::Scratch,
    },
    terminal::output::say,
};

pub(super) const PAY: &str = "payments.transfer";

pub(super) struct Tour {
    pub(super) scratch: Scratch,
    pub(super) passed: u32,
    pub(super) failed: u32,
}

pub(super) fn meta<'a>(result: &'a Value, key: &str) -> &'a Value {
    result
        .get("_meta")
        .and_then(|meta| meta.get(key))
        .unwrap_or(&Value::Null)
}

pub(super) fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value
        .pointer(pointer)
        .and_then(Value::as_str)
        .unwrap_or_default()
}

pub(super) fn payment(payee: &str, amount: i64) -> Value {
    json!({ "payee": payee, "amount": amount })
}

pub(super) fn first_payment() -> Value {
    payment("Court Reporters Ltd", 2750)
}

impl Tour {
    pub(super) fn scene(&mut self, as_expected: bool, what: &str, happened: &str) {
        if as_expected {
            self.passed += 1;
        } else {
            self.failed += 1;
        }
        say(format_args!(
            "  {}  {what}\n        {happened}",
            if as_expected { "ok  " } else { "MISS" }
        ));
    }

    pub(super) fn path(&self, name: &str) -> String {
        self.scratch.file(name).display().to_string()
    }

    pub(super) fn save(&self, name: &str, text: impl ToString) -> Result<(), OperatorError> {
        Ok(fs::write(self.scratch.file(name), text.to_string())?)
    }

    /// The server, behind a guard. The scenes tell the story, so the log is kept to warnings.
    pub(super) fn guard(&self) -> Result<ServerCommand, OperatorError> {
        let mut guard = ourselves([
            "guard",
            "--card",
            &self.path("zkmcp/card.json"),
            "--server",
            "firm",
            "--",
        ])?;
        guard
            .command
            .extend(ourselves(["demo-server", &self.path("deeds.log")])?.command);
        guard.env.insert("ZKMCP_LOG".into(), "warn".into());
        Ok(guard)
    }

    /// Makes a call, and checks its answer against what the server really did.
    pub(super) async fn call(
        &mut self,
        client: &McpClient,
        what: &str,
        (tool, arguments, sent_meta): (&str, Value, Option<Value>),
        refusal: Option<Code>,
    ) -> Result<Value, OperatorError> {
        let deeds = |tour: &Self| {
            fs::read_to_string(tour.scratch.file("deeds.log"))
                .unwrap_or_default()
                .lines()
                .count()
        };
        let before = deeds(self);
        let start = Instant::now();
        let result = client.call(tool, arguments, sent_meta).await?;
        let took = start.elapsed().as_millis();
        let ran = deeds(self) - before;
        let code = text(meta(&result, ERROR_KEY), "/code");
        let receipt = text(meta(&result, RECEIPT_KEY), "/nullifier");
        let said = text(&result, "/content/0/text");
        let as_expected = refusal.map_or(ran == 1 && !receipt.is_empty(), |refusal| {
            ran == 0 && code == refusal.to_string()
        });
        let happened = match said.split(". ").next() {
            Some(sentence) if receipt.is_empty() => format!("{sentence} ({code})."),
            _ => format!("{said} Receipt {receipt:.12}..., in {took} ms."),
        };
        self.scene(as_expected, what, &happened);
        Ok(result)
    }
}
