//! The only two kinds of request that a server can be sent: one that needs no permit, and one made from a permit.

use std::ops::Deref;

use zkmcp_facts::Method;
use zkmcp_gate::Permit;

use super::{
    message::Request,
    object::{OwnedObject, quoted},
};

/// A request or a notification that is no call, and so needs no permit.
///
/// ```
/// use zkmcp_gateway::{Link, Unguarded};
///
/// fn send(link: &std::sync::Arc<Link>, request: Unguarded) {
///     link.ask(request);
/// }
/// ```
///
/// A request that has not been looked at cannot be sent:
///
/// ```compile_fail
/// use zkmcp_gateway::{Link, Request};
///
/// fn send(link: &std::sync::Arc<Link>, request: Request) {
///     link.ask(request);
/// }
/// ```
///
/// Nor can it pass for one that has:
///
/// ```compile_fail
/// use zkmcp_gateway::{Request, Unguarded};
///
/// fn skip_the_check(request: Request) -> Unguarded {
///     Unguarded(request)
/// }
/// ```
#[derive(Clone)]
pub struct Unguarded(Request);

/// What we send a server of our own accord.
#[derive(Clone, Copy)]
pub(crate) enum OwnMethod {
    Initialize,
    Initialized,
    Discover,
    Ping,
    ListTools,
    SetLogLevel,
    Subscribe,
    Unsubscribe,
    Listen,
    RootsChanged,
}

impl OwnMethod {
    fn name(self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::Initialized => "notifications/initialized",
            Self::Discover => "server/discover",
            Self::Ping => "ping",
            Self::ListTools => "tools/list",
            Self::SetLogLevel => "logging/setLevel",
            Self::Subscribe => "resources/subscribe",
            Self::Unsubscribe => "resources/unsubscribe",
            Self::Listen => "subscriptions/listen",
            Self::RootsChanged => "notifications/roots/list_changed",
        }
    }

    pub(crate) fn bare(self) -> Unguarded {
        Unguarded(Request::bare(self.name()))
    }

    pub(crate) fn with(self, params: OwnedObject) -> Unguarded {
        Unguarded(Request::new(self.name(), params))
    }
}

impl Unguarded {
    /// `None` if it is a call.
    pub(crate) fn check(request: &Request) -> Option<Self> {
        Method::from_name(request.method())
            .is_none()
            .then(|| Self(request.clone()))
    }

    /// With the parameters that `edit` gives it. Its method stays.
    pub(crate) fn edited(self, edit: impl FnOnce(&Request) -> Request) -> Self {
        Self(Request {
            params: edit(&self.0).params,
            ..self.0
        })
    }

    pub(crate) fn into_request(self) -> Request {
        self.0
    }
}

impl Deref for Unguarded {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.0
    }
}

/// A call on its way to a server. Its method, name and arguments are the permit's, whatever else it was given.
///
/// ```
/// use zkmcp_gateway::{Permitted, Request};
///
/// fn with(permit: &zkmcp_gate::Permit, rest: Request) -> Permitted {
///     Permitted::new(permit, &rest)
/// }
/// ```
///
/// There is no other way to make one:
///
/// ```compile_fail
/// use zkmcp_gateway::{Permitted, Request};
///
/// fn without(request: Request) -> Permitted {
///     Permitted(request)
/// }
/// ```
pub struct Permitted(Request);

impl Permitted {
    /// `rest` has the other parameters, such as `_meta`.
    pub fn new(permit: &Permit, rest: &Request) -> Self {
        let call = permit.call();
        let mut request = Request {
            method: call.method.as_str().into(),
            params: rest.params.clone(),
        };
        request = request.with(name_key(call.method), &quoted(&call.name));
        // Arguments that were left out, or null, are committed to as `{}`, and go as they came.
        if call.arguments.get() != "{}" || rest.params().given("arguments").is_some() {
            request = request.with("arguments", call.arguments.get());
        }
        Self(request)
    }

    /// With a secret in place of the reference that the argument at `keys` is.
    pub(crate) fn with_secret(self, keys: &[String], value: &str) -> Result<Self, String> {
        let path: Vec<_> = ["arguments"]
            .into_iter()
            .chain(keys.iter().map(String::as_str))
            .collect();
        Ok(Self(self.0.with_params(
            self.0.params().with_at(&path, &quoted(value))?,
        )))
    }

    pub(crate) fn into_request(self) -> Request {
        self.0
    }
}

/// The parameter that names what a call is about.
pub(super) fn name_key(method: Method) -> &'static str {
    if method == Method::ReadResource {
        "uri"
    } else {
        "name"
    }
}
