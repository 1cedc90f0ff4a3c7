//! The two pages that anybody may see. They hold nothing of the ledger or the card.

use maud::{DOCTYPE, Markup, html};

use super::frame::head;

fn page(home: &str, title: &str, content: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            (head(home, title))
            body data-home=(home) {
                main.entrance {
                    p.brand { "zkMCP" }
                    h1 { (title) }
                    (content)
                    p.problem role="alert" {}
                    noscript { p { "Passkeys need JavaScript. Turn it on for this site." } }
                }
            }
        }
    }
}

/// It stands in for any other page, which is loaded again after signing in.
pub(crate) fn sign_in(home: &str) -> Markup {
    let content = html! {
        p { "This console is for the people who approve agents’ calls." }
        form method="post" data-does="sign-in" { button.primary { "Sign in with a passkey" } }
        p.quiet { "If you have no passkey here yet, ask the gateway’s owner for an invitation." }
    };
    page(home, "Sign in", content)
}

/// The invitation is in the link's fragment, so the script fills in the rest.
pub(crate) fn enrol(home: &str) -> Markup {
    let content = html! {
        form #invited method="post" data-does="enrol" hidden {
            p {
                "You are invited to approve agents’ calls as " b { bdi.name {} } ". "
                "Make a passkey on the device that you will approve from."
            }
            button.primary { "Make a passkey" }
        }
        section #enrolled tabindex="-1" hidden {
            p { "Your passkey is enrolled. This is its fingerprint:" }
            p { code #fingerprint {} }
            p {
                "Read it to whoever invited you, in person or by phone. "
                "They need it to accept your passkey, which has no power until then."
            }
            p { "After that you can " a href=(home) { "sign in" } "." }
        }
    };
    page(home, "Enrol a passkey", content)
}
