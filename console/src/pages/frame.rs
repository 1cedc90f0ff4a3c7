//! What is round every page.

use std::sync::Arc;

use maud::{DOCTYPE, Markup, html};
use zkmcp_gate::Active;

use super::text;
use crate::access::Visitor;

const PLACES: [(&str, &str); 3] = [
    ("", "Overview"),
    ("decisions", "Decisions"),
    ("budgets", "Budgets"),
];

/// Who looks at a page, and under which card.
pub(crate) struct Frame {
    /// The path of the first page.
    pub(crate) home: String,
    pub(crate) visitor: Visitor,
    pub(crate) active: Arc<Active>,
    /// At the local console, the approvers whose keys are on this machine.
    pub(crate) local_approvers: Vec<String>,
}

impl Frame {
    pub(super) fn link(&self, path: impl std::fmt::Display) -> String {
        format!("{}{path}", self.home)
    }

    /// `place` is the page's own path below the first.
    pub(super) fn page(&self, place: &str, title: &str, content: Markup) -> Markup {
        let next_step = match self.visitor.person {
            Some(_) => "Check your connection. If this lasts, tell whoever runs the gateway.",
            None => "If this lasts, run “zkmcp console” again, and open its new link.",
        };
        html! {
            (DOCTYPE)
            html lang="en" {
                (head(&self.home, title))
                body data-home=(self.home) data-token=(self.visitor.form_token) {
                    p #notice role="alert" data-next-step=(next_step) {}
                    (self.header(place))
                    main { (content) }
                    footer #footer data-live {
                        p #card { "Card " (self.active.card.serial()) " is in force." }
                    }
                }
            }
        }
    }

    fn header(&self, place: &str) -> Markup {
        html! {
            header {
                p.brand { "zkMCP" }
                nav aria-label="Console" {
                    @for (path, name) in PLACES {
                        a href=(self.link(path)) aria-current=[(path == place).then_some("page")] { (name) }
                    }
                }
                @if let Some(person) = &self.visitor.person {
                    form.person method="post" data-does="sign-out" {
                        span { (text::cut(person, 40)) }
                        button.plain { "Sign out" }
                    }
                }
            }
        }
    }

    pub(crate) fn not_found(&self, why: &str) -> Markup {
        let content = html! {
            h1 { "Not found" }
            p.panel { (why) " " a href=(self.home) { "Go to the overview." } }
        };
        self.page("not-found", "Not found", content)
    }
}

pub(super) fn head(home: &str, title: &str) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            // A phone would make links of numbers and addresses that a model wrote.
            meta name="format-detection" content="telephone=no, email=no, address=no";
            title { (title) " · zkMCP console" }
            link rel="stylesheet" href={ (home) "console.css" };
            script type="module" src={ (home) "console.js" } {}
        }
    }
}
