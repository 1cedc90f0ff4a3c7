//! The tools that a server has listed on this connection: how each stands with the pins, and which of its
//! arguments are mirrored in headers.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::time::timeout;
use zkmcp_facts::Shown;
use zkmcp_gate::{Failure, lock};
use zkmcp_receipt::Code;

use super::{changes::Changes, old_client};
use crate::{
    screen::{Screen, ScreenedTool, Visibility},
    settings::Pinning,
    upstream::Link,
    wire::{
        EMPTY, Era, OwnMethod, Request, Response, elements,
        headers::{self, Binding},
    },
};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_PAGES: usize = 1000;
const MAX_TOOLS: usize = 20_000;

pub(super) struct Catalog {
    screen: Option<Arc<Screen>>,
    changes: Arc<Changes>,
    listed: Mutex<ListedTools>,
    /// Held while we ask for the list ourselves. It has when that last failed, and why.
    fetching: tokio::sync::Mutex<Option<(Instant, Failure)>>,
}

#[derive(Default)]
struct ListedTools {
    by_name: HashMap<String, Tool>,
    /// We have asked for every page.
    is_whole: bool,
}

#[derive(Clone, Default)]
pub(super) struct Tool {
    pub(super) visibility: Visibility,
    pub(super) bindings: Arc<[Binding]>,
}

pub(super) enum Lookup {
    Callable(Tool),
    /// A call of it is recorded, and refused for this reason.
    Barred(Failure),
}

/// A page of `tools/list`, less what is hidden.
pub(super) struct Page {
    pub(super) response: Response,
    /// Whoever reads it is tainted.
    pub(super) taints: bool,
}

impl Catalog {
    pub(super) fn new(screen: Option<Arc<Screen>>, changes: Arc<Changes>) -> Self {
        Self {
            screen,
            changes,
            listed: Mutex::default(),
            fetching: tokio::sync::Mutex::default(),
        }
    }

    pub(super) fn forget(&self) {
        *lock(&self.listed) = ListedTools::default();
    }

    fn get(&self, name: &str) -> Option<Tool> {
        lock(&self.listed).by_name.get(name).cloned()
    }

    fn has_pins(&self) -> bool {
        self.screen
            .as_ref()
            .is_some_and(|screen| screen.defences().pins != Pinning::Off)
    }

    /// Takes note of a page of tools, whoever asked for it. `hello` describes the client.
    pub(super) async fn take_page(
        &self,
        link: &Link,
        hello: &Request,
        response: Response,
    ) -> Result<Page, Failure> {
        let Some(page) = response.result() else {
            return Ok(Page {
                response,
                taints: false,
            });
        };
        let tools = match &self.screen {
            Some(screen) => {
                screen
                    .tools(page, link.greeting().as_deref(), hello)
                    .await?
            }
            None => {
                let tools = page.list("tools").map_err(Failure::unanswered)?;
                tools.into_iter().map(ScreenedTool::unscreened).collect()
            }
        };
        let found = by_name(&tools);
        let has = |visibility| found.values().any(|tool| tool.visibility == visibility);
        if has(Visibility::Hidden) {
            self.changes.await_acceptance().await;
        }
        let taints = has(Visibility::Tainting);
        let is_hidden = |tool: &ScreenedTool| {
            found
                .get(&tool.name)
                .is_none_or(|tool| tool.visibility == Visibility::Hidden)
        };
        let shown = tools
            .iter()
            .filter(|tool| !is_hidden(tool) && has_valid_headers(link, tool));
        let shown: Vec<_> = shown.map(|tool| tool.definition.as_str()).collect();

        let mut listed = lock(&self.listed);
        if listed.by_name.len() + found.len() > MAX_TOOLS {
            *listed = ListedTools::default();
        }
        listed.by_name.extend(found);

        if page
            .get("tools")
            .is_none_or(|sent| elements(sent).as_ref() == Some(&shown))
        {
            return Ok(Page { response, taints });
        }
        Ok(Page {
            response: Response::Result(page.with_list("tools", &shown)),
            taints,
        })
    }

    /// Asks the server for its list, if that is needed to know the tool.
    pub(super) async fn look_up(
        &self,
        link: &Arc<Link>,
        name: &str,
        has_headers: bool,
        hello: &Request,
    ) -> Result<Lookup, Failure> {
        if let Some(tool) = self.settled(name, has_headers) {
            return Ok(Lookup::Callable(tool));
        }
        let arrived = Instant::now();
        let mut last_failure = self.fetching.lock().await;
        if let Some(tool) = self.settled(name, has_headers) {
            return Ok(Lookup::Callable(tool));
        }
        // Calls that waited for one try share its failure. Else each would wait out a timeout in turn.
        if let Some((failed, failure)) = &*last_failure
            && *failed > arrived
        {
            return Err(failure.clone());
        }
        let silent = |_| {
            Err(Failure::unreachable(format!(
                "the server did not list its tools in {} s",
                PATIENCE.as_secs()
            )))
        };
        let fetched = timeout(PATIENCE, self.fetch(link, name, hello))
            .await
            .unwrap_or_else(silent);
        lock(&self.listed).is_whole = true;
        let tool = match fetched {
            Ok(tool) => tool,
            Err(_) if !self.has_pins() => self.get(name),
            Err(failure) if failure.code == Code::Withheld => None,
            Err(failure) => {
                let failure = Failure {
                    sent: false,
                    ..failure
                };
                *last_failure = Some((Instant::now(), failure.clone()));
                return Err(failure);
            }
        };
        Ok(match tool {
            Some(Tool {
                visibility: Visibility::Hidden,
                ..
            }) => Lookup::Barred(Failure::new(
                Code::ToolHidden,
                "the tool is new, has changed or is suspect, and a person has yet to look at it with `zkmcp pins`",
            )),
            Some(tool) => Lookup::Callable(tool),
            None if self.has_pins() => Lookup::Barred(Failure::new(
                Code::NotListed,
                "the server does not list a tool of that name",
            )),
            // A server that wants headers which it has not told us of refuses the call itself.
            None => Lookup::Callable(Tool::default()),
        })
    }

    /// The tool, if asking the server would tell us nothing that matters.
    fn settled(&self, name: &str, has_headers: bool) -> Option<Tool> {
        let listed = lock(&self.listed);
        match listed.by_name.get(name) {
            // A person may have accepted it since, so it is looked at again.
            Some(tool) if tool.visibility == Visibility::Hidden => None,
            Some(tool) => Some(tool.clone()),
            None if !self.has_pins() && (listed.is_whole || !has_headers) => Some(Tool::default()),
            None => None,
        }
    }

    /// Asks for every page, and returns one tool. The server may call the list stale before we are done.
    async fn fetch(
        &self,
        link: &Arc<Link>,
        name: &str,
        hello: &Request,
    ) -> Result<Option<Tool>, Failure> {
        let mut request = OwnMethod::ListTools.with(EMPTY.clone());
        if link.era() == Era::Modern {
            request = request
                .edited(|request| request.with("_meta", old_client::envelope(hello, None).text()));
        }
        let mut tool = None;
        let mut cursors = HashSet::new();
        while cursors.len() < MAX_PAGES {
            let response = link.ask(request.clone()).answer().await?;
            let response = self.take_page(link, hello, response).await?.response;
            tool = self.get(name).or(tool);
            let Some(page) = response.result() else {
                let why = format!(
                    "the server did not list its tools: {}",
                    response.error_message()
                );
                return if tool.is_some() {
                    Ok(tool)
                } else {
                    Err(Failure::unreachable(why))
                };
            };
            match page.given("nextCursor") {
                Some(cursor) if cursors.insert(cursor.to_owned()) => {
                    request = request.edited(|request| request.with("cursor", cursor));
                }
                _ => break,
            }
        }
        Ok(tool)
    }
}

fn by_name(tools: &[ScreenedTool]) -> HashMap<String, Tool> {
    let mut found = HashMap::<String, Tool>::new();
    for screened in tools {
        let tool = found.entry(screened.name.clone()).or_default();
        // Of two definitions under one name, the worse counts.
        tool.visibility = tool.visibility.max(screened.visibility);
        tool.bindings = headers::bindings(&screened.definition).into();
    }
    found
}

fn has_valid_headers(link: &Link, tool: &ScreenedTool) -> bool {
    if !link.mirrors_arguments() || headers::are_bindings_valid(&tool.definition) {
        return true;
    }
    tracing::warn!(
        "the tool `{:.200}` is left out: its `x-mcp-header` breaks MCP's rules",
        Shown(&tool.name)
    );
    false
}
