//! The settings whose values run from loose to tight.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use serde::Deserialize;
use toml::Table;
use zkmcp_facts::{Shown, suggestion};
use zkmcp_gate::Mode;
use zkmcp_gateway::{Defences, Pinning, Sampling, Scanning};

/// Declares the settings whose values run from loose to tight, once for all that is done with them.
macro_rules! strictness {
    ($($key:ident: $kind:ty),*) => {
        /// How one server is treated.
        pub struct Strictness {
            $(pub $key: $kind,)*
            pub allow_methods: BTreeSet<String>,
        }

        #[derive(Default, Deserialize)]
        #[serde(default)]
        pub(super) struct Tightening {
            $($key: Option<$kind>,)*
            allow_methods: Option<BTreeSet<String>>,
        }

        pub(super) const SERVER_KEYS: &[&str] = &[$(stringify!($key),)* "allow_methods"];

        impl Tightening {
            fn apply(&self, to: &mut Strictness) {
                $(to.$key = self.$key.map_or(to.$key, |wanted| wanted.max(to.$key));)*
                if let Some(kept) = &self.allow_methods {
                    to.allow_methods.retain(|method| kept.contains(method));
                }
            }

            pub(super) fn loosens(&self, users: &Strictness) -> Option<&'static str> {
                $(if self.$key.is_some_and(|wanted| wanted < users.$key) {
                    return Some(stringify!($key));
                })*
                match &self.allow_methods {
                    Some(kept) if !kept.is_subset(&users.allow_methods) => Some("allow_methods"),
                    _ => None,
                }
            }
        }
    };
}

strictness!(
    mode: Mode,
    pins: Pinning,
    scan: Scanning,
    mask_secrets: bool,
    refuse_sampling: Sampling,
    untrusted: bool,
    hide_tools: bool
);

/// `prefix` is the way to the table, and `among` says what the known keys are.
pub(super) fn check_known(
    prefix: &str,
    table: &Table,
    known: &[&str],
    among: &str,
) -> Result<(), String> {
    match table.keys().find(|key| !known.contains(&key.as_str())) {
        None => Ok(()),
        Some(key) => Err(format!(
            "`{:.200}` is not among {among}{}",
            Shown(&format!("{prefix}{key}")),
            suggestion(key, known.iter().copied())
        )),
    }
}

/// A file that can only tighten.
pub(super) struct TighteningFile {
    pub(super) path: PathBuf,
    pub(super) all: Tightening,
    pub(super) servers: BTreeMap<String, Tightening>,
}

impl TighteningFile {
    pub(super) fn tighten(&self, server: &str, strictness: &mut Strictness) {
        self.all.apply(strictness);
        if let Some(own) = self.servers.get(server) {
            own.apply(strictness);
        }
    }
}

impl Strictness {
    pub fn defences(&self) -> Defences {
        let Self {
            pins,
            scan,
            mask_secrets,
            refuse_sampling,
            ..
        } = *self;
        let methods = self.allow_methods.iter().cloned().collect();
        Defences {
            pins,
            scan,
            mask_secrets,
            refuse_sampling,
            methods,
        }
    }
}
