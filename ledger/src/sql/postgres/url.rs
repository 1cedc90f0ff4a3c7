//! A PostgreSQL URL, taken apart. `tokio-postgres` ends a password at its first `@`, and takes the rest for
//! a host, which errors then print.

use percent_encoding::percent_decode_str;

/// The parameters that a query may begin with. Any other `?` may be in a password.
const PARAMETERS: [&str; 12] = [
    "application_name=",
    "channel_binding=",
    "connect_timeout=",
    "dbname=",
    "host",
    "keepalives",
    "load_balance_hosts=",
    "options=",
    "password=",
    "port=",
    "ssl",
    "user=",
];

/// Its parts are as they were written, not yet decoded.
#[derive(Clone, Default)]
pub(super) struct Url<'a> {
    pub(super) user: Option<&'a str>,
    pub(super) password: Option<&'a str>,
    pub(super) hosts: &'a str,
    /// With its slash.
    pub(super) database: &'a str,
    /// Each is `key=value`.
    pub(super) parameters: Vec<&'a str>,
    /// It can be read in two ways, and in the other one our host or database is a part of the password.
    pub(super) is_ambiguous: bool,
}

impl<'a> Url<'a> {
    /// `None` if it has another scheme.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim();
        let mut rest = text
            .strip_prefix("postgres://")
            .or_else(|| text.strip_prefix("postgresql://"))?;
        let mut url = Self::default();
        if let Some((credentials, after)) = split_credentials(rest) {
            let (user, password) = match credentials.split_once(':') {
                Some((user, password)) => (user, Some(password)),
                None => (credentials, None),
            };
            url.user = Some(user);
            url.password = password;
            url.is_ambiguous = password.is_some() && after.contains('@');
            rest = after;
        }
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        (url.hosts, url.database) = place.split_at(place.find('/').unwrap_or(place.len()));
        url.parameters = query
            .split('&')
            .filter(|parameter| !parameter.is_empty())
            .collect();
        if let Some(password) = url.take("password") {
            url.password = Some(password);
        }
        Some(url)
    }

    /// Removes a parameter, and returns its last value.
    pub(super) fn take(&mut self, key: &str) -> Option<&'a str> {
        let value = |parameter: &&'a str| parameter.strip_prefix(key)?.strip_prefix('=');
        let last = self.parameters.iter().rev().find_map(value);
        self.parameters
            .retain(|parameter| value(parameter).is_none());
        last
    }

    pub(super) fn without_password(&self) -> String {
        let user = self
            .user
            .map(|user| format!("{}@", escape(user)))
            .unwrap_or_default();
        let mut text = format!("postgres://{user}{}{}", self.hosts, escape(self.database));
        if !self.parameters.is_empty() {
            text.push('?');
            text.push_str(&escape(&self.parameters.join("&")));
        }
        text
    }
}

fn escape(part: &str) -> String {
    part.replace('@', "%40")
}

/// The credentials end at the last `@` before the hosts end. An `@` in the query of a URL without any ends none.
fn split_credentials(text: &str) -> Option<(&str, &str)> {
    let first = text.find('@')?;
    let (before, after) = text.split_at(first);
    let begins_query = |rest: &str| PARAMETERS.iter().any(|key| rest.starts_with(key));
    if let Some((place, query)) = before.split_once('?')
        && begins_query(query)
        && query.contains('=')
        && (place.contains('/') || !place.contains(':'))
    {
        return None;
    }
    let hosts_end = first + after.find(['/', '?']).unwrap_or(after.len());
    let (credentials, _) = text.get(..hosts_end)?.rsplit_once('@')?;
    Some((credentials, text.get(credentials.len() + 1..)?))
}

/// What a password may stand for, in the order in which to try it. A URL's password is percent-encoded, but one
/// that comes from a variable seldom is, and may have spaces at its ends on purpose or by mistake.
pub(super) fn readings(password: &str) -> Vec<Vec<u8>> {
    let trimmed = password.trim();
    let mut readings = vec![
        percent_decode_str(trimmed).collect(),
        trimmed.into(),
        password.into(),
    ];
    readings.dedup();
    readings
}

/// A URL without its password, and that password. It may still have `${NAME}` in it, so that a variable's value
/// never has to be read as a part of a URL.
pub fn split_password(url: &str) -> (String, Option<&str>) {
    match Url::parse(url) {
        Some(parts) if parts.password.is_some() && !parts.is_ambiguous => {
            (parts.without_password(), parts.password)
        }
        _ => (url.into(), None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_taken_out_whole() {
        for (url, rest, password) in [
            ("postgres://ann:p@ss@db/x", "postgres://ann@db/x", "p@ss"),
            (
                "postgres://ann:a/b?c#d:e@db:1,other:2",
                "postgres://ann@db:1,other:2",
                "a/b?c#d:e",
            ),
            (
                "postgresql://ann@corp:${P}@${H}/x?sslmode=require",
                "postgres://ann%40corp@${H}/x?sslmode=require",
                "${P}",
            ),
            (
                "postgres://db/x?user=ann&password=p@ss&port=1",
                "postgres://db/x?user=ann&port=1",
                "p@ss",
            ),
        ] {
            assert_eq!(split_password(url), (rest.into(), Some(password)));
        }
    }

    #[test]
    fn a_password_is_tried_as_a_url_has_it_and_then_as_it_was_written() {
        assert_eq!(readings("plain"), [b"plain"]);
        assert_eq!(readings("a%40b "), [&b"a@b"[..], b"a%40b", b"a%40b "]);
    }
}
