//! What a person asks to have done to their clients' files.

use std::path::PathBuf;

use zkmcp_directory::entries::ClientApp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    /// What would change is shown, and nothing is written.
    DryRun,
    ToBeAsked,
    Given,
}

pub struct WrapRequest {
    pub client: ClientApp,
    /// Without it, each of the client's files that exists.
    pub file: Option<PathBuf>,
    /// The client's own tools are to be guarded too.
    pub hook: bool,
    /// Without it, what is wrapped keeps its agent, and what is new has the usual one.
    pub agent: Option<String>,
    pub shared: Vec<Sharing>,
    /// What has been edited in wrapped entries and the hook is to count as agreed.
    pub accept_edits: bool,
    pub consent: Consent,
}

/// An entry that is to have the policy of a server that the directory has.
#[derive(Clone)]
pub struct Sharing {
    pub entry: String,
    pub server: String,
}

pub struct UnwrapRequest {
    pub scope: UnwrapScope,
    pub consent: Consent,
}

pub enum UnwrapScope {
    /// The file that is named, or else each of the client's that exists.
    Files {
        client: ClientApp,
        file: Option<PathBuf>,
    },
    /// Every file that is known to be wrapped, of one client or of all.
    Recorded(Option<ClientApp>),
}
