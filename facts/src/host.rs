//! `[host]`: a client's own tools, as the tools of a server that is built in.

use std::path::Path;

use crate::{
    effects::{EffectKind, Effects, WORKSPACE},
    spec::{ActionSpec, HOST, Host, ServerSpec, Spec, SpecError},
};

/// A call is named for the most that it does, which is what a budget counts.
const TOOLS: [&str; 6] = ["shell", "read", "search", "write", "fetch", "unknown"];

/// What each of them declares. The hook writes these arguments, from any client's.
const TOOL: &str = r#"
free = ["tool", "directory", "workspace", "input", "effectsDigest"]
effects = [
    { type = "shell", from = ["/command"], cwd = "/directory", optional = true },
    { type = "read", from = ["/read"], optional = true },
    { type = "read", from = ["/readAll"], subtree = true, optional = true },
    { type = "read", from = ["/search"], search = true, optional = true },
    { type = "write", from = ["/write"], optional = true },
    { type = "write", from = ["/remove"], subtree = true, optional = true },
    { type = "fetch", from = ["/fetch"], optional = true },
    { type = "unknown", from = ["/unknown"], optional = true },
]
"#;

/// Adds the server that `[host]` stands for. A card's normalizer stores it written out, so that an
/// opening is read the same way when a later version's tools differ.
pub(crate) fn expand(mut spec: Spec) -> Result<Spec, SpecError> {
    let Some(host) = &spec.host else {
        return Ok(spec);
    };
    if spec.servers.contains_key(HOST) {
        let why = "with [host], this name is kept for the client's own tools; choose another";
        return Err(SpecError::new(why).under(&["servers", HOST]));
    }
    let is_rooted = |folder: &&String| {
        ["/", "~/", "$HOME/"]
            .iter()
            .any(|root| folder.starts_with(root))
    };
    if !host
        .trusted_folders
        .iter()
        .all(|folder| is_rooted(&folder) && !folder.contains('*'))
    {
        let why = "each is a folder that starts with `/`, `~/` or `$HOME/`, and not a pattern";
        return Err(SpecError::new(why).under(&["host", "trusted_folders"]));
    }
    let tool: ActionSpec = toml::from_str(TOOL)?;
    let tools = TOOLS.map(|name| (name.to_owned(), tool.clone())).into();
    spec.servers.insert(
        HOST.into(),
        ServerSpec {
            tools,
            ..ServerSpec::default()
        },
    );
    Ok(spec)
}

impl Host {
    /// Whether a call with these effects taints its agent: it fetches, or reads outside
    /// the workspace and the trusted folders.
    pub fn reaches_outside(&self, effects: &Effects) -> bool {
        let spelt = |folder: &String| match folder.strip_prefix('~') {
            Some(rest) => format!("$HOME{rest}"),
            None => effects.workspace.spell(folder, false),
        };
        let mut trusted: Vec<_> = self.trusted_folders.iter().map(spelt).collect();
        trusted.push(WORKSPACE.into());
        effects.judged.iter().any(|effect| match effect.kind {
            EffectKind::Fetch => true,
            EffectKind::Read => {
                let path = Path::new(effect.field("path"));
                !trusted.iter().any(|folder| path.starts_with(folder))
            }
            _ => false,
        })
    }
}
