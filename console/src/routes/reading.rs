//! The requests for pages.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::{
        StatusCode,
        header::{CONTENT_TYPE, ETAG},
        request::Parts,
    },
    response::{Html, IntoResponse, Response},
};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use maud::Markup;
use zkmcp_directory::{OperatorError, locked::Locked, policy};
use zkmcp_facts::Digest;
use zkmcp_gate::WaitingCall;
use zkmcp_ledger::{Filter, Page, WholeDecision};
use zkmcp_receipt::Outcome;

use crate::{
    access::{Visitor, header},
    console::Console,
    form::Form,
    pages::{
        self,
        decision::Opened,
        frame::Frame,
        overview::{MOST_DECISIONS, MOST_WAITING, Overview},
    },
    rebuff::Rebuff,
};

/// A visitor's request for a page.
pub(super) struct Look {
    console: Arc<Console>,
    frame: Frame,
    query: Form,
    /// The tag of the page that the browser shows now.
    shown: Option<String>,
}

impl FromRequestParts<Arc<Console>> for Look {
    type Rejection = Rebuff;

    async fn from_request_parts(parts: &mut Parts, console: &Arc<Console>) -> Result<Self, Rebuff> {
        let visitor: Visitor = parts.extensions.remove().ok_or(Rebuff::NotSignedIn)?;
        let active = console.desk.active().await?;
        let has_key_here = |name: &&String| {
            visitor.person.is_none() && Locked::path(&console.config.directory, name).exists()
        };
        let approvers = active.card.approvers().keys();
        Ok(Self {
            console: console.clone(),
            frame: Frame {
                home: console.door.home(),
                local_approvers: approvers.filter(has_key_here).cloned().collect(),
                visitor,
                active,
            },
            query: Form::of_query(&parts.uri),
            shown: header(&parts.headers, "if-none-match").map(str::to_owned),
        })
    }
}

impl Look {
    /// A page that has not changed is not sent again, since a phone asks for it every other second.
    fn show(&self, page: Markup) -> Response {
        let page = page.into_string();
        let tag = format!("\"{}\"", Digest::labelled("page", &[page.as_bytes()]));
        if self.shown.as_ref() == Some(&tag) {
            return StatusCode::NOT_MODIFIED.into_response();
        }
        ([(ETAG, tag)], Html(page)).into_response()
    }

    fn not_found(&self, why: &str) -> Response {
        let page = self.frame.not_found(why).into_string();
        (StatusCode::NOT_FOUND, Html(page)).into_response()
    }

    fn decision(&self, id: &str) -> Result<Option<WholeDecision>, Rebuff> {
        match id.parse() {
            Ok(id) => self.console.ledger.with(|reader| reader.decision(id)),
            Err(_) => Ok(None),
        }
    }

    fn skip(&self) -> Result<usize, Rebuff> {
        Ok(self.query.optional("skip")?.unwrap_or(0))
    }
}

pub(super) async fn overview(look: Look) -> Result<Response, Rebuff> {
    let skipped = look.skip()?;
    let mut passed = 0;
    let mut requests = Vec::new();
    let keep = |request: WaitingCall| {
        if passed < skipped {
            passed += 1;
        } else {
            requests.push(request);
        }
        requests.len() <= MOST_WAITING
    };
    let Look { console, frame, .. } = &look;
    console.desk.requests(None, keep).await?;
    let sights = &console.sights;
    let overview = console.ledger.with(|reader| {
        let are_more_waiting = requests.len() > MOST_WAITING;
        let shown = requests.into_iter().take(MOST_WAITING);
        let waiting = shown.map(|request| sights.waiting(reader, &frame.active, request));
        let latest = reader.page(&Filter::default(), None, MOST_DECISIONS)?;
        Ok::<_, OperatorError>(Overview {
            skipped,
            waiting: waiting.collect::<Result<_, _>>()?,
            are_more_waiting,
            decisions: sights.rows(reader, latest.rows)?,
            budgets: sights.budgets(reader, &frame.active)?,
            charts: sights.charts(reader)?,
        })
    })?;
    Ok(look.show(pages::overview::page(frame, &overview)))
}

pub(super) async fn call(Path(id): Path<String>, look: Look) -> Result<Response, Rebuff> {
    const UNKNOWN: &str = "No call with this id has waited for approval.";
    let Look { console, frame, .. } = &look;
    let Ok(id) = id.parse::<Digest>() else {
        return Ok(look.not_found(UNKNOWN));
    };
    if let Some(request) = console.waiting(id).await? {
        let waiting = console
            .ledger
            .with(|reader| console.sights.waiting(reader, &frame.active, request))?;
        return Ok(look.show(pages::call::page(frame, &waiting)));
    }
    let decision = console.ledger.with(|reader| reader.decision(id))?;
    let Some(held) = decision.filter(|found| found.listed.outcome == Outcome::Held) else {
        return Ok(look.not_found(UNKNOWN));
    };
    let settled = console.desk.settled(id).await?;
    let page = pages::call::gone_page(frame, id, held.opening.as_ref(), settled.as_ref());
    Ok(look.show(page))
}

pub(super) async fn decisions(look: Look) -> Result<Response, Rebuff> {
    let Look {
        console,
        frame,
        query,
        ..
    } = &look;
    let filter = filter(query)?;
    let before = query.optional("before")?;
    let Page { rows, next } = console
        .ledger
        .with(|reader| reader.page(&filter, before, pages::decisions::ON_A_PAGE))?;
    let rows = console
        .ledger
        .with(|reader| console.sights.rows(reader, rows))?;
    Ok(look.show(pages::decisions::page(frame, query, &rows, next)))
}

fn filter(query: &Form) -> Result<Filter, Rebuff> {
    let name = |field| {
        // No name has this character, and PostgreSQL takes no text that does.
        match query.filled(field) {
            Some(name) if name.contains('\0') => Err(Form::malformed(field)),
            name => Ok(name.map(str::to_owned)),
        }
    };
    let time = |field| {
        if let Ok(with_offset) = query.optional::<Timestamp>(field) {
            return Ok(with_offset);
        }
        let local: DateTime = query.required(field)?;
        let instant = TimeZone::system().to_timestamp(local);
        instant.map(Some).map_err(|_| Form::malformed(field))
    };
    let outcome = query.filled("outcome").map(|word| {
        let mut all = Outcome::ALL.into_iter();
        all.find(|outcome| outcome.as_str().eq_ignore_ascii_case(word))
            .ok_or_else(|| Form::malformed("outcome"))
    });
    Ok(Filter {
        agent: name("agent")?,
        server: name("server")?,
        name: name("tool")?,
        outcome: outcome.transpose()?,
        since: time("since")?,
        until: time("until")?,
        ..Filter::default()
    })
}

pub(super) async fn decision(Path(id): Path<String>, look: Look) -> Result<Response, Rebuff> {
    let Look { console, frame, .. } = &look;
    let Some(decision) = look.decision(&id)? else {
        return Ok(look.not_found("The ledger has no decision with this id."));
    };
    let id = decision.listed.nullifier;
    let is_waiting = console.waiting(id).await?.is_some();
    let grounds = console
        .ledger
        .with(|reader| policy::grounds_of(&console.config, reader, id))?;
    let opened = Opened {
        decision,
        grounds,
        is_waiting,
    };
    Ok(look.show(pages::decision::page(frame, &opened)))
}

pub(super) async fn receipt(Path(id): Path<String>, look: Look) -> Result<Response, Rebuff> {
    let Some(receipt) = look.decision(&id)?.and_then(|decision| decision.receipt) else {
        return Ok(look.not_found("The ledger has no receipt with this id."));
    };
    let json = serde_json::to_string(&receipt).map_err(OperatorError::wrong)?;
    Ok(([(CONTENT_TYPE, "application/json")], json).into_response())
}

pub(super) async fn budgets(look: Look) -> Result<Response, Rebuff> {
    let Look { console, frame, .. } = &look;
    let budgets = console
        .ledger
        .with(|reader| console.sights.budgets(reader, &frame.active))?;
    Ok(look.show(pages::budgets::page(frame, &budgets, look.skip()?)))
}
