//! What a server offers, read as a client would, in whichever era and over whichever transport.

use std::{collections::HashSet, sync::Arc, time::Duration};

use jiff::Timestamp;
use serde_json::json;
use tokio::sync::mpsc;
use zkmcp_ledger::{Audience, Sighting};

use crate::{
    decider::Decider,
    relay::{Arrival, Connection, Outgoing, OutgoingKind, Outlet, Room, Route},
    screen::{definition, on_change, version_in},
    settings::Defences,
    upstream::Target,
    wire::{
        EMPTY, Era, METHOD_NOT_FOUND, Object, OwnedObject, Request, Response,
        from_client::{Asked, FromClient},
        object_of,
        revision::{NEWEST_LEGACY, OURSELVES},
    },
};

/// For a server to start and list all that it has. `npx` may have to download it first.
const PATIENCE: Duration = Duration::from_secs(120);
const MAX_PAGES: usize = 1000;

pub struct Listing {
    /// Each definition, as the JSON that was sent.
    pub tools: Vec<String>,
    pub prompts: Vec<String>,
    version: String,
    modern: bool,
}

/// Why a server could not be listed.
pub enum Unlisted {
    WantsLogin(String),
    Failed(String),
}

impl Unlisted {
    pub fn why(&self) -> &str {
        let (Self::WantsLogin(why) | Self::Failed(why)) = self;
        why
    }

    fn during(mut self, method: &str) -> Self {
        let (Self::WantsLogin(why) | Self::Failed(why)) = &mut self;
        *why = format!("{method} failed: {why}");
        self
    }
}

impl From<String> for Unlisted {
    fn from(why: String) -> Self {
        Self::Failed(why)
    }
}

/// What `init` has seen, for the ledger.
pub fn first_sight(server: &str, listing: &Listing, defences: &Defences) -> Sighting {
    Sighting {
        time: Timestamp::now(),
        server: server.into(),
        agent: String::new(),
        version: listing.version.clone(),
        audience: Audience {
            is_modern: listing.modern,
            shows_ui: false,
        },
        is_last_page: true,
        on_change: on_change(defences.pins),
        tools: listing
            .tools
            .iter()
            .map(|tool| definition(tool, defences.scan))
            .collect(),
    }
}

struct Lister {
    connection: Arc<Connection>,
    outlet: Outlet,
    incoming: mpsc::Receiver<Outgoing>,
}

pub async fn list(server: &str, target: Target) -> Result<Listing, Unlisted> {
    let route = Arc::new(Route::new(
        Decider::Nobody {
            server: server.into(),
        },
        target,
    ));
    let (outlet, incoming) = mpsc::channel(4);
    let mut client = Lister {
        connection: Connection::new(route, "", Room::default(), outlet.clone()),
        outlet,
        incoming,
    };
    let listing = tokio::time::timeout(PATIENCE, client.list()).await;
    client.connection.close(Duration::from_secs(1)).await;
    listing.unwrap_or_else(|_| Err(format!("it gave no answer in {} s", PATIENCE.as_secs()).into()))
}

impl Lister {
    async fn list(&mut self) -> Result<Listing, Unlisted> {
        // Some servers list a tool only to a client that could answer its requests.
        let capabilities =
            json!({ "sampling": {}, "elicitation": { "form": {}, "url": {} }, "roots": {} });
        let hello = object_of([
            ("protocolVersion", NEWEST_LEGACY.into()),
            ("capabilities", capabilities),
        ]);
        let hello = Request::new("initialize", hello.with("clientInfo", OURSELVES));
        let welcome = self
            .ask(hello)
            .await
            .map_err(|why| why.during("initialize"))?;
        self.send(FromClient::Notification(Request::bare(
            "notifications/initialized",
        )));
        // Capabilities that cannot be read may have declared anything.
        let declared = welcome.object("capabilities");
        let declares = |list| {
            declared
                .as_ref()
                .ok()
                .is_none_or(|declared| declared.get(list).is_some())
        };
        let tools = match self.all_pages("tools/list", "tools").await {
            Ok(tools) => tools,
            Err(why) if declares("tools") => return Err(why.during("tools/list")),
            // Some servers have tools and do not say so, which is why each is asked.
            Err(_) => Vec::new(),
        };
        let mut prompts = Vec::new();
        if declares("prompts") {
            match self.all_pages("prompts/list", "prompts").await {
                Ok(listed) => prompts = listed,
                Err(unlisted) => {
                    tracing::warn!(
                        "the server has no prompts to offer, since prompts/list failed: {}",
                        unlisted.why()
                    )
                }
            }
        }
        let modern = self.connection.server_era() == Era::Modern;
        Ok(Listing {
            tools,
            prompts,
            version: version_in(&welcome),
            modern,
        })
    }

    /// The items at `key` of each page, each once. A cursor that comes again ends the list.
    async fn all_pages(
        &mut self,
        method: &'static str,
        key: &str,
    ) -> Result<Vec<String>, Unlisted> {
        let mut request = Request::new(method, EMPTY.clone());
        let mut items = Vec::new();
        let mut known = HashSet::new();
        let mut cursors = HashSet::new();
        while cursors.len() < MAX_PAGES {
            let page = self.ask(request.clone()).await?;

            let listed = page.list(key)?.into_iter().map(str::to_owned);
            items.extend(listed.filter(|item| known.insert(item.clone())));
            match page.given("nextCursor") {
                Some(cursor) if cursors.insert(cursor.to_owned()) => {
                    request = request.with("cursor", cursor)
                }
                _ => return Ok(items),
            }
        }
        Err(format!("its {key} take more than {MAX_PAGES} pages").into())
    }

    fn send(&self, message: FromClient) {
        let arrival = Arrival {
            caller: Arc::default(),
            outlet: self.outlet.clone(),
            streams: true,
            headers: None,
            token_holds: None,
        };
        if let Some(work) = self.connection.take(Ok(message), arrival).into_work() {
            tokio::spawn(work);
        }
    }

    async fn ask(&mut self, request: Request) -> Result<OwnedObject, Unlisted> {
        self.send(FromClient::Request(Asked {
            id: "0".into(),
            key: "0".into(),
            era: Era::Legacy,
            request,
            meta: EMPTY.clone(),
        }));
        while let Some(Outgoing { text, kind, .. }) = self.incoming.recv().await {
            let message = Object::parse(text)?;
            if kind != OutgoingKind::Interim {
                return match Response::read(&message)? {
                    Response::Result(result) => Ok(result),
                    error if Response::wants_login(&message) => {
                        Err(Unlisted::WantsLogin(error.error_message()))
                    }
                    error => Err(Unlisted::Failed(error.error_message())),
                };
            }
            if let Some(id) = message.get("id") {
                let response = Response::error(
                    METHOD_NOT_FOUND,
                    "zkMCP is only listing the tools, so this does no harm",
                );
                self.send(FromClient::Response {
                    key: id.into(),
                    response,
                });
            }
        }
        Err(Unlisted::Failed("the connection closed".into()))
    }
}
