//! `zkmcp ledger`.

use std::io::BufWriter;

use clap::Subcommand;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use zkmcp_directory::{
    At, Directory, OperatorError,
    config::{Config, duration},
    layout,
    words::counted,
};
use zkmcp_facts::Shown;
use zkmcp_gate::Desk;
use zkmcp_ledger::{BegunAgain, Filter, Listed, Location, Note, Pruned, Reader, Rewrite, Space};
use zkmcp_receipt::{Answer, Sample, SecretKey};

use crate::{
    commands::{
        exit::{Exit, answer},
        flags::{Format, SampleFlags, Which},
        follow::{self, FollowFlags},
        runtime::block_on,
        values::time,
        witness,
    },
    terminal::output::{self, Rows, say, say_json},
};

#[derive(Subcommand)]
pub(crate) enum LedgerCommand {
    /// List all that was done other than deciding calls: pins, scans, secrets, servers' requests
    Notices {
        /// Only this agent's
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// Only this server's
        #[arg(long, value_name = "NAME")]
        server: Option<String>,
        /// From this time on, or an age such as 7d
        #[arg(long, value_name = "TIME", value_parser = time)]
        since: Option<Timestamp>,
        /// Only the latest so many
        #[arg(long, value_name = "N")]
        last: Option<u32>,
        #[command(flatten)]
        format: Format,
    },
    /// List decisions, oldest first
    List {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        format: Format,
    },
    /// Write one line of JSON for each decision, as they are made, for a SIEM
    Follow(FollowFlags),
    /// Write the whole log, with a final checkpoint, as JSON Lines
    Export,
    /// Write a signed checkpoint, for an auditor or a witness to keep
    Checkpoint(Format),
    /// Have each witness cosign the log now, and say what a witness's keeper must be given
    Witness(Format),
    /// Write one decision's opening, or those of a sample; they hold the calls' arguments
    Disclose {
        /// The decision's nullifier, or its first digits
        #[arg(required_unless_present = "sample", conflicts_with = "sample")]
        nullifier: Option<String>,
        #[command(flatten)]
        sample: SampleFlags,
    },
    /// Write an allowed call's receipt
    Receipt {
        /// The decision's nullifier, or its first digits
        nullifier: String,
    },
    /// Move the ledger from its SQLite file to the PostgreSQL database of `ledger.url`; checkpoints stay valid
    Move,
    /// Go on after the ledger, or its end, was lost: what was spent there is forgotten, and the log says so
    BeginAgain,
    /// Erase old openings and give their space back; the log still verifies
    Prune {
        /// Such as 90d or 12h
        #[arg(long, value_name = "DURATION", value_parser = duration)]
        older_than: SignedDuration,
        /// Rewrite a large ledger of version 0.1.0, so that it can shrink; calls are refused meanwhile
        #[arg(long)]
        rewrite: bool,
        #[command(flatten)]
        format: Format,
    },
}

pub(crate) fn run(directory: &Directory, command: LedgerCommand) -> Exit {
    let config = Config::load(directory)?;
    let location = config.ledger()?;
    if let LedgerCommand::List { format, .. } | LedgerCommand::Notices { format, .. } = command
        && !location.exists()
    {
        directory.existing(layout::CARD)?;
        if format.json {
            say("[]")
        } else {
            output::note("No gateway has run here yet.")
        }
        return Ok(0);
    }
    let reader = || Reader::open(&location);
    let key = || directory.secret_key(layout::GATEWAY_KEY);
    match command {
        LedgerCommand::List { which, format } => list(&reader()?, which, format)?,
        LedgerCommand::Notices {
            agent,
            server,
            since,
            last,
            format,
        } => {
            notices(
                &reader()?,
                &Filter {
                    agent,
                    server,
                    since,
                    last,
                    ..Filter::default()
                },
                format,
            )?;
        }
        LedgerCommand::Follow(flags) => return follow::run(&config, &location, &flags),
        LedgerCommand::Export => {
            reader()?.export(&key()?, &mut BufWriter::new(std::io::stdout().lock()))?
        }
        LedgerCommand::Checkpoint(format) => checkpoint(&key()?, &reader()?, format)?,
        LedgerCommand::Witness(format) => return witness::run(&config, format),
        LedgerCommand::Disclose {
            nullifier: Some(nullifier),
            ..
        } => {
            let reader = reader()?;
            say_json(&reader.opening(reader.find(&nullifier)?)?.ok_or_else(|| {
                OperatorError::No("that decision's opening has been pruned".into())
            })?)?;
        }
        LedgerCommand::Disclose { sample, .. } => return disclose_sample(&reader()?, &sample),
        LedgerCommand::Receipt { nullifier } => {
            let reader = reader()?;
            say_json(&reader.receipt(reader.find(&nullifier)?)?.ok_or_else(|| {
                OperatorError::No("that call was not proved, so it has no receipt".into())
            })?)?;
        }
        LedgerCommand::Move => {
            say(format_args!(
                "Moved {} entries to {location}.",
                location.move_to_server()?
            ));
            say(format_args!(
                "{} takes no more writes, and can be erased. Start the gateways again.",
                location.file.display()
            ));
        }
        LedgerCommand::BeginAgain => begin_again(&config, &location)?,
        LedgerCommand::Prune {
            older_than,
            rewrite,
            format,
        } => {
            let time = Timestamp::now()
                .saturating_sub(older_than)
                .map_err(OperatorError::wrong)?;
            prune(
                &location,
                time,
                if rewrite {
                    Rewrite::Always
                } else {
                    Rewrite::IfQuick
                },
                format,
            )?;
        }
    }
    Ok(0)
}

fn checkpoint(key: &SecretKey, reader: &Reader, format: Format) -> Result<(), OperatorError> {
    let checkpoint = reader.checkpoint(key)?;
    let text = checkpoint
        .sign(key)
        .map_err(zkmcp_ledger::LedgerError::from)?;
    if !format.json {
        say(text.trim_end());
        return Ok(());
    }
    Ok(say_json(&json!({
        "origin": checkpoint.origin,
        "size": checkpoint.size,
        "root": checkpoint.root,
        "verifierKey": checkpoint.verifier_key(&key.public()),
        "checkpoint": text,
    }))?)
}

fn begin_again(config: &Config, location: &Location) -> Result<(), OperatorError> {
    let key = config.directory.secret_key(layout::GATEWAY_KEY)?;
    let files = config.directory.card_files()?;
    let BegunAgain { loss, set_aside } = location.begin_again(&key)?;
    say(format_args!("{location}: {loss}."));
    if let Some(path) = set_aside {
        say(format_args!(
            "What was left of it is now {}.",
            path.display()
        ));
    }
    // A log opens with a card, so in a new ledger the notice is not in the log until one is in force.
    block_on(async {
        Desk::open(location.clone(), files, key, zkmcp_gate::Clock::system())
            .await
            .map_err(OperatorError::wrong)
    })?;
    say(
        "The ledger goes on from here, with a notice that says so. Budgets, warrants, taint and pins are as it \
         has them now. Start the gateways again.",
    );
    Ok(())
}

fn prune(
    location: &Location,
    time: Timestamp,
    rewrite: Rewrite,
    format: Format,
) -> Result<(), OperatorError> {
    let Pruned { openings, space } = location.prune(time, rewrite)?;
    if format.json {
        say_json(&json!({ "pruned": openings }))?;
    } else {
        say(format_args!("Erased {}.", counted(openings, "opening")));
    }
    match space {
        Space::GivenBack => {}
        Space::KeptAsTooLargeToRewrite => output::note(
            "The freed space stays in the file, for new entries. To give it back, stop the gateways and add --rewrite.",
        ),
        Space::KeptForLackOfRoom => output::note(
            "The freed space stays in the file, for new entries, and may still hold what was erased. \
             Prune again when the disk has room for a copy of the ledger.",
        ),
    }
    Ok(())
}

fn notices(reader: &Reader, filter: &Filter, format: Format) -> Result<(), OperatorError> {
    let mut rows = Rows::new(format.json);
    reader.notices(
        filter,
        |index,
         Note {
             time,
             kind,
             server,
             agent,
             detail,
         }| {
            if format.json {
                rows.say(json!({
                    "index": index,
                    "time": time,
                    "kind": kind,
                    "server": server,
                    "agent": agent,
                    "detail": detail,
                }));
            } else {
                let whose = format!("{} {server}", Shown(&agent));
                rows.say(format_args!(
                    "{time}  {:20}  {}  {}",
                    kind.to_string(),
                    whose.trim(),
                    Shown(&detail)
                ));
            }
        },
    )?;
    rows.finish();
    Ok(())
}

fn list(reader: &Reader, which: Which, format: Format) -> Result<(), OperatorError> {
    let mut rows = Rows::new(format.json);
    reader.list(&which.into(), |row| {
        rows.say(if format.json {
            json!(row).to_string()
        } else {
            in_words(&row)
        });
        Ok::<_, OperatorError>(())
    })?;
    rows.finish();
    Ok(())
}

pub(crate) fn in_words(row: &Listed) -> String {
    let call = match (&row.agent, &row.server, &row.name) {
        (Some(agent), Some(server), Some(name)) => {
            format!("{} {}/{:.120}", Shown(agent), Shown(server), Shown(name))
        }
        _ => "(pruned)".into(),
    };
    let answer = row.answer.and_then(|answer| match answer {
        Answer::Result => None,
        Answer::Error => Some("  the server answered with an error"),
        Answer::Lost => Some("  no answer came"),
        Answer::Withheld => Some("  its answer was withheld"),
        Answer::Cancelled => Some("  cancelled"),
    });
    let code = row.code.map(|code| format!("  {code}")).unwrap_or_default();
    let prompt = match (row.prompted, row.answer) {
        (false, _) => "",
        (true, None | Some(Answer::Cancelled)) => {
            "  the client was told to ask; it is not known to have run"
        }
        (true, Some(_)) => "  the client was told to ask, and it ran",
    };
    format!(
        "{}  {}  {:10}  {call}{code}{prompt}{}",
        row.time,
        row.nullifier,
        row.outcome.as_str(),
        answer.unwrap_or_default()
    )
}

fn disclose_sample(reader: &Reader, sample: &SampleFlags) -> Exit {
    let SampleFlags {
        sample: Some(count),
        seed: Some(seed),
        checkpoint: Some(path),
        of,
    } = sample
    else {
        return Err(OperatorError::wrong(
            "give a nullifier, or --sample, --seed and --checkpoint",
        ));
    };
    let mut whole = true;
    let checkpoint = zkmcp_verify::read_checkpoint(path).map_err(OperatorError::wrong)?;
    let sample = Sample::new(*count as usize, seed, checkpoint.claimed(), *of);
    for nullifier in reader.sample(sample).at(path)? {
        match reader.opening(nullifier)? {
            Some(opening) => say(serde_json::to_string(&opening).map_err(OperatorError::wrong)?),
            None => {
                output::note(format_args!(
                    "zkmcp: the sample is not whole: the opening of {nullifier} has been pruned"
                ));
                whole = false;
            }
        }
    }
    answer(whole)
}
