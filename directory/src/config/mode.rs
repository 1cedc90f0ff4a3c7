//! Which line of `zkmcp.toml` decides a server's mode, in the words that every command uses for it.

use zkmcp_gate::Mode;

use super::file::Config;

pub fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Audit => "audit",
        Mode::Warn => "warn",
        Mode::Strict => "strict",
    }
}

impl Config {
    /// That of a server with none of its own. On a joined laptop these settings only tighten the mode that the
    /// owner has signed, so there the default asks for nothing.
    pub fn usual_mode(&self) -> Mode {
        let default = if self.joined.is_some() {
            Mode::Audit
        } else {
            Mode::Strict
        };
        self.mode.unwrap_or(default)
    }

    fn own_mode(&self, server: &str) -> Option<Mode> {
        self.servers.get(server)?.mode
    }

    /// What to say if a server's own mode is not the one that is written at the top.
    pub fn overriding(&self, server: &str) -> Option<String> {
        let top = self.mode?;
        let own = self.own_mode(server).filter(|own| *own != top)?;
        Some(format!(
            "mode = \"{}\" under [servers.{server}] overrides mode = \"{}\" at the top of {}",
            mode_name(own),
            mode_name(top),
            self.path().display()
        ))
    }

    /// What to say of a server that is not in strict mode, after its name.
    pub fn laxity(&self, server: &str) -> Option<String> {
        match self.strictness(server).mode {
            Mode::Strict => None,
            mode => Some(format!(
                "is in {} mode, not in strict mode, so a call that the policy denies goes through",
                mode_name(mode)
            )),
        }
    }

    /// The line to set.
    pub fn way_to_strict(&self, server: &str) -> String {
        let path = self.path();
        match self.own_mode(server) {
            Some(_) => format!(
                "mode = \"strict\" under [servers.{server}] in {}",
                path.display()
            ),
            None => format!("mode = \"strict\" at the top of {}", path.display()),
        }
    }
}
