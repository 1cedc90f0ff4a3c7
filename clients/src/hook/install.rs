//! Where `wrap-config --hook` puts the hook, and what it tells a person of it.

use zkmcp_directory::{
    OperatorError,
    config::{Config, mode_name},
    entries::{ClientApp, HookHabits, OwnTools, WrapRecord},
    layout,
};
use zkmcp_facts::HOST;
use zkmcp_gate::Mode;

use super::{
    examine::{examine_hooks, unguarded},
    fault::HookFault,
};
use crate::{
    file::{ClientFile, text_if_any},
    frontend::Frontend,
    request::WrapRequest,
    servers,
};

/// Whether the directory has `[host]`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HostTable {
    Present,
    ToBeAdded,
}

pub(crate) fn habits(client: ClientApp) -> Result<&'static HookHabits, OperatorError> {
    match client.habits().own_tools {
        OwnTools::Hooked(habits) => Ok(habits),
        OwnTools::None => Err(OperatorError::Wrong(format!(
            "{client} has no hooks; without --hook, this wraps its servers"
        ))),
        OwnTools::Borrowing { from, how } => Err(OperatorError::Wrong(format!(
            "{client} runs the hooks of {from}: run `zkmcp wrap-config --client {from} --hook`, and \
             in {client} {how}. Without --hook, this wraps its servers"
        ))),
    }
}

/// The file that was named, if the client reads hooks from it, and else the user's own. It need not exist.
pub(crate) fn file(
    request: &WrapRequest,
    frontend: &Frontend,
) -> Result<ClientFile, OperatorError> {
    let habits = habits(request.client)?;
    let named = request.file.clone();
    let place = named
        .filter(|named| habits.can_hold_hook(named))
        .or_else(|| habits.usual_place())
        .ok_or_else(|| {
            OperatorError::wrong("there is no home folder; --file names the settings")
        })?;
    let text = text_if_any(&place)?;
    ClientFile::parse(request.client, &place, text, frontend.read_words)
}

/// Says how well the client's own tools will be guarded, before a person agrees.
pub(crate) fn announce(config: &Config, host: HostTable, frontend: &Frontend) {
    if host == HostTable::Present {
        let mode = mode_name(config.strictness(HOST).mode);
        return frontend.say(format_args!(
            "The client's own tools have the directory's policy for `{HOST}`, in {mode} mode."
        ));
    }
    let own = config.servers.get(HOST).and_then(|own| own.mode);
    frontend.say(format_args!(
        "The client's own tools are added as `{HOST}`, in {} mode, with a starter policy: work in the \
         workspace, usual build and test commands, no credentials, and a person for the rest.",
        mode_name(own.unwrap_or(servers::first_mode(config)))
    ));
}

/// Says so if the client's own tools are not guarded, and are not about to be.
pub(crate) fn remark(request: &WrapRequest, record: &WrapRecord, frontend: &Frontend) {
    let client = request.client;
    let here = std::env::current_dir().unwrap_or_default();
    if !request.hook
        && let Some(HookFault { what, remedy }) = unguarded(client, record, &here)
    {
        frontend.say(format_args!("\n{client}: {what}. To guard them: {remedy}."));
    }
}

/// What is left for a person to do about the client's own tools, whether or not they asked for the hook.
pub(crate) fn advise(
    config: &Config,
    request: &WrapRequest,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let client = request.client;
    let record = WrapRecord::read(&config.directory)?;
    let here = std::env::current_dir()?;
    if !request.hook {
        remark(request, &record, frontend);
        return Ok(());
    }
    frontend.say(habits(client)?.advice);
    if config.joined.is_none() && config.strictness(HOST).mode != Mode::Strict {
        frontend.say(format_args!(
            "A call that the policy does not allow is recorded, and still goes through. Work as usual, \
             and have `zkmcp policy learn --missing` draft rules from that work. Edit them into {}, until \
             `zkmcp policy replay` lists only what you mean to refuse. Then run `zkmcp policy compile`, and set {}.",
            config.directory.file(layout::POLICY).display(),
            config.way_to_strict(HOST)
        ));
    }
    for hook in examine_hooks(client, &record, &here) {
        for HookFault { what, remedy } in hook.faults {
            frontend.say(format_args!("\nSTILL TO DO: {what}.\n  Remedy: {remedy}."));
        }
    }
    Ok(())
}
