//! The demo's server: a law firm's documents, mail and payments. It knows nothing of zkMCP.

use std::{io::Write, path::PathBuf};

use rmcp::{ServiceExt, handler::server::wrapper::Parameters, schemars, tool, tool_router};
use serde::Deserialize;
use zkmcp_directory::OperatorError;

use crate::commands::{exit::Exit, runtime::block_on};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Document {
    matter_id: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Mail {
    to: String,
    cc: Option<String>,
    bcc: Option<String>,
    subject: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Payment {
    payee: String,
    amount: i64,
}

/// It writes a line to `log` for each thing that it does, so the demo can see what really ran.
#[derive(Clone)]
struct Firm {
    log: PathBuf,
}

#[tool_router(server_handler)]
impl Firm {
    #[tool(name = "documents.read", description = "Reads a matter's file")]
    fn read(
        &self,
        Parameters(Document { matter_id }): Parameters<Document>,
    ) -> Result<String, String> {
        self.did(format!("Opened the file of {matter_id}."))
    }

    #[tool(name = "email.send", description = "Sends mail")]
    fn send(
        &self,
        Parameters(Mail {
            to,
            cc,
            bcc,
            subject,
        }): Parameters<Mail>,
    ) -> Result<String, String> {
        let recipients: Vec<_> = [Some(to), cc, bcc].into_iter().flatten().collect();
        self.did(format!("Sent \"{subject}\" to {}.", recipients.join(", ")))
    }

    #[tool(
        name = "payments.transfer",
        description = "Pays from the client account"
    )]
    fn transfer(
        &self,
        Parameters(Payment { payee, amount }): Parameters<Payment>,
    ) -> Result<String, String> {
        self.did(format!("Paid {amount} to {payee}."))
    }
}

impl Firm {
    fn did(&self, deed: String) -> Result<String, String> {
        let file = std::fs::OpenOptions::new()
            .append(true)
            .create(true)
            .open(&self.log);
        file.and_then(|mut file| writeln!(file, "{deed}"))
            .map(|()| deed)
            .map_err(|error| error.to_string())
    }
}

pub(crate) fn serve(log: PathBuf) -> Exit {
    block_on(async {
        let service = Firm { log }
            .serve(rmcp::transport::stdio())
            .await
            .map_err(OperatorError::wrong)?;
        service
            .waiting()
            .await
            .map(|_| 0)
            .map_err(OperatorError::wrong)
    })
}
