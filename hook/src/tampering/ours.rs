//! What must stay out of an agent's reach.

use std::path::{Path, PathBuf};

use zkmcp_clients::{ClientPlace, ReadWords, client_places};
use zkmcp_directory::{
    Directory,
    config::{Config, MANAGED_FILE},
    entries::{ClientApp, WrapRecord},
};

use crate::{
    paths::{Spellings, installed_programs},
    servers::Servers,
};

pub(crate) struct Ours<'a> {
    pub(super) directory: &'a Directory,
    /// The directory, the state if that is elsewhere, and the token that confines this agent.
    pub(super) private: Vec<Spellings>,
    pub(super) programs: Vec<Spellings>,
    /// The managed settings, and where there are any, the folders of the clients' own.
    pub(super) administrators: Vec<Spellings>,
    pub(super) clients_files: Vec<(Spellings, ClientPlace)>,
    pub(super) record: &'a WrapRecord,
    pub(super) read_words: ReadWords,
    pub(super) home: Option<PathBuf>,
    pub(super) workspace: Option<&'a Path>,
}

impl<'a> Ours<'a> {
    /// `start` is the folder in which the client was started.
    pub(crate) fn new(
        config: &'a Config,
        record: &'a WrapRecord,
        read_words: ReadWords,
        start: &Path,
        workspace: Option<&'a Path>,
        token_file: Option<&Path>,
    ) -> Self {
        let state = config.state_dir();
        let private = [config.directory.path(), &state]
            .into_iter()
            .chain(token_file);
        let mut places = client_places(record, start);
        if let Some(workspace) = workspace.filter(|workspace| *workspace != start) {
            places.extend(client_places(record, workspace));
        }
        let mut administrators = vec![Spellings::of(MANAGED_FILE)];
        if config.managed.is_some() {
            let clients = ClientApp::ALL
                .into_iter()
                .filter_map(ClientApp::admin_habits);
            administrators.extend(clients.map(|admin| Spellings::of(admin.folder())));
        }
        Self {
            administrators,
            directory: &config.directory,
            private: private.map(Spellings::of).collect(),
            programs: installed_programs().map(Spellings::of).collect(),
            clients_files: places
                .into_iter()
                .map(|file| (Spellings::of(&file.place), file))
                .collect(),
            record,
            read_words,
            home: dirs::home_dir(),
            workspace,
        }
    }

    pub(super) fn is_private(&self, path: &Spellings) -> bool {
        self.private
            .iter()
            .any(|folder| path.below(folder).is_some())
    }

    pub(super) fn is_administrators(&self, path: &Spellings) -> bool {
        let mut places = self.administrators.iter();
        places.any(|place| path.below(place).is_some())
    }

    pub(super) fn is_program(&self, path: &Spellings) -> bool {
        self.programs.iter().any(|program| program.is(path))
    }

    pub(super) fn is_wrapped(&self, client: ClientApp, name: &str) -> bool {
        let mut recorded = self.record.files.iter().flat_map(|file| &file.entries);
        recorded.any(|made| made.at.last().is_some_and(|entry| entry == name))
            || Servers::read(client, self.record, self.read_words)
                .wrapped_names()
                .any(|entry| entry == name)
    }
}
