//! The log, on standard error: a line of text for each event, or a line of JSON.

mod flood;

use std::{
    fmt,
    io::{self, IsTerminal},
    sync::OnceLock,
};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::{
    filter::Targets,
    fmt::{
        FmtContext, FormatEvent, FormatFields,
        format::{Writer, debug_fn},
    },
    layer::SubscriberExt,
    registry::LookupSpan,
    util::SubscriberInitExt,
};
use zkmcp_directory::OperatorError;

pub(crate) use flood::{end_period, keep_periods};

static IS_JSON: OnceLock<bool> = OnceLock::new();

pub(crate) fn is_json() -> bool {
    IS_JSON.get() == Some(&true)
}

/// A `service` logs JSON unless a person is watching. Other crates' events are left out, since they may
/// quote a message or a token.
pub(crate) fn start(service: bool) -> Result<(), OperatorError> {
    let level = std::env::var("ZKMCP_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(Level::INFO);
    let json = match std::env::var("ZKMCP_LOG_FORMAT")
        .unwrap_or_default()
        .to_ascii_lowercase()
        .as_str()
    {
        "" => service && !io::stderr().is_terminal(),
        "json" => true,
        "text" => false,
        _ => return Err(OperatorError::wrong("ZKMCP_LOG_FORMAT can be text or json")),
    };
    let log = tracing_subscriber::registry()
        .with(Targets::new().with_target("zkmcp", level))
        .with(flood::Limit);
    let lines = tracing_subscriber::fmt::layer()
        .log_internal_errors(false)
        .with_writer(io::stderr);
    if *IS_JSON.get_or_init(|| json) {
        zkmcp_directory::upstream::log_stderr_of_servers();
        log.with(lines.json().flatten_event(true).with_target(false))
            .init();
    } else {
        // The message says all that the other fields do.
        let message = debug_fn(|writer, field, value| {
            if field.name() == "message" {
                write!(writer, "{value:?}")
            } else {
                Ok(())
            }
        });
        log.with(lines.fmt_fields(message).event_format(OneLine))
            .init();
    }
    Ok(())
}

/// The server's own standard error is mixed with ours, so each of our lines says whose it is.
struct OneLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for OneLine
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        writer.write_str(if *event.metadata().level() <= Level::WARN {
            "zkmcp: warning: "
        } else {
            "zkmcp: "
        })?;
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}
