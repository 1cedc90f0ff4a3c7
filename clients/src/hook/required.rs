//! The hooks that the managed settings require.

use std::path::Path;

use zkmcp_directory::{
    At, OperatorError,
    config::Config,
    entries::{ClientApp, WrapRecord},
};

use super::{
    examine::{HookSource, examine_hooks},
    fault::HookFault,
};

/// Why a client that works in `project` would not run the hook, if it would not.
pub fn missing_hook(client: ClientApp, record: &WrapRecord, project: &Path) -> Option<HookFault> {
    let habits = client.hook_habits()?;
    let is_read = |place: &Path| {
        let mut folders = project.ancestors();
        folders.any(|folder| habits.places(folder).iter().any(|known| known == place))
    };
    let mut hooks = examine_hooks(client, record, project);
    // Nothing says what a hook that was written by hand should be, so nothing shows that it is whole.
    hooks.retain(|hook| hook.source != HookSource::ByHand && is_read(&hook.place));
    if hooks.iter().any(|hook| hook.faults.is_empty()) {
        return None;
    }
    let fault = hooks.into_iter().flat_map(|hook| hook.faults).next();
    fault.or_else(|| {
        Some(HookFault {
            what: "it is not installed".into(),
            remedy: format!("zkmcp wrap-config --client {client} --hook"),
        })
    })
}

/// No server starts while a client lacks a hook that it must have.
pub fn check_required_hooks(config: &Config) -> Result<(), OperatorError> {
    let Some(managed) = &config.managed else {
        return Ok(());
    };
    let here = std::env::current_dir().unwrap_or_default();
    for client in &managed.hook.required {
        let record = WrapRecord::read(&config.directory)?;
        if let Some(HookFault { what, remedy }) = missing_hook(*client, &record, &here) {
            return Err(format!(
                "it requires the hook in {client}, and {what}. Remedy: {remedy}"
            ))
            .at(managed.path());
        }
    }
    Ok(())
}
