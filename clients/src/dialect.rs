//! How each client's file is written. Where it is, and how its entries are started, the gateway
//! needs too: that is with [`ClientApp`].

use zkmcp_directory::entries::ClientApp;

pub(crate) struct Dialect {
    pub(crate) syntax: Syntax,
    pub(crate) urls: Urls,
}

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    /// With comments and trailing commas. We add neither to a file that has none.
    Json,
    Toml,
}

/// Whether an entry can name a remote server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urls {
    Never,
    OnlyWithType,
    Always,
}

impl Dialect {
    pub(crate) fn of(client: ClientApp) -> Self {
        match client {
            ClientApp::ClaudeDesktop => Self { syntax: Syntax::Json, urls: Urls::Never },
            ClientApp::ClaudeCode => Self { syntax: Syntax::Json, urls: Urls::OnlyWithType },
            ClientApp::Cursor => Self { syntax: Syntax::Json, urls: Urls::Always },
            ClientApp::Vscode => Self { syntax: Syntax::Json, urls: Urls::Always },
            ClientApp::Codex => Self { syntax: Syntax::Toml, urls: Urls::Always },
            ClientApp::Gemini => Self { syntax: Syntax::Json, urls: Urls::Always },
        }
    }
}
