//! What a webhook is told of a call that waits, in each receiver's format. It never has the call's arguments.

use jiff::Timestamp;
use reqwest::Url;
use serde::Deserialize;
use serde_json::json;
use zkmcp_facts::{Call, Digest, Method, Normalizer, Shown};

/// Of a name in a message for people.
const MAX_NAME_CHARACTERS: usize = 80;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WebhookFormat {
    /// An event for a program, as in Standard Webhooks.
    #[default]
    Standard,
    /// A notification for a topic of ntfy.
    Ntfy,
    /// A message for an incoming webhook of Slack's, or of a chat that takes the same.
    Slack,
}

pub(crate) struct Announcement<'a> {
    pub(crate) id: Digest,
    pub(crate) agent: &'a str,
    pub(crate) call: &'a Call,
    pub(crate) needed: u32,
    pub(crate) normalizer: &'a Normalizer,
}

/// A request's body, and the headers that go with it. No header has a word of the call's.
pub(super) struct Message {
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) body: String,
}

impl Announcement<'_> {
    /// `console` is the console's address, if approvers can reach one.
    pub(super) fn message(
        &self,
        format: WebhookFormat,
        console: Option<&Url>,
        now: Timestamp,
    ) -> Message {
        let link = console.map(|console| format!("{console}calls/{}", self.id));
        let json = vec![("content-type", "application/json".into())];
        match format {
            WebhookFormat::Standard => Message {
                headers: json,
                body: self.event(link, now),
            },
            WebhookFormat::Slack => {
                let next = match link {
                    Some(link) => format!("<{link}|Read it and decide>"),
                    None => format!("`{}`", self.command()),
                };
                let text = format!("{} {next}", self.sentence("`"));
                Message {
                    headers: json,
                    body: json!({ "text": text }).to_string(),
                }
            }
            WebhookFormat::Ntfy => {
                let next = match link {
                    Some(_) => "Tap to read it and decide.".into(),
                    None => format!("Run: {}", self.command()),
                };
                let mut headers = vec![
                    ("content-type", "text/plain; charset=utf-8".into()),
                    ("x-title", "A call waits for approval".into()),
                ];
                headers.extend(link.map(|link| ("x-click", link)));
                Message {
                    headers,
                    body: format!("{} {next}", self.sentence("\"")),
                }
            }
        }
    }

    fn command(&self) -> String {
        format!("zkmcp queue show {:.14}", self.id.to_string())
    }

    fn event(&self, link: Option<String>, now: Timestamp) -> String {
        let call = self.call;
        let name = match call.method {
            // Its name is its URI, which is an argument.
            Method::ReadResource => None,
            Method::CallTool | Method::GetPrompt => Some(format!("{:.200}", Shown(&call.name))),
        };
        // Chat services render `text`, so nothing that a model or an issuer chose goes into it.
        let mut text = format!(
            "A call to {} waits for approval: {}",
            call.server,
            self.command()
        );
        if let Some(link) = &link {
            text = format!("{text} or {link}");
        }
        let mut data = json!({
            "approvalId": self.id,
            "agent": self.agent,
            "server": call.server,
            "method": call.method,
            "name": name,
            "approvalsNeeded": self.needed,
        });
        if let (Some(members), Some(link)) = (data.as_object_mut(), link) {
            members.insert("url".into(), link.into());
        }
        let event =
            json!({ "type": "approval.waiting", "timestamp": now, "text": text, "data": data });
        event.to_string()
    }

    /// A tool or prompt is named only if `facts.toml` names it, so no word of it is the model's.
    fn sentence(&self, quote: &str) -> String {
        let call = self.call;
        let quoted = |name: &str| format!("{quote}{}{quote}", inert(name));
        let action = self
            .normalizer
            .action(&call.server, call.method, &call.name);
        let declared = action.filter(|action| action.name != "*" && action.name == call.name);
        let deed = match (call.method, declared) {
            (Method::ReadResource, _) => "read a resource".into(),
            (Method::CallTool, Some(tool)) => format!("run {}", quoted(&tool.name)),
            (Method::CallTool, None) => "run a tool".into(),
            (Method::GetPrompt, Some(prompt)) => format!("get the prompt {}", quoted(&prompt.name)),
            (Method::GetPrompt, None) => "get a prompt".into(),
        };
        let approvals = match self.needed {
            1 => "1 approval".into(),
            needed => format!("{needed} approvals"),
        };
        format!(
            "The agent {} asks to {deed} on {}, which needs {approvals}.",
            quoted(self.agent),
            quoted(&call.server)
        )
    }
}

/// An issuer names the agent. So a name keeps no character with which markup, a mention or a link is written.
fn inert(name: &str) -> String {
    let mut inert = String::new();
    for character in name.chars().take(MAX_NAME_CHARACTERS) {
        match character {
            '@' => inert.push_str(" at "),
            '.' | '_' | '-' | ' ' => inert.push(character),
            _ if character.is_alphanumeric() => inert.push(character),
            _ => inert.push('?'),
        }
    }
    inert
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, value::to_raw_value};

    use super::*;

    const CONSOLE: &str = "https://mcp.example.com/console/";

    fn message(format: WebhookFormat, agent: &str, tool: &str) -> Message {
        let facts = "[servers.firm.tools.pay]\n[servers.firm.tools.\"*\"]";
        let announcement = Announcement {
            id: Digest([7; 32]),
            agent,
            call: &Call {
                server: "firm".into(),
                method: Method::CallTool,
                name: tool.into(),
                arguments: to_raw_value(&json!({ "payee": "Moriarty" })).unwrap(),
            },
            needed: 2,
            normalizer: &Normalizer::from_toml(facts).unwrap(),
        };
        let console = Url::parse(CONSOLE).unwrap();
        announcement.message(format, Some(&console), Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn each_format_links_to_the_call_and_has_no_argument() {
        let link = format!("{CONSOLE}calls/{}", Digest([7; 32]));
        let [standard, slack, ntfy] = [
            WebhookFormat::Standard,
            WebhookFormat::Slack,
            WebhookFormat::Ntfy,
        ]
        .map(|format| message(format, "ann", "pay"));
        let event: Value = serde_json::from_str(&standard.body).unwrap();
        assert_eq!(event["data"]["url"], *link);
        let text = format!(
            "The agent `ann` asks to run `pay` on `firm`, which needs 2 approvals. <{link}|Read it and decide>"
        );
        assert_eq!(slack.body, json!({ "text": text }).to_string());
        assert!(ntfy.headers.contains(&("x-click", link)));
        for message in [standard, slack, ntfy] {
            assert!(!message.body.contains("Moriarty"));
        }
    }

    #[test]
    fn a_name_brings_no_markup_mention_link_or_header_into_a_message() {
        let name = "`<!channel> @here <https://a.example|x> *b* &amp;\r\nX-Actions: view\u{202e}";
        for format in [WebhookFormat::Slack, WebhookFormat::Ntfy] {
            let plain = message(format, "ann", "pay");
            let odd = message(format, name, name);
            assert_eq!(odd.headers, plain.headers);
            assert!(odd.body.contains("asks to run a tool on"), "{}", odd.body);
            for mark in ['<', '>', '@', '*', '&', ':', '|', '\\', '\n', '\u{202e}'] {
                let count = |message: &Message| message.body.matches(mark).count();
                assert_eq!(count(&odd), count(&plain), "{mark} in {}", odd.body);
            }
        }
    }
}
