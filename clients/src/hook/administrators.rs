//! The hook in a client's managed settings, and what can still keep it from running.

use std::path::{Path, PathBuf};

use serde_json::Value;
use zkmcp_directory::entries::{AdminHabits, ClientApp, HookHabits, WrapRecord};

use super::{
    entry::{self, HookEntry},
    fault::HookFault,
    switches,
};
use crate::{document::ClientDocument, file::text_if_any};

pub(crate) struct AdministratorsHook {
    client: ClientApp,
    habits: &'static HookHabits,
    admin: &'static AdminHabits,
    settings: Value,
    entries: Vec<HookEntry>,
}

/// The client takes nothing from a file that cannot be read.
fn settings_in(client: ClientApp, place: &Path) -> Option<Value> {
    let text = text_if_any(place).ok()?;
    Some(
        ClientDocument::parse(client.syntax(place), text)
            .ok()?
            .value,
    )
}

impl AdministratorsHook {
    /// One that `wrap-config` put there is that directory's own, and is checked against its record.
    pub(crate) fn find(client: ClientApp, record: &WrapRecord) -> Option<Self> {
        let habits = client.hook_habits()?;
        let admin = client.admin_habits()?;
        let place = admin.hooks_place();
        if record.files.iter().any(|file| file.place() == place) {
            return None;
        }
        let settings = settings_in(client, &place)?;
        let entries = entry::all(habits, &settings);
        (!entries.is_empty()).then_some(Self {
            client,
            habits,
            admin,
            settings,
            entries,
        })
    }

    pub(crate) fn place(&self) -> PathBuf {
        self.admin.hooks_place()
    }

    pub(super) fn faults(&self, record: &WrapRecord, project: &Path) -> Vec<HookFault> {
        let flaws = self.flaws().into_iter().map(|flaw| HookFault {
            what: format!("in {}, {flaw}", self.place().display()),
            remedy: format!(
                "an administrator must mend that file; `zkmcp managed-config --client {}` prints its entries",
                self.client
            ),
        });
        flaws
            .chain(self.users_switches(project))
            .chain(self.twin(record))
            .collect()
    }

    /// What is wrong in the administrator's own file.
    fn flaws(&self) -> Vec<String> {
        let mut flaws = Vec::new();
        for event in self.habits.events {
            let mut of_event = self.entries.iter().filter(|entry| entry.event == *event);
            if !of_event.any(HookEntry::is_for_every_tool) {
                flaws.push(format!("there is no hook for {event} of every tool"));
            }
        }
        if let Some(program) = self.entries.iter().find_map(HookEntry::missing_program) {
            flaws.push(format!("the hook runs {program}, which is gone"));
        }
        let mut off = switches::turned_off(self.habits, &self.settings);
        off.retain(|name| Some(name.as_str()) != self.admin.only_these_hooks);
        flaws.extend(off.iter().map(|name| format!("`{name}` disables the hook")));
        flaws
    }

    fn users_switches(&self, project: &Path) -> Vec<HookFault> {
        let lock = &self.admin.keeps_hooks_on;
        let stated = lock.at.iter().try_fold(&self.settings, Value::get);
        let is_locked = stated.is_some_and(|value| *value == lock.value);
        let mut faults = Vec::new();
        for place in self.habits.places(project) {
            let settings = settings_in(self.client, &place).filter(|_| place != self.place());
            for name in switches::turned_off(self.habits, &settings.unwrap_or_default()) {
                if !is_locked || self.admin.still_obeyed.contains(&name.as_str()) {
                    faults.push(HookFault {
                        what: format!("the hook is disabled by `{name}` in {}", place.display()),
                        remedy: "take that setting out".into(),
                    });
                }
            }
        }
        faults
    }

    /// A user's own hook beside this one would spend each budget and each approval twice.
    fn twin(&self, record: &WrapRecord) -> Option<HookFault> {
        let only_this = self.admin.only_these_hooks;
        if only_this.and_then(|key| self.settings.get(key)) == Some(&Value::Bool(true)) {
            return None;
        }
        let client = self.client;
        let mut files = record.files.iter();
        let twin = files.find(|file| file.client == client && file.hook.is_some())?;
        Some(HookFault {
            what: format!(
                "each call is decided twice, since {} has the hook too",
                twin.place().display()
            ),
            remedy: format!("zkmcp unwrap-config --client {client}"),
        })
    }
}
