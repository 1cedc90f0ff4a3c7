//! A call in the queue: what it is, why it waits, how it stands, and the forms that decide it.

use maud::{Markup, html};
use zkmcp_directory::words::approval_progress;
use zkmcp_facts::{Call, Digest, Method};
use zkmcp_gate::WaitingCall;
use zkmcp_ledger::{Denial, Fate, MAX_REASON, Settled};
use zkmcp_receipt::Opening;

use super::{arguments::arguments, decisions::Account, frame::Frame, text, times};

/// A longer call is not shown, and so cannot be approved here.
const MAX_SHOWN_BYTES: usize = 256 << 10;

pub(crate) struct Waiting {
    pub(crate) request: WaitingCall,
    /// Of the decision that first held it.
    pub(crate) account: Account,
    /// Why no approval would let it run now.
    pub(crate) obstacle: Option<String>,
}

/// Where a call is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Room {
    Shared,
    OwnPage,
}

impl Room {
    fn fits(self, call: &Call) -> bool {
        let most = match self {
            Self::Shared => 2000,
            Self::OwnPage => MAX_SHOWN_BYTES,
        };
        call.name.len() + call.arguments.get().len() <= most
    }
}

/// Whether the console shows this call anywhere.
pub(crate) fn is_shown(call: &Call) -> bool {
    Room::OwnPage.fits(call)
}

pub(crate) fn page(frame: &Frame, waiting: &Waiting) -> Markup {
    own_page(frame, card(frame, waiting, Room::OwnPage))
}

/// For a call that has left the queue. `opening` is that of the decision that held it.
pub(crate) fn gone_page(
    frame: &Frame,
    id: Digest,
    opening: Option<&Opening>,
    settled: Option<&Settled>,
) -> Markup {
    let card = html! {
        article.call.gone id={ "call-" (id) } data-live {
            @if let Some(Opening { call, context, .. }) = opening {
                h3 id={ "title-" (id) } { (headline(&context.agent, "asked", call)) }
                div id={ "arguments-" (id) } { (whole(frame, call)) }
            }
            (state(id, fate(frame, id, settled)))
        }
    };
    own_page(frame, card)
}

fn own_page(frame: &Frame, card: Markup) -> Markup {
    let content = html! {
        div.narrow {
            h1 { "Approval" }
            h2.unseen { "The call" }
            div #waiting data-live { (card) }
        }
    };
    frame.page("calls", "Approval", content)
}

pub(super) fn headline(agent: &str, verb: &str, call: &Call) -> Markup {
    let action = match call.method {
        Method::CallTool => "run",
        Method::GetPrompt => "get the prompt",
        Method::ReadResource => "read",
    };
    html! {
        b { (text::inline(agent)) } " " (verb) " to " (action) " "
        b { (text::cut(&call.name, 500)) } " on " b { (text::inline(&call.server)) }
    }
}

/// All of a call that its headline leaves out.
pub(super) fn whole(frame: &Frame, call: &Call) -> Markup {
    html! {
        @if is_shown(call) {
            @if call.name.chars().count() > 500 { div.text { (text::lines(&call.name)) } }
            (arguments(call, &frame.active.normalizer))
        } @else {
            p.quiet { "It is longer than 256 KiB, and so is not shown here." }
        }
    }
}

pub(super) fn card(frame: &Frame, waiting: &Waiting, room: Room) -> Markup {
    let Waiting {
        request, account, ..
    } = waiting;
    let WaitingCall { id, call, .. } = request;
    let own_page = frame.link(format_args!("calls/{id}"));
    let short = format!("{:.14}", id.to_string());
    let fits = room.fits(call);
    html! {
        article.call id={ "call-" (id) } data-live data-page=(own_page) tabindex="-1"
            aria-labelledby={ "title-" (id) } {
            h3 id={ "title-" (id) } { (headline(&request.agent, "asks", call)) }
            p.quiet.small id={ "since-" (id) } {
                "Since " (times::time(request.since)) " · " a href=(own_page) { code { (short) } }
            }
            div id={ "arguments-" (id) } {
                @if fits || room == Room::OwnPage {
                    (whole(frame, call))
                } @else {
                    p { (account.glimpse) }
                }
            }
            div.why id={ "why-" (id) } {
                h4 { "Why it waits" }
                p { (text::sentence(&account.summary)) }
                @for reason in &account.reasons { p.quiet { "“" (text::inline(reason)) "”" } }
            }
            (state(*id, standing(frame, waiting)))
            @if fits {
                (approving(frame, request, &short))
            } @else if is_shown(call) {
                p.action id={ "read-" (id) } {
                    a.button.primary href=(own_page) { "Read the whole call to approve it" }
                }
            } @else {
                (elsewhere(*id, "To read and approve it,", &short))
            }
            (denying(*id))
            p.problem id={ "problem-" (id) } role="alert" {}
        }
    }
}

/// The outer element stays, so that a screen reader tells of each change within it.
fn state(id: Digest, content: Markup) -> Markup {
    html! {
        div.state id={ "state-" (id) } role="status" data-live {
            div id={ "state-now-" (id) } { (content) }
        }
    }
}

fn standing(frame: &Frame, waiting: &Waiting) -> Markup {
    let Waiting {
        request, obstacle, ..
    } = waiting;
    let names = Vec::from_iter(request.approved_by.iter().map(String::as_str)).join(" and ");
    let person = frame.visitor.person.as_ref();
    let doubt = person
        .filter(|person| !request.is_approved() && !request.approved_by.contains(*person))
        .and_then(|person| request.doubt(&frame.active.card, person));
    html! {
        @if request.is_approved() {
            p.approved {
                b { "Approved by " (text::inline(&names)) "." }
                " It has not run yet."
                @if obstacle.is_none() {
                    " When the agent tries it again, it runs once if the policy still allows it."
                }
            }
        } @else {
            p.held { b { (text::inline(&approval_progress(request))) } }
        }
        @if let Some(lapses) = request.lapses {
            p { "The approval lapses in " (times::left(lapses)) ", at " (times::time(lapses)) "." }
        }
        @if let Some(obstacle) = obstacle {
            p.alarm { b { "It would be refused now, even with approval." } " " (text::sentence(obstacle)) }
        }
        @if let Some(doubt) = doubt { p.alarm { (text::sentence(&doubt)) } }
    }
}

fn fate(frame: &Frame, id: Digest, settled: Option<&Settled>) -> Markup {
    let decision = settled.map_or(id, |settled| settled.decision);
    let link = html! {
        a href=(frame.link(format_args!("decisions/{decision}"))) { "See the decision." }
    };
    let Some(Settled { fate, time, .. }) = settled else {
        return html! { p { b { "It no longer waits." } " " (link) } };
    };
    html! {
        @match fate {
            Fate::Ran => p.allowed { b { "It ran" } " at " (times::time(*time)) ". " (link) },
            Fate::Denied(Denial { by, reason }) => p.denied {
                b { "Denied" @if let Some(by) = by { " by " (text::inline(by)) } }
                " at " (times::time(*time))
                @if let Some(reason) = reason { ": “" (text::inline(reason)) "” " } @else { ". " }
                (link)
            },
        }
    }
}

/// Its fields are the same for as long as the call waits, so that nothing which is typed is lost.
fn approving(frame: &Frame, request: &WaitingCall, short: &str) -> Markup {
    let id = request.id;
    html! {
        @if let Some(person) = &frame.visitor.person {
            form.action id={ "approve-" (id) } method="post" data-does="approve-with-passkey" {
                input type="hidden" name="id" value=(id);
                @if request.is_approved() || request.approved_by.contains(person) {
                    button.primary disabled { "Approved" }
                } @else {
                    button.primary { "Approve with passkey" }
                }
            }
        } @else if frame.local_approvers.is_empty() {
            (elsewhere(id, "No approver has a key on this machine. Where one has,", short))
        } @else {
            form.action id={ "approve-" (id) } method="post" data-does="approve" {
                input type="hidden" name="id" value=(id);
                label {
                    "Approver"
                    select name="approver" {
                        @for name in &frame.local_approvers { option value=(name) { (name) } }
                    }
                }
                label.wide {
                    "Passphrase"
                    input type="password" name="passphrase" required autocomplete="off";
                }
                button.primary { "Approve once" }
            }
        }
    }
}

fn elsewhere(id: Digest, lead: &str, short: &str) -> Markup {
    html! {
        p.quiet.action id={ "elsewhere-" (id) } {
            span { (lead) " use " code { "zkmcp queue approve " (short) } "." }
        }
    }
}

/// It is a form of its own, so that Enter after a reason cannot approve.
fn denying(id: Digest) -> Markup {
    html! {
        form.action id={ "deny-" (id) } method="post" data-does="deny" {
            input type="hidden" name="id" value=(id);
            label.wide {
                "Reason to deny, for the agent (optional)"
                input name="reason" maxlength=(MAX_REASON) autocomplete="off" dir="auto";
            }
            button { "Deny" }
        }
    }
}
