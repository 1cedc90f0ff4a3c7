//! The console's paths, and who is let through to each.

mod admission;
mod deciding;
mod enrolling;
mod passkeys;
mod reading;
mod signing_in;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Path, State},
    http::header::CONTENT_TYPE,
    middleware::from_fn_with_state,
    response::Redirect,
    routing::{get, post},
};

use crate::{
    access::{Door, Link},
    console::Console,
};

const STYLE: &str = include_str!("../assets/console.css");
const SCRIPTS: [(&str, &str); 4] = [
    ("console.js", include_str!("../assets/console.js")),
    ("live.js", include_str!("../assets/live.js")),
    ("passkeys.js", include_str!("../assets/passkeys.js")),
    ("requests.js", include_str!("../assets/requests.js")),
];

impl Console {
    pub fn router(self) -> Router {
        let console = Arc::new(self);
        let home = console.door.home();
        let admit = from_fn_with_state(console.clone(), admission::admit);
        let screen = from_fn_with_state(console.clone(), admission::screen);
        let mut router = for_visitors(&home, &console.door)
            .route_layer(admit)
            .merge(assets(&home));
        router = match &console.door {
            Door::Local(_) => router.merge(local_entrance()),
            Door::Public(_) => router.merge(public_entrance(&home)),
        };
        router.layer(screen).with_state(console)
    }
}

fn for_visitors(home: &str, door: &Door) -> Router<Arc<Console>> {
    let at = |path: &str| format!("{home}{path}");
    let router = Router::new()
        .route(home, get(reading::overview))
        .route(&at("calls/{id}"), get(reading::call))
        .route(&at("decisions"), get(reading::decisions))
        .route(&at("decisions/{id}"), get(reading::decision))
        .route(&at("decisions/{id}/receipt.json"), get(reading::receipt))
        .route(&at("budgets"), get(reading::budgets))
        .route(&at("deny"), post(deciding::deny));
    match door {
        Door::Local(_) => router.route(&at("approve"), post(deciding::approve_with_passphrase)),
        Door::Public(_) => router
            .route(&at("warrant"), post(deciding::unsigned_warrant))
            .route(&at("approve"), post(deciding::approve_with_passkey))
            .route(&at("sign-out"), post(signing_in::sign_out)),
    }
}

fn assets(home: &str) -> Router<Arc<Console>> {
    let file =
        |kind: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    let style = file("text/css; charset=utf-8", STYLE);
    let mut router = Router::new().route(&format!("{home}console.css"), style);
    for (name, text) in SCRIPTS {
        router = router.route(&format!("{home}{name}"), file("text/javascript", text));
    }
    router
}

fn local_entrance() -> Router<Arc<Console>> {
    let enter = async |State(console): State<Arc<Console>>, Path(given): Path<String>| {
        match &console.door {
            Door::Local(link) => link.enter(&given),
            Door::Public(_) => Err(Link::stranger()),
        }
    };
    // A preview of the link asks with HEAD, which must not use it up.
    Router::new()
        .route("/enter/{secret}", get(enter).head(async || ()))
        .fallback(async || Link::stranger())
}

fn public_entrance(home: &str) -> Router<Arc<Console>> {
    let at = |path: &str| format!("{home}{path}");
    let to_home = Redirect::to(home);
    Router::new()
        .route(home.trim_end_matches('/'), get(async move || to_home))
        .route(&at("challenge"), post(signing_in::challenge))
        .route(&at("sign-in"), post(signing_in::sign_in))
        .route(&at("invitation"), post(enrolling::invitation))
        .route(&at("enrol"), get(enrolling::page).post(enrolling::enrol))
}
