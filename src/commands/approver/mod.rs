//! `zkmcp approver`.

mod passkeys;
mod people;
mod sign;

use std::path::PathBuf;

use clap::Subcommand;
use passkeys::{AcceptFlags, InviteFlags};
use people::{AddFlags, ChangeFlags};
use sign::SignFlags;
use zkmcp_directory::{At, Directory, approvers::check_name};
use zkmcp_receipt::Fingerprint;

use crate::{
    commands::{exit::Exit, flags::Format, values::agent_name},
    terminal::{
        output::{note, say},
        passphrase::Passphrase,
    },
};

#[derive(Subcommand)]
pub(crate) enum ApproverCommand {
    /// Make a person's key under a passphrase, and put it in a new card
    Add(AddFlags),
    /// Print a link and a QR code with which a person enrols one passkey
    Invite(InviteFlags),
    /// List the passkeys that are enrolled, and wait to be accepted
    Pending(Format),
    /// Put an enrolled passkey in a new card
    Accept(AcceptFlags),
    /// Void a person's invitations, and their passkeys that wait to be accepted
    Withdraw {
        /// The person
        #[arg(value_parser = check_name)]
        name: String,
    },
    /// List the approvers of the card
    List(Format),
    /// Change a person's groups and agents, in a new card
    Change(ChangeFlags),
    /// Declare, in a new card, that an agent acts for nobody, so that approvals of its calls count for their groups
    Unattended {
        /// The agent
        #[arg(value_parser = agent_name)]
        agent: String,
        /// Take that back
        #[arg(long)]
        undo: bool,
    },
    /// Take a person out, in a new card; their unused warrants are then void
    Remove {
        /// The person
        #[arg(value_parser = check_name)]
        name: String,
        /// Take out only this key or passkey of theirs, as `approver list` names it
        #[arg(long, value_name = "FINGERPRINT")]
        credential: Option<Fingerprint>,
    },
    /// Make a key on an approver's own machine, and print its public half
    Keygen {
        /// Where to write it
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        #[command(flatten)]
        passphrase: Passphrase,
    },
    /// Print a warrant for one exact call, for `queue import`, or to be sent in _meta["io.zkmcp/approval-token"]
    Sign(SignFlags),
}

pub(crate) fn run(directory: &Directory, command: ApproverCommand) -> Exit {
    match command {
        ApproverCommand::Add(flags) => people::add(directory, flags)?,
        ApproverCommand::Invite(flags) => passkeys::invite(directory, &flags)?,
        ApproverCommand::Pending(format) => passkeys::pending(directory, format.json)?,
        ApproverCommand::Accept(flags) => passkeys::accept(directory, flags)?,
        ApproverCommand::Withdraw { name } => passkeys::withdraw(directory, &name)?,
        ApproverCommand::List(format) => people::list(directory, format.json)?,
        ApproverCommand::Change(flags) => people::change(directory, flags)?,
        ApproverCommand::Unattended { agent, undo } => people::unattended(directory, &agent, undo)?,
        ApproverCommand::Remove { name, credential } => match credential {
            Some(credential) => people::remove_credential(directory, &name, &credential)?,
            None => people::remove(directory, &name)?,
        },
        ApproverCommand::Sign(arguments) => sign::run(directory, arguments)?,
        ApproverCommand::Keygen { key, .. } if key.exists() => {
            return Err("it exists, and a key is never overwritten").at(&key);
        }
        ApproverCommand::Keygen { key, passphrase } => {
            say(passphrase.create_key(&key)?);
            note(
                "zkmcp: that is the public key; the owner gives it to `zkmcp approver add NAME --public-key KEY`",
            );
        }
    }
    Ok(0)
}
