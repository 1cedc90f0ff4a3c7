//! The tools that a server has listed on this connection: how each stands with the pins, and which of its
//! arguments are mirrored in headers.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::timeout;
use zkmcp_facts::Shown;
use zkmcp_receipt::Code;

use super::{Connection, old_client, old_server};
use crate::{
    Pinning, lock,
    refusal::Failure,
    screen::Standing,
    upstream::Link,
    wire::{
        Era, Object, Request, Response, elements,
        headers::{self, Binding},
    },
};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_PAGES: usize = 1000;
const MAX_TOOLS: usize = 20_000;

#[derive(Clone)]
pub(super) struct Tool {
    pub(super) standing: Standing,
    pub(super) bindings: Arc<[Binding]>,
}

impl Default for Tool {
    fn default() -> Self {
        Self { standing: Standing::Offered, bindings: Arc::default() }
    }
}

#[derive(Default)]
pub(super) struct Catalog {
    known: Mutex<Known>,
    /// Held while we ask for the list ourselves.
    fetching: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Known {
    tools: HashMap<String, Tool>,
    /// We have asked for every page.
    whole: bool,
}

impl Catalog {
    pub(super) fn forget(&self) {
        *lock(&self.known) = Known::default();
    }

    fn get(&self, name: &str) -> (Option<Tool>, bool) {
        let known = lock(&self.known);
        (known.tools.get(name).cloned(), known.whole)
    }
}

impl Connection {
    /// Takes note of a page of tools, whoever asked for it. Returns it less what is hidden, and whether
    /// what is left taints.
    pub(super) async fn take_tools(
        self: &Arc<Self>,
        link: &Link,
        hello: &Request,
        response: Response,
    ) -> Result<(Response, bool), Failure> {
        let Some(page) = response.result() else { return Ok((response, false)) };
        let unscreened = |tool: &str| {
            (Object::of(tool).string("name").unwrap_or_default(), tool.into(), Standing::Offered)
        };
        let tools = match &self.screen {
            Some(screen) => {
                screen
                    .tools(&page, link.greeting().as_deref(), &hello.params().object("capabilities"))
                    .await?
            }
            None => elements(page.get("tools")).into_iter().map(unscreened).collect(),
        };
        let mut found = HashMap::<String, Tool>::new();
        for (name, text, standing) in &tools {
            let tool = found.entry(name.clone()).or_default();
            // Of two definitions under one name, the worse counts.
            tool.standing = tool.standing.max(*standing);
            tool.bindings = headers::bindings(&Object::of(text).object("inputSchema")).into();
        }
        if found.values().any(|tool| tool.standing == Standing::Hidden) {
            self.await_acceptance().await;
        }
        let is_shown = |name: &String| found.get(name).is_some_and(|tool| tool.standing != Standing::Hidden);
        let is_callable = |name: &String, text: &str| {
            let fits = !link.is_http()
                || link.era() != Era::Modern
                || headers::are_bindings_valid(&Object::of(text).object("inputSchema"));
            if !fits {
                tracing::warn!(
                    "the tool `{:.200}` is left out: its `x-mcp-header` breaks MCP's rules",
                    Shown(name)
                );
            }
            fits
        };
        let shown = tools.iter().filter(|(name, text, _)| is_shown(name) && is_callable(name, text));
        let shown: Vec<_> = shown.map(|(_, text, _)| text.as_str()).collect();
        let taints = found.values().any(|tool| tool.standing == Standing::Tainting);
        let known = &mut *lock(&self.catalog.known);
        if known.tools.len() + found.len() > MAX_TOOLS {
            *known = Known::default();
        }
        known.tools.extend(found);
        let is_as_sent =
            page.get("tools").is_none_or(|sent| sent.starts_with('[') && elements(Some(sent)) == shown);
        let cut = (!is_as_sent).then(|| page.with("tools", &format!("[{}]", shown.join(","))));
        drop(page);
        Ok((cut.map_or(response, Response::Result), taints))
    }

    /// The tool of that name, or the refusal that a call of it gets. `hello` describes the client.
    pub(super) async fn tool(
        self: &Arc<Self>,
        link: &Arc<Link>,
        name: &str,
        has_headers: bool,
        hello: &Request,
    ) -> Result<Result<Tool, Failure>, Failure> {
        let pinned = self.screen.as_ref().is_some_and(|screen| screen.defences().pins != Pinning::Off);
        let settled = || match self.catalog.get(name) {
            // A person may have accepted it since, so it is looked at again.
            (Some(tool), _) => Some(tool).filter(|tool| tool.standing != Standing::Hidden),
            (None, whole) => (!pinned && (whole || !has_headers)).then(Tool::default),
        };
        if let Some(tool) = settled() {
            return Ok(Ok(tool));
        }
        let _fetching = self.catalog.fetching.lock().await;
        if let Some(tool) = settled() {
            return Ok(Ok(tool));
        }
        let silent =
            || Failure::unreachable(format!("the server did not list its tools in {} s", PATIENCE.as_secs()));
        let fetched =
            timeout(PATIENCE, self.fetch(link, name, hello)).await.unwrap_or_else(|_| Err(silent()));
        lock(&self.catalog.known).whole = true;
        Ok(
            match fetched.or_else(|failure| if pinned { Err(failure) } else { Ok(self.catalog.get(name).0) })
            {
                Err(failure) if failure.code == Code::Withheld => Err(not_listed()),
                Err(failure) => return Err(Failure { sent: false, ..failure }),
                Ok(Some(Tool { standing: Standing::Hidden, .. })) => Err(Failure::new(
                    Code::ToolHidden,
                    "the tool is new, has changed or is suspect, and a person has yet to look at it with `zkmcp pins`",
                )),
                Ok(None) if pinned => Err(not_listed()),
                // A server that wants headers which it has not told us of refuses the call itself.
                Ok(tool) => Ok(tool.unwrap_or_default()),
            },
        )
    }

    /// Asks for every page, and returns one tool. The server may call the list stale before we are done.
    async fn fetch(
        self: &Arc<Self>,
        link: &Arc<Link>,
        name: &str,
        hello: &Request,
    ) -> Result<Option<Tool>, Failure> {
        let is_modern = link.era() == Era::Modern;
        let mut request = Request::new("tools/list", "{}");
        if is_modern {
            request = request.with("_meta", &old_client::envelope(hello, None));
        }
        let mut tool = None;
        let mut cursors = HashSet::new();
        while cursors.len() < MAX_PAGES {
            let routing = is_modern.then(|| headers::routing(&request, &[]));
            let response = link.ask(request.clone(), routing).answer().await?;
            let (response, _) = self.take_tools(link, hello, response).await?;
            tool = self.catalog.get(name).0.or(tool);
            let Some(page) = response.result() else {
                let why = format!("the server did not list its tools: {}", response.error_message());
                return tool.map(Some).ok_or_else(|| Failure::unreachable(why));
            };
            match page.given("nextCursor") {
                Some(cursor) if cursors.insert(cursor.to_owned()) => request = request.with("cursor", cursor),
                _ => break,
            }
        }
        Ok(tool)
    }

    /// The `initialize` that describes the client of a request, in either era.
    pub(super) fn hello_of(&self, request: &Request) -> Request {
        self.state().hello.clone().unwrap_or_else(|| old_server::hello(&request.meta()))
    }
}

fn not_listed() -> Failure {
    Failure::new(Code::NotListed, "the server does not list a tool of that name")
}
