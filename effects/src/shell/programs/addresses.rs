//! Words that name something on the network, and data that is sent there.

use super::invocation::{Cast, Invocation};
use crate::{
    Effect, Extent, Kind,
    shell::{argument::Argument, paths, reader::Reader, state::State, table::Role},
};

/// How many of `name.1`, `name.2` and so on are tried for a download whose name is taken.
const MOST_NUMBERED_NAMES: usize = 9;

/// The scheme of a URL, and what follows its `://`.
fn scheme(text: &str) -> Option<(&str, &str)> {
    let is_scheme =
        |it: &str| !it.is_empty() && it.chars().all(|it| it.is_ascii_alphanumeric() || it == '+');
    text.split_once("://")
        .filter(|(scheme, _)| is_scheme(scheme))
}

/// To curl, `{a,b}` and `[1-9]` stand for several URLs.
fn is_several(url: &str) -> bool {
    let mut ranges = url
        .split('[')
        .skip(1)
        .filter_map(|rest| rest.split_once(']'));
    url.contains('{') || ranges.any(|(range, _)| range.contains('-'))
}

impl Reader<'_> {
    pub(super) fn url(&mut self, cast: &Cast, invocation: &Invocation, state: &State) {
        let Some(text) = self.text(&cast.word, "an address") else {
            return;
        };
        if is_several(text) {
            self.unknown("an address stands for several");
        }
        let url = match scheme(text) {
            Some(_) => text.to_owned(),
            None => {
                // curl takes `file:/x` for a URL, and wget takes `host:path` for one of FTP.
                let host = text.split(['/', '?', '#']).next().unwrap_or_default();
                let port = host.rsplit_once(':').map(|(_, port)| port);
                if port.is_some_and(|port| port.parse::<u16>().is_err()) {
                    self.unknown("an address can be read in two ways");
                }
                match text.get(..6).filter(|it| it.eq_ignore_ascii_case("file:/")) {
                    Some(_) => format!("file://{}", text.get(5..).unwrap_or_default()),
                    None => format!("http://{text}"),
                }
            }
        };
        self.fetch(&url, &Extent::Itself, state);
        if cast.role == Role::Download {
            self.download(&url, invocation, state);
        }
    }

    fn fetch(&mut self, url: &str, extent: &Extent, state: &State) {
        let Some((scheme, rest)) = scheme(url) else {
            return;
        };
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        if scheme.eq_ignore_ascii_case("file") || scheme.ends_with("+file") {
            if path.contains(['%', '?', '#']) || path.contains("/..") {
                self.unknown("an address can be read in two ways");
            }
            // With `-T`, curl writes it.
            self.unknown("an address names a file");
            return self.read_word(&Argument::new(path), extent.clone(), state);
        }
        let is_unclear = |it: char| it == '\\' || it.is_whitespace() || it.is_control();
        if authority.is_empty()
            || authority.contains(is_unclear)
            || authority.matches('@').count() > 1
        {
            self.unknown("an address can be read in two ways");
        }
        self.add(Effect::Fetch { url: url.into() });
    }

    fn download(&mut self, url: &str, invocation: &Invocation, state: &State) {
        let rest = scheme(url).map_or(url, |(_, rest)| rest);
        let name = match rest.rsplit_once('/') {
            None | Some((_, "")) => "index.html",
            Some((_, name)) => name,
        };
        let unclear = format!(
            "the name under which {} saves is not known",
            invocation.name
        );
        if rest.contains(['?', '#', '%', '\\', '*']) || name == "." || name == ".." {
            return self.unknown(unclear);
        }
        let here = Argument::new(".");
        let folder = invocation.in_role(Role::DestinationFolder).next_back();
        let Some(path) = self.path(folder.unwrap_or(&here), state) else {
            return;
        };
        let first = paths::join(&path, name);
        self.make_parents(&Argument::new(&first), state);
        let numbered = (1..=MOST_NUMBERED_NAMES).map(|number| format!("{first}.{number}"));
        for path in [first.clone()].into_iter().chain(numbered) {
            let is_free =
                !self.disk.was_written(&path) && self.disk.kind(&path) == Some(Kind::Missing);
            let is_known = self.disk.kind(&path).is_some();
            self.write(path, Extent::Itself, state);
            if is_free {
                return;
            } else if !is_known {
                break;
            }
        }
        self.unknown(unclear);
    }

    pub(super) fn sent_data(&mut self, cast: &Cast, state: &State) {
        let start = cast.word.known_start();
        let is_plain_text = match cast.role {
            Role::Data => !start.is_empty() && !start.starts_with('@'),
            Role::EncodedData => start.contains('=') && !start.contains('@'),
            _ => false,
        };
        if is_plain_text {
            return;
        }
        let Some(text) = self.text(&cast.word, "a path") else {
            return;
        };
        let file = match cast.role {
            Role::Form => self.form_file(text),
            Role::EncodedData if !text.contains('=') => text.split_once('@').map(|(_, file)| file),
            _ => text.strip_prefix('@'),
        };
        if cast.role == Role::Report && (file.is_some() || text.contains("%output{")) {
            self.unknown("curl may write its report to a file");
        }
        if let Some(file) = file.filter(|file| *file != "-") {
            self.read_word(&Argument::new(file), Extent::Itself, state);
        }
    }

    fn form_file<'w>(&mut self, field: &'w str) -> Option<&'w str> {
        let (_, value) = field.split_once('=')?;
        let file = value.trim_start().strip_prefix(['@', '<']);
        let has_headers = value.to_lowercase().contains("headers=");
        if has_headers || file.is_some_and(|it| it.contains([',', '"'])) {
            self.unknown("a field of a form may name several files");
        }
        file?.split(';').next().map(str::trim)
    }

    /// Reads where a package or a repository comes from.
    pub(super) fn source(&mut self, cast: &Cast, invocation: &Invocation, state: &State) {
        let Some(text) = self.text(&cast.word, "an address") else {
            return;
        };
        let is_git = cast.role != Role::Package;
        let named = text.split_once('@').map(|(_, url)| url.trim_start());
        let url = [Some(text), named]
            .into_iter()
            .flatten()
            .find(|it| scheme(it).is_some());
        let remote = text.split_once(':').filter(|(host, _)| !host.contains('/'));
        match (url, remote) {
            (_, Some((_, rest))) if is_git && rest.starts_with(':') => {
                self.unknown("git is given a helper to run");
            }
            (Some(url), _) => self.fetch(
                url.strip_prefix("git+").unwrap_or(url),
                &Extent::Itself,
                state,
            ),
            (_, Some((host, path))) if is_git || host.starts_with("git@") => {
                let url = format!("ssh://{host}/{}", path.trim_start_matches('/'));
                self.fetch(&url, &Extent::Itself, state);
            }
            (_, Some(("file", path))) => {
                self.read_word(&Argument::new(path), Extent::Itself, state)
            }
            // A bare name is a remote's or a registry's.
            _ if !text.contains('/')
                && !text.starts_with('.')
                && is_git
                && cast.role != Role::Clone => {}
            _ if is_git => self.read_word(&cast.word, Extent::Itself, state),
            _ => self.read_existing(&cast.word, Extent::Itself, state),
        }
        if cast.role == Role::Clone && invocation.in_role(Role::Write).next().is_none() {
            let name = paths::last_name(text.trim_end_matches('/').trim_end_matches(".git"));
            let name = name.rsplit(':').next().unwrap_or(name);
            self.write_word(&Argument::new(name), Extent::Itself, state);
        }
    }
}
