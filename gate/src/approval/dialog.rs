//! A call as a client's dialog shows it: all of it, or else it is not put to a person that way.

use zkmcp_facts::Call;

use super::sentence::{every_argument, plain, verb};

/// What Claude Code shows of a message in a terminal of 80 columns. It wraps no line, and cuts off the rest.
const LINES: usize = 4;
const COLUMNS: usize = 72;

/// No longer call can fit, however much of it is white space between its arguments.
const MAX_BYTES: usize = 8 << 10;

/// `None` if some of the call would be out of sight.
pub(crate) fn dialog(agent: &str, call: &Call) -> Option<String> {
    if call.name.len() + call.arguments.get().len() > MAX_BYTES {
        return None;
    }
    let operation = verb(call.method);
    let agent = plain(agent);
    let name = plain(&call.name);
    let server = plain(&call.server);
    let mut lines = Lines::default();
    lines.add(&format!(
        "zkMCP: {agent} asks to {operation} {name} on {server}"
    ));
    for (name, value) in every_argument(call) {
        lines.add(&format!("{name} = {value}"));
    }
    (lines.0.len() <= LINES).then(|| lines.0.join("\n"))
}

#[derive(Default)]
struct Lines(Vec<String>);

impl Lines {
    /// An item goes after the one before it if it fits there, and otherwise starts a line.
    fn add(&mut self, item: &str) {
        if let Some(last) = self.0.last_mut()
            && width(last) + width(item) + 2 <= COLUMNS
        {
            last.push_str("; ");
            return last.push_str(item);
        }
        let mut line = String::new();
        for character in item.chars() {
            if width(&line) + 2 > COLUMNS {
                self.0.push(std::mem::take(&mut line));
            }
            line.push(character);
        }
        self.0.push(line);
    }
}

/// At most: a character beyond ASCII may take two columns.
fn width(text: &str) -> usize {
    text.chars()
        .map(|character| if character.is_ascii() { 1 } else { 2 })
        .sum()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json, value::to_raw_value};
    use zkmcp_facts::Method;

    use super::*;

    fn shown(arguments: Value) -> Option<String> {
        let arguments = to_raw_value(&arguments).unwrap();
        dialog(
            "ann",
            &Call {
                server: "files".into(),
                method: Method::CallTool,
                name: "write".into(),
                arguments,
            },
        )
    }

    #[test]
    fn a_dialog_holds_the_whole_call_in_lines_that_are_not_cut_or_there_is_none() {
        for (letter, longest) in [("a", 200), ("語", 100)] {
            for length in 0..300 {
                let content = letter.repeat(length);
                let Some(text) = shown(json!({ "content": content })) else {
                    assert!(length > longest, "{length} of {letter} should fit");
                    continue;
                };
                assert!(
                    text.replace('\n', "")
                        .contains(&format!("content = \"{content}\""))
                );
                assert!(
                    text.lines().count() <= LINES
                        && text.lines().all(|line| width(line) <= COLUMNS)
                );
            }
        }
    }

    #[test]
    fn a_script_of_fourteen_lines_is_not_put_in_a_dialog() {
        assert_eq!(
            shown(json!({ "content": "echo one more step\n".repeat(14) })),
            None
        );
    }
}
