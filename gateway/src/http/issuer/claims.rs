//! The groups and the scopes in a token whose signature has been checked.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

/// Claims by which Entra, or a broker that passes its claims on, says that the groups did not fit.
const OVERAGE: [&str; 4] = [
    "hasgroups",
    "groups:src1",
    "groups.link",
    "http://schemas.microsoft.com/claims/groups.link",
];

/// OpenID Connect Core, section 5.6.2: it names the claims whose values are somewhere else.
const ELSEWHERE: &str = "_claim_names";

/// It asks for a refresh token, and issuers leave it out of the access token.
const OFFLINE_ACCESS: &str = "offline_access";

/// A name that starts with `/` is a JSON pointer, for a claim inside another.
pub(super) fn claim<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    let value = if name.starts_with('/') {
        claims.pointer(name)
    } else {
        claims.get(name)
    };
    value.filter(|value| !value.is_null())
}

/// All of the agent's groups or an error, since leaving one out could escape a `forbid`.
pub(super) fn groups(claims: &Value, name: &str) -> Result<BTreeSet<String>, String> {
    let groups = match claim(claims, name) {
        None => BTreeSet::new(),
        Some(Value::String(group)) => [group.clone()].into(),
        Some(groups) => BTreeSet::deserialize(groups)
            .map_err(|_| "its token's groups are not a list of names")?,
    };
    let mut marker = left_out(claims, &outermost(name));
    // An issuer that gives groups under another name still calls them `groups` when they do not fit.
    if groups.is_empty() {
        marker = marker.or(left_out(claims, "groups"));
    }
    match marker {
        None => Ok(groups),
        Some(marker) => Err(format!(
            "its token has `{marker}` in place of its groups, as an issuer sends when there are too many, so the \
             policy cannot be applied; have the issuer send only the groups that are assigned to this \
             application, or use roles and set `auth.groups_claim`"
        )),
    }
}

/// The claim that a name or a pointer begins in.
fn outermost(name: &str) -> String {
    match name.strip_prefix('/') {
        Some(pointer) => pointer
            .split('/')
            .next()
            .unwrap_or_default()
            .replace("~1", "/")
            .replace("~0", "~"),
        None => name.into(),
    }
}

/// The claim which says that the token lacks some or all of the claim `name`.
fn left_out(claims: &Value, name: &str) -> Option<&'static str> {
    match claim(claims, ELSEWHERE) {
        Some(Value::Object(names)) if !names.contains_key(name) => {}
        Some(_) => return Some(ELSEWHERE),
        None => {}
    }
    let is_set = |marker: &&str| {
        claim(claims, marker).is_some_and(|value| value != false && value != "false")
    };
    OVERAGE
        .into_iter()
        .find(is_set)
        .filter(|_| name == "groups")
}

pub(super) fn missing_scopes<'a>(claims: &Value, required: &'a [String]) -> Vec<&'a str> {
    let mut granted = words(claims, "scope");
    granted.extend(words(claims, "scp"));
    let audiences = words(claims, "aud");
    // A client asks Entra for `api://AUDIENCE/NAME`, and the token then has only the name.
    let is_granted_by_name = |scope: &str| {
        let Some((resource, name)) = scope.rsplit_once('/') else {
            return false;
        };
        let is_ours = |audience: &&str| {
            resource == *audience || resource.strip_prefix("api://") == Some(audience)
        };
        granted.contains(&name) && audiences.iter().any(is_ours)
    };
    let is_met = |scope: &str| {
        scope == OFFLINE_ACCESS || granted.contains(&scope) || is_granted_by_name(scope)
    };
    required
        .iter()
        .map(String::as_str)
        .filter(|scope| !is_met(scope))
        .collect()
}

/// A claim that is a list, or a string with spaces between its items.
fn words<'a>(claims: &'a Value, name: &str) -> Vec<&'a str> {
    match claims.get(name) {
        Some(Value::String(words)) => words.split(' ').collect(),
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_token_whose_groups_are_elsewhere_is_refused_by_the_claim_that_says_so() {
        for (name, claims, marker) in [
            (
                "groups",
                json!({ "_claim_names": { "groups": "src1" } }),
                "_claim_names",
            ),
            (
                "groups",
                json!({ "_claim_names": { "groups": "src1" }, "groups": ["some"] }),
                "_claim_names",
            ),
            (
                "groups",
                json!({ "_claim_names": "{\"groups\":\"src1\"}" }),
                "_claim_names",
            ),
            ("groups", json!({ "hasgroups": true }), "hasgroups"),
            (
                "/groups",
                json!({ "hasgroups": "true", "groups": ["some"] }),
                "hasgroups",
            ),
            (
                "groups",
                json!({ "groups:src1": { "endpoint": "https://graph.example" } }),
                "groups:src1",
            ),
            ("roles", json!({ "hasgroups": true }), "hasgroups"),
            (
                "/realm/roles",
                json!({ "_claim_names": { "realm": "src1" } }),
                "_claim_names",
            ),
        ] {
            assert!(
                groups(&claims, name).unwrap_err().contains(marker),
                "{claims}"
            );
        }
    }

    #[test]
    fn other_claims_may_be_elsewhere() {
        for (name, claims, count) in [
            (
                "groups",
                json!({ "_claim_names": { "address": "src1" }, "groups": ["a", "b"] }),
                2,
            ),
            ("groups", json!({ "hasgroups": false }), 0),
            (
                "roles",
                json!({ "_claim_names": { "groups": "src1" }, "hasgroups": true, "roles": "a" }),
                1,
            ),
        ] {
            assert_eq!(groups(&claims, name).unwrap().len(), count, "{claims}");
        }
    }

    #[test]
    fn each_scope_must_be_granted_whole_in_either_claim_and_either_form() {
        let required = ["mcp", "api://app/files", "offline_access"].map(String::from);
        for (claims, missing) in [
            (json!({ "scope": "openid mcp api://app/files" }), ""),
            (json!({ "scope": ["mcp"], "scp": ["api://app/files"] }), ""),
            (json!({ "scp": "files mcp", "aud": "app" }), ""),
            (json!({ "scp": "files mcp", "aud": ["api://app"] }), ""),
            (
                json!({ "scp": "files mcp", "aud": "other" }),
                "api://app/files",
            ),
            (
                json!({ "scope": "MCP mcp:read xmcp api://app/files" }),
                "mcp",
            ),
            (
                json!({ "scope": { "mcp": true }, "scp": [1] }),
                "mcp api://app/files",
            ),
            (json!({}), "mcp api://app/files"),
        ] {
            assert_eq!(
                missing_scopes(&claims, &required).join(" "),
                missing,
                "{claims}"
            );
        }
    }
}
