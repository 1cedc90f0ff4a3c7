//! From the bytes of an event to the reply: finding the client, its folders and its settings, and opening the gate.

use std::{
    io::Read,
    path::{Path, PathBuf},
    time::Instant,
};

use zkmcp_clients::{ReadWords, client_places};
use zkmcp_directory::{
    At, Directory, OperatorError,
    config::Config,
    entries::{ClientApp, WrapRecord},
    layout,
    runtime::block_on,
    setup::{self, Proving},
};
use zkmcp_facts::HOST;
use zkmcp_gate::{Caller, Holder, Launcher};

use crate::{
    dialect::{self, Moment},
    event::Event,
    paths::{Bases, Spellings, tidy},
    reply::{Reply, Verdict},
    visit::Visit,
    waiting::Patience,
};

/// One installed hook, as its command line describes it.
pub struct Hook {
    pub directory: Directory,
    pub client: ClientApp,
    pub agent: String,
    pub workspace: Option<PathBuf>,
    pub token_file: Option<PathBuf>,
    pub read_words: ReadWords,
    /// When the process that watches this one gives up on it.
    pub deadline: Instant,
}

impl Hook {
    /// Whatever goes wrong, the reply is a refusal. This changes the process's working directory.
    pub fn answer(&self, input: impl Read) -> Reply {
        let Some(named) = dialect::of(self.client) else {
            return Reply::failure(&format!("{} has no hooks", self.client));
        };
        let event = match Event::read(named, input) {
            Ok(event) => event,
            Err(why) => return Reply::failure(&why),
        };
        match self.verdict(&event) {
            Ok(verdict) => verdict.reply(event.dialect, &event.name),
            Err(error) => Reply::failure(error.message()),
        }
    }

    fn verdict(&self, event: &Event) -> Result<Verdict, OperatorError> {
        if event.server().is_none() && event.dialect.harmless.contains(&event.tool.as_str()) {
            return Ok(Verdict::Pass);
        }
        let absolute = |path: &PathBuf| std::path::absolute(path).at(path);
        let named_workspace = self.workspace.as_ref().map(absolute).transpose()?;
        let token_file = self.token_file.as_ref().map(absolute).transpose()?;
        let start = absolute(&event.start().unwrap_or_else(|| "/".into()))?;
        // A project's `.zkmcp.toml` and its servers are found from here, so the agent's `cd` must not move it.
        let project = match &named_workspace {
            Some(workspace) if !start.starts_with(workspace) => workspace,
            _ => &start,
        };
        if project.exists() {
            std::env::set_current_dir(project).at(project)?;
        }
        let record = WrapRecord::read(&self.directory)?;
        if event.moment == Moment::SettingsChanged {
            return Ok(settings_changed(event, &record, project));
        }

        let mut config = Config::load_here(&self.directory)?;
        config.check_gate()?;
        self.directory.existing(layout::CARD)?;
        config.workspace.clone_from(&named_workspace);
        let sent_directory = event.text("cwd").map(|folder| tidy(&start.join(folder)));
        let launcher = if event.dialect.starts_through_shell {
            Launcher::AnyShell
        } else {
            Launcher::SharesInput
        };
        let caller = Caller {
            token_file,
            holder: Holder::of_hook(launcher),
            ..setup::caller(&config, &self.agent)
        };
        let patience = Patience::new(self.deadline, caller.holder.clone());
        let settings = setup::settings(&config, HOST, None)?;
        let proving = match event.moment {
            Moment::Before => Proving::Once,
            _ => Proving::PerhapsNever,
        };
        block_on(async {
            let callers = std::slice::from_ref(&caller);
            let gate =
                setup::gate(&config, proving, setup::ONE_CLIENTS_QUEUE, &[], callers).await?;
            let active = gate
                .active()
                .await
                .map_err(|failure| OperatorError::wrong(failure.cause()))?;
            let visit = Visit {
                event,
                gate: &gate,
                normalizer: &active.normalizer,
                config: &config,
                settings: &settings,
                record: &record,
                read_words: self.read_words,
                caller: caller.into(),
                patience,
                project,
                workspace: settings.terms.disk.workspace().root().map(Path::new),
                bases: Bases {
                    directory: sent_directory.unwrap_or_else(|| project.clone()),
                    home: dirs::home_dir(),
                },
            };
            let verdict = visit.verdict().await;
            gate.flush().await;
            verdict
        })
    }
}

/// A refusal keeps the running client on its old settings, whatever has written the new ones.
fn settings_changed(event: &Event, record: &WrapRecord, project: &Path) -> Verdict {
    let changed = event.text("file_path").map(Spellings::of);
    let files = client_places(record, project).into_iter().filter(|file| {
        file.client == event.dialect.client
            && changed
                .as_ref()
                .is_some_and(|changed| changed.is(&Spellings::of(&file.place)))
    });
    match files.into_iter().find_map(|file| file.hook_loss(record)) {
        None => Verdict::Pass,
        Some(why) => Verdict::Refuse(format!(
            "zkMCP keeps this change of settings out of the running session: {why}. Tell the user to run `zkmcp doctor`."
        )),
    }
}
