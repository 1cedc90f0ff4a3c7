//! Times, in the zone of the console's machine. Each names that zone, since the reader may be in another.

use jiff::{Timestamp, tz::TimeZone};
use maud::{Markup, html};
use zkmcp_directory::words::counted;

pub(super) fn time(instant: Timestamp) -> Markup {
    let local = instant.to_zoned_datetime(TimeZone::system());
    html! { time datetime=(instant) { (local.strftime("%b %-d, %T %Z")) } }
}

pub(super) fn with_year(instant: Timestamp) -> Markup {
    let local = instant.to_zoned_datetime(TimeZone::system());
    html! { time datetime=(instant) { (local.strftime("%b %-d, %Y, %T %Z")) } }
}

pub(super) fn zone() -> String {
    let local = Timestamp::now().to_zoned_datetime(TimeZone::system());
    local.strftime("%Z").to_string()
}

/// How long it is until then, such as `9 minutes`. It is never more than is left.
pub(super) fn left(until: Timestamp) -> String {
    match Timestamp::now().duration_until(until).as_mins() {
        ..1 => "less than a minute".into(),
        minutes @ 1..120 => counted(minutes, "minute"),
        minutes => counted(minutes / 60, "hour"),
    }
}
