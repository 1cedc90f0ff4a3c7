//! Our own keys in `_meta`.

use zeroize::Zeroizing;
use zkmcp_gate::{Credentials, DelegationToken};
use zkmcp_receipt::RECEIPT_KEY;

use super::object::{Object, elements};

/// A warrant's token, or a list of them.
const WARRANT_KEY: &str = "io.zkmcp/approval-token";
pub(crate) const DELEGATION_KEY: &str = "io.zkmcp/delegation-token";
/// In a request to a guarded server.
pub(crate) const OPENING_KEY: &str = "io.zkmcp/opening";
/// On the result of a call that `warn` mode let through: what `strict` would have said.
pub(crate) const WARNING_KEY: &str = "io.zkmcp/authorization-warning";

/// Keys of ours for a `_meta`, with their JSON.
pub(crate) type Stamps = Vec<(&'static str, String)>;

/// What a call's `_meta` shows the gate. A token that is no string is taken for an empty one, which the gate refuses.
pub(crate) fn credentials_in(meta: &Object) -> Credentials {
    let token = |json: &str| serde_json::from_str::<String>(json).unwrap_or_default();
    let warrants = match meta.given(WARRANT_KEY) {
        None => Vec::new(),
        Some(given) => elements(given).unwrap_or_else(|| vec![given]),
    };
    Credentials {
        warrants: warrants.into_iter().map(token).collect(),
        delegation: meta
            .given(DELEGATION_KEY)
            .map(|json| DelegationToken::new(&Zeroizing::new(token(json)))),
        receipt: meta.get(RECEIPT_KEY).map(str::to_owned),
        opening: meta.get(OPENING_KEY).map(str::to_owned),
    }
}
