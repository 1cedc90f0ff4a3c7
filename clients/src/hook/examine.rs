//! Whether a client will run the hook.

use std::path::{Path, PathBuf};

use serde_json::Value;
use zkmcp_directory::{
    At, OperatorError,
    entries::{ClientApp, HookHabits, HookTrust, MadeHook, OwnTools, WrapRecord},
};
use zkmcp_facts::Shown;

use super::{
    administrators::AdministratorsHook,
    entry::{self, HookEntry},
    fault::HookFault,
    switches,
    trust::{self, HookIdentity, Standing},
};
use crate::{document::ClientDocument, file::text_if_any};

/// A hook that a client has, or was given.
pub struct ExaminedHook {
    pub place: PathBuf,
    pub source: HookSource,
    pub faults: Vec<HookFault>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookSource {
    /// `wrap-config` installed it for this directory.
    Recorded,
    /// It was written by hand, or for another directory.
    ByHand,
    /// It is in the client's managed settings.
    Administrator,
}

/// A file that is not there holds no settings.
pub(crate) fn settings(client: ClientApp, place: &Path) -> Result<ClientDocument, OperatorError> {
    ClientDocument::parse(client.syntax(place), text_if_any(place)?).at(place)
}

/// Each hook of a client that works in `project`, and each that was installed for another project.
/// An administrator's takes the place of them all.
pub fn examine_hooks(client: ClientApp, record: &WrapRecord, project: &Path) -> Vec<ExaminedHook> {
    let Some(habits) = client.hook_habits() else {
        return Vec::new();
    };
    let examiner = Examiner {
        client,
        habits,
        project,
    };
    if let Some(hook) = examiner.administrators(record) {
        return vec![hook];
    }
    let mut hooks = Vec::new();
    for touched in record.files.iter().filter(|file| file.client == client) {
        if let Some(made) = &touched.hook {
            hooks.push(examiner.hook(touched.place(), Some(made)));
        }
    }
    let has_hook = |place: &PathBuf| {
        settings(client, place).is_ok_and(|file| !entry::all(habits, &file.value).is_empty())
    };
    if hooks.is_empty() {
        let by_hand = habits.places(project).into_iter().find(has_hook);
        hooks.extend(by_hand.map(|place| examiner.hook(&place, None)));
    }
    hooks
}

/// What to say of a client that has tools of its own, and no hook before them.
pub fn unguarded(client: ClientApp, record: &WrapRecord, project: &Path) -> Option<HookFault> {
    let installing = |name: &str| format!("zkmcp wrap-config --client {name} --hook");
    let (owner, remedy) = match client.habits().own_tools {
        OwnTools::None => return None,
        OwnTools::Hooked(_) => (client, installing(client.name())),
        OwnTools::Borrowing { from, how } => (
            ClientApp::ALL.into_iter().find(|app| app.name() == from)?,
            format!("{}, and in {client} {how}", installing(from)),
        ),
    };
    examine_hooks(owner, record, project)
        .is_empty()
        .then(|| HookFault {
            what: "its own tools, such as its shell and its file tools, are not guarded".into(),
            remedy,
        })
}

/// How a file has less of the hook than a person agreed to.
pub(crate) fn loss(habits: &HookHabits, file: &Value, made: &MadeHook) -> Option<String> {
    let present = entry::all(habits, file);
    if present.is_empty() {
        return Some("the hook is gone".into());
    }
    let mut events = made.events.iter();
    events.find_map(|(event, agreed)| loss_of_event(&present, event, agreed))
}

pub(crate) fn loss_of_event(present: &[HookEntry], event: &str, agreed: &Value) -> Option<String> {
    let of_event = present.iter().filter(|entry| entry.event == event);
    // One that is as good as the agreed one is enough.
    let keys: Option<Vec<_>> = of_event.map(|entry| entry.weakened_key(agreed)).collect();
    let event = format!("{:.100}", Shown(event));
    Some(match keys?.first() {
        None => format!("the hook for {event} is gone"),
        Some(key) => format!(
            "the hook for {event} is weakened: its `{:.100}` is new, changed or gone",
            Shown(key)
        ),
    })
}

struct Examiner<'a> {
    client: ClientApp,
    habits: &'a HookHabits,
    project: &'a Path,
}

impl Examiner<'_> {
    fn hook(&self, place: &Path, made: Option<&MadeHook>) -> ExaminedHook {
        let mut faults = match settings(self.client, place) {
            Ok(file) => self.faults_of_file(place, &file, made),
            Err(failure) => vec![HookFault {
                what: format!("the hook cannot be read: {}", failure.message()),
                remedy: "mend or restore that file".into(),
            }],
        };
        faults.extend(self.switches(place));
        ExaminedHook {
            place: place.into(),
            source: made.map_or(HookSource::ByHand, |_| HookSource::Recorded),
            faults,
        }
    }

    fn administrators(&self, record: &WrapRecord) -> Option<ExaminedHook> {
        let hook = AdministratorsHook::find(self.client, record)?;
        let mut faults = hook.faults(record, self.project);
        // A person need not trust an administrator's hook, but must still trust the folder.
        if matches!(self.habits.trust, HookTrust::Folder(_)) {
            faults.extend(self.distrust(&hook.place(), &[]));
        }
        Some(ExaminedHook {
            place: hook.place(),
            source: HookSource::Administrator,
            faults,
        })
    }

    fn installing(&self, place: &Path) -> String {
        let command = format!("zkmcp wrap-config --client {} --hook", self.client);
        if self.habits.usual_place().as_deref() == Some(place) {
            command
        } else {
            format!("{command} --file \"{}\"", place.display())
        }
    }

    fn faults_of_file(
        &self,
        place: &Path,
        file: &ClientDocument,
        made: Option<&MadeHook>,
    ) -> Vec<HookFault> {
        let Self { client, habits, .. } = self;
        let path = place.display();
        let installing = self.installing(place);
        if let Some(loss) = made.and_then(|made| loss(habits, &file.value, made)) {
            return vec![HookFault {
                what: format!("in {path}, {loss}"),
                remedy: format!(
                    "{installing}; if it was meant, --accept-edits agrees to an edit, and `zkmcp \
                     unwrap-config` forgets the hook"
                ),
            }];
        }
        let present = entry::all(habits, &file.value);
        let mut faults = Vec::new();
        if let Some(program) = present.iter().find_map(HookEntry::missing_program) {
            faults.push(HookFault {
                what: format!("the hook runs {program}, which is gone"),
                remedy: installing,
            });
        }
        if habits.can_hold_hook(place)
            && let Some(flaw) = switches::flaw(habits, &file.text, &file.value)
        {
            faults.push(HookFault {
                what: format!("{client} passes over {path}, and so over the hook: {flaw}"),
                remedy: "mend that file".into(),
            });
        }
        faults.extend(self.distrust(place, &present));
        faults
    }

    fn switches(&self, own: &Path) -> Vec<HookFault> {
        let mut places = self.habits.places(self.project);
        places.push(own.into());
        places.sort();
        places.dedup();
        let mut faults = Vec::new();
        for place in places {
            // The client takes no switch from a file that cannot be read.
            let Ok(file) = settings(self.client, &place) else {
                continue;
            };
            for name in switches::turned_off(self.habits, &file.value) {
                faults.push(HookFault {
                    what: format!("the hook is disabled by `{name}` in {}", place.display()),
                    remedy: "take that setting out".into(),
                });
            }
        }
        faults
    }

    fn users_settings(&self, name: &str) -> Value {
        let place = self.habits.users_file(name);
        let file = place.and_then(|place| settings(self.client, &place).ok());
        file.map(|file| file.value).unwrap_or_default()
    }

    fn distrust(&self, place: &Path, present: &[HookEntry]) -> Option<HookFault> {
        let client = self.client;
        match self.habits.trust {
            HookTrust::Nothing => None,
            HookTrust::EachHook(name) => {
                let config = self.users_settings(name);
                let (state, step) =
                    present
                        .iter()
                        .find_map(|entry| match standing(place, entry, &config) {
                            Standing::Trusted => None,
                            Standing::Untrusted => Some(("not trusted", "trust")),
                            Standing::Disabled => Some(("disabled", "enable")),
                        })?;
                Some(HookFault {
                    what: format!("the hook is {state} in {client}, which therefore skips it"),
                    remedy: format!(
                        "start {client}, type /hooks, and {step} each hook that runs zkmcp"
                    ),
                })
            }
            HookTrust::Folder(name) => {
                let folder = trust::distrusted_folder(&self.users_settings(name), self.project)?;
                Some(HookFault {
                    what: format!(
                        "{} is not trusted in {client}, which runs no hook there",
                        folder.display()
                    ),
                    remedy: format!("start {client} there, and type /permissions"),
                })
            }
        }
    }
}

/// Codex names a file by the real path of its folder if `CODEX_HOME` is set, and else as it finds it.
fn standing(place: &Path, entry: &HookEntry, config: &Value) -> Standing {
    let real = place.parent().and_then(|folder| folder.canonicalize().ok());
    let real = real.zip(place.file_name());
    match (HookIdentity::of(place, entry).standing(config), real) {
        (Standing::Untrusted, Some((folder, name))) => {
            HookIdentity::of(&folder.join(name), entry).standing(config)
        }
        (standing, _) => standing,
    }
}
