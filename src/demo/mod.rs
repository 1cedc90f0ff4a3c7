//! `zkmcp demo`: a real client and server either side of the real gateway. Each scene checks what
//! it says, and a miss makes the exit status 1.

mod calls;
mod evidence;
mod firm;

use std::{fs, time::Instant};

use serde_json::{Value, json};
use zkmcp_directory::{OperatorError, layout};
use zkmcp_gateway::{ERROR_KEY, ServerCommand};
use zkmcp_receipt::{Code, RECEIPT_KEY};

use crate::{
    client::{Client, ourselves},
    commands::exit::{Exit, answer},
    runtime::block_on,
    scratch::Scratch,
    terminal::output::say,
};

pub(crate) use firm::serve;

const FILES: [(&str, &str); 3] = [
    (layout::FACTS, include_str!("../../examples/firm/facts.toml")),
    (layout::POLICY, include_str!("../../examples/firm/policy.cedar")),
    (layout::FLOOR, include_str!("../../examples/firm/floor.cedar")),
];

const PAY: &str = "payments.transfer";

struct Tour {
    scratch: Scratch,
    passed: u32,
    failed: u32,
}

pub(crate) fn run() -> Exit {
    say("A law firm gives an assistant its documents, mail and payments, behind zkMCP.");
    say("Making keys, and compiling the firm's private policy...");
    let mut tour =
        Tour { scratch: Scratch::init(&FILES, "firm", &["demo-server", "deeds.log"])?, passed: 0, failed: 0 };
    let (payment, denial) = block_on(tour.calls())?;
    tour.receipts(&payment)?;
    block_on(tour.going_round(&payment))?;
    tour.audit(&payment, &denial)?;
    say(format_args!("\n{} passed, {} failed", tour.passed, tour.failed));
    answer(tour.failed == 0)
}

fn meta<'a>(result: &'a Value, key: &str) -> &'a Value {
    result.get("_meta").and_then(|meta| meta.get(key)).unwrap_or(&Value::Null)
}

fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn payment(payee: &str, amount: i64) -> Value {
    json!({ "payee": payee, "amount": amount })
}

fn first_payment() -> Value {
    payment("Court Reporters Ltd", 2750)
}

impl Tour {
    fn scene(&mut self, as_expected: bool, what: &str, happened: &str) {
        *if as_expected { &mut self.passed } else { &mut self.failed } += 1;
        say(format_args!("  {}  {what}\n        {happened}", if as_expected { "ok  " } else { "MISS" }));
    }

    fn path(&self, name: &str) -> String {
        self.scratch.file(name).display().to_string()
    }

    fn save(&self, name: &str, text: impl ToString) -> Result<(), OperatorError> {
        Ok(fs::write(self.scratch.file(name), text.to_string())?)
    }

    /// The server, behind a guard. The scenes tell the story, so the log is kept to warnings.
    fn guard(&self) -> Result<ServerCommand, OperatorError> {
        let mut guard =
            ourselves(["guard", "--card", &self.path("zkmcp/card.json"), "--server", "firm", "--"])?;
        guard.command.extend(ourselves(["demo-server", &self.path("deeds.log")])?.command);
        guard.env.insert("ZKMCP_LOG".into(), "warn".into());
        Ok(guard)
    }

    /// Makes a call, and checks its answer against what the server really did.
    async fn call(
        &mut self,
        client: &Client,
        what: &str,
        (tool, arguments, sent_meta): (&str, Value, Option<Value>),
        refusal: Option<Code>,
    ) -> Result<Value, OperatorError> {
        let deeds = |tour: &Self| {
            fs::read_to_string(tour.scratch.file("deeds.log")).unwrap_or_default().lines().count()
        };
        let before = deeds(self);
        let start = Instant::now();
        let result = client.call(tool, arguments, sent_meta).await?;
        let took = start.elapsed().as_millis();
        let ran = deeds(self) - before;
        let code = text(meta(&result, ERROR_KEY), "/code");
        let receipt = text(meta(&result, RECEIPT_KEY), "/nullifier");
        let said = text(&result, "/content/0/text");
        let as_expected = refusal
            .map_or(ran == 1 && !receipt.is_empty(), |refusal| ran == 0 && code == refusal.to_string());
        let happened = match said.split(". ").next() {
            Some(sentence) if receipt.is_empty() => format!("{sentence} ({code})."),
            _ => format!("{said} Receipt {receipt:.12}..., in {took} ms."),
        };
        self.scene(as_expected, what, &happened);
        Ok(result)
    }
}
