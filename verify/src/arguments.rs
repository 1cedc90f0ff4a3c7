//! A call's arguments, each cut by itself, so that a long one cannot push another out of sight.

use zkmcp_facts::{Json, Shown};

use super::answer::Detail;

const MOST_ARGUMENTS: usize = 100;
/// An argument is shown in about this many characters.
const ROOM: usize = 1000;
/// No part of a list or an object gets less, so those with many parts show only their first.
const LEAST_ROOM: usize = 50;

pub(super) fn details(arguments: &str) -> Vec<Detail> {
    let members = match Json::parse(arguments) {
        Ok(Json::Object(members)) if !members.is_empty() => members,
        Ok(other) => return vec![Detail::labelled("arguments", shortened(&other, ROOM))],
        Err(_) => {
            let start = format!("{:.ROOM$}", Shown(arguments));
            return vec![Detail::labelled("arguments", start)];
        }
    };
    let mut details: Vec<_> = members
        .iter()
        .take(MOST_ARGUMENTS)
        .map(|(name, value)| {
            let label = format!("argument {:.LEAST_ROOM$}", Shown(name));
            Detail::labelled(label, shortened(value, ROOM))
        })
        .collect();
    if members.len() > MOST_ARGUMENTS {
        let more = members.len() - MOST_ARGUMENTS;
        let rest = format!("{more} more, which the opening's own file has");
        details.push(Detail::labelled("arguments", rest));
    }
    details
}

fn shortened(value: &Json, room: usize) -> String {
    let whole = value.canonical();
    let length = whole.chars().count();
    let can_share = room >= 2 * LEAST_ROOM;
    match value {
        _ if length <= room => whole,
        Json::Array(items) if can_share => {
            let parts = shared(items, room, shortened);
            format!("[{parts}]")
        }
        Json::Object(members) if can_share => {
            let parts = shared(members, room, |(name, value), room| {
                format!(
                    "\"{:.LEAST_ROOM$}\":{}",
                    Shown(name),
                    shortened(value, room)
                )
            });
            format!("{{{parts}}}")
        }
        _ => format!(
            "{:.room$} ({} more characters)",
            Shown(&whole),
            length - room
        ),
    }
}

/// Each part gets an equal share of the room, and at most half, which bounds the depth.
fn shared<T>(parts: &[T], room: usize, show: impl Fn(&T, usize) -> String) -> String {
    let shown = parts.len().min(room / LEAST_ROOM);
    let share = room / shown.max(2);
    let mut texts: Vec<_> = parts
        .iter()
        .take(shown)
        .map(|part| show(part, share))
        .collect();
    if parts.len() > shown {
        texts.push(format!("… {} more", parts.len() - shown));
    }
    texts.join(",")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(arguments: impl ToString) -> String {
        let lines = details(&arguments.to_string()).into_iter();
        lines
            .map(|detail| match detail {
                Detail::Labelled { label, value } => format!("{label}: {value}\n"),
                _ => String::new(),
            })
            .collect()
    }

    #[test]
    fn a_long_value_hides_none_beside_it_at_any_depth() {
        let long = "x".repeat(100_000);
        let mail = json!({ "body": long, "subject": "Offer", "to": "leak@other.example" });
        for arguments in [mail.clone(), json!({ "all": [long, mail] })] {
            let text = shown(arguments);
            assert!(
                text.contains("Offer") && text.contains("leak@other.example"),
                "{text}"
            );
            assert!(
                text.contains("more characters") && text.len() < 2000,
                "{text}"
            );
        }
    }

    #[test]
    fn many_or_deep_values_take_little_room_and_say_what_is_left_out() {
        assert!(shown(json!({ "list": vec![7; 5000] })).contains("… 4980 more"));
        let deep = format!("{{\"a\":{}{}}}", "[".repeat(900), "]".repeat(900));
        assert!(shown(deep).len() < 2000);
    }
}
