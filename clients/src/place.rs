//! Where clients look for servers and hooks.

use std::path::{Path, PathBuf};

use zkmcp_directory::entries::{ClientApp, WrapRecord};

use crate::hook::{examine, switches};

/// A file that a client reads. It need not exist, and a link may lead on from it.
#[derive(Clone, PartialEq, Eq)]
pub struct ClientPlace {
    pub client: ClientApp,
    pub place: PathBuf,
}

/// Every file that can hold servers, hooks or a switch for hooks: the user's, those of a project, and
/// those that were wrapped anywhere.
pub fn client_places(record: &WrapRecord, project: &Path) -> Vec<ClientPlace> {
    let mut all = Vec::new();
    for client in ClientApp::ALL {
        let mut places = client.places_in(project);
        if let Some(habits) = client.hook_habits() {
            places.extend(habits.places(project));
        }
        let recorded = record.files.iter().filter(|file| file.client == client);
        places.extend(recorded.map(|file| file.place().into()));
        places.sort();
        places.dedup();
        all.extend(
            places
                .into_iter()
                .map(|place| ClientPlace { client, place }),
        );
    }
    all
}

impl ClientPlace {
    /// Whether a text that nobody has judged could turn hooks off from here.
    pub fn can_turn_hooks_off(&self) -> bool {
        self.client.hook_habits().is_some_and(|habits| {
            let places = habits.places(Path::new(""));
            let mut names = places.iter().map(|place| place.file_name());
            names.any(|name| name == self.place.file_name())
        })
    }

    /// How the file, as it is now, turns hooks off or has less of the hook than it was given.
    pub fn hook_loss(&self, record: &WrapRecord) -> Option<String> {
        let habits = self.client.hook_habits()?;
        let real = self.place.canonicalize().ok();
        let touched = record
            .files
            .iter()
            .find(|touched| touched.place() == self.place || Some(&touched.path) == real.as_ref());
        let made = touched.and_then(|touched| touched.hook.as_ref());
        let file = match examine::settings(self.client, &self.place) {
            Ok(file) => file,
            Err(_) => return made.map(|_| "the hook can no longer be read".into()),
        };
        if let Some(name) = switches::turned_off(habits, &file.value).first() {
            return Some(format!("`{name}` turns hooks off"));
        }
        examine::loss(habits, &file.value, made?)
            .or_else(|| switches::flaw(habits, &file.text, &file.value))
    }
}
