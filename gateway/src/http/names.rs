//! The names that we answer to. A web page that has had its own name pointed at us has another.

use std::net::IpAddr;

use axum::{
    extract::Request,
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header::*, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use reqwest::Url;
use zkmcp_gate::is_loopback;

use super::{listener::Reached, reply::Turned};

pub struct Names {
    /// Where clients find us.
    pub base: Url,
    /// Beside loopback, our own address and the host of `base`.
    pub hosts: Vec<String>,
    /// Of web pages that may call us.
    pub origins: Vec<Url>,
}

/// The header's value, if it is there once.
pub(super) fn only<'h>(headers: &'h HeaderMap, name: &HeaderName) -> Option<&'h str> {
    let mut all = headers.get_all(name).iter();
    all.next().filter(|_| all.next().is_none())?.to_str().ok()
}

impl Names {
    /// What RFC 8707 calls a server, or the whole gateway.
    pub(super) fn resource(&self, server: Option<&str>) -> String {
        let base = self.base.origin().ascii_serialization();
        server.map_or(base.clone(), |server| format!("{base}/mcp/{server}"))
    }

    fn is_ours(&self, host: &Authority, reached: Option<IpAddr>) -> bool {
        let name = host.host();
        let mut known = self
            .hosts
            .iter()
            .map(String::as_str)
            .chain(self.base.host_str());
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>().ok();
        !host.as_str().contains('@')
            && (is_loopback(name)
                || address.is_some() && address == reached
                || known.any(|known| known.eq_ignore_ascii_case(name)))
    }

    fn allows(&self, origin: &str, host: &Authority) -> bool {
        let Ok(origin) = Url::parse(origin).map(|origin| origin.origin()) else {
            return false;
        };
        let own = ["http", "https"]
            .into_iter()
            .filter_map(|scheme| Url::parse(&format!("{scheme}://{host}")).ok());
        own.chain(self.origins.iter().chain([&self.base]).cloned())
            .any(|allowed| allowed.origin() == origin)
    }

    /// The request's `Host`, if that is one of ours.
    pub(super) fn own_host(&self, request: &Request) -> Result<Authority, Turned> {
        let reached = request
            .extensions()
            .get::<Reached>()
            .and_then(|reached| Some(reached.0?.ip().to_canonical()));
        let host = only(request.headers(), &HOST).and_then(|host| host.parse::<Authority>().ok());
        host.filter(|host| self.is_ours(host, reached))
            .ok_or_else(|| {
                Turned::new(
                    StatusCode::FORBIDDEN,
                    "this Host is not one of ours; `serve.hosts` lists them",
                )
            })
    }

    pub(super) async fn guard(&self, request: Request, next: Next) -> Response {
        let host = match self.own_host(&request) {
            Ok(host) => host,
            Err(turned) => return turned.into_response(),
        };
        let Some(origin) = request.headers().get(ORIGIN).cloned() else {
            return next.run(request).await;
        };
        if !only(request.headers(), &ORIGIN).is_some_and(|origin| self.allows(origin, &host)) {
            return Turned::new(
                StatusCode::FORBIDDEN,
                "this Origin is not allowed; `serve.origins` lists those that are",
            )
            .into_response();
        }
        let asked = request
            .headers()
            .get(ACCESS_CONTROL_REQUEST_HEADERS)
            .cloned();
        let mut response = if request.method() == Method::OPTIONS {
            StatusCode::NO_CONTENT.into_response()
        } else {
            next.run(request).await
        };
        let headers = response.headers_mut();
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(VARY, HeaderValue::from_static("origin"));
        headers.insert(
            ACCESS_CONTROL_ALLOW_METHODS,
            HeaderValue::from_static("GET, POST, DELETE"),
        );
        headers.insert(
            ACCESS_CONTROL_EXPOSE_HEADERS,
            HeaderValue::from_static("mcp-session-id, www-authenticate"),
        );
        headers.extend(asked.map(|asked| (ACCESS_CONTROL_ALLOW_HEADERS, asked)));
        response
    }
}
