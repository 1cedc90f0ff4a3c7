//! The file that an entry's `envFile` names, read as VS Code reads it. The dotenv crates would put
//! variables in place of each `$`, and the server would get other values from us than from its client.

use std::{collections::BTreeMap, path::Path};

use crate::{
    error::{At, OperatorError},
    files,
};

const MAX_BYTES: u64 = 1 << 20;
const QUOTES: [char; 3] = ['"', '\'', '`'];

pub(super) fn read(path: &Path) -> Result<BTreeMap<String, String>, OperatorError> {
    // A pipe or a terminal would be read for ever.
    if !path.metadata().at(path)?.is_file() {
        return Err("it is not a plain file").at(path);
    }
    let bytes = files::read_bytes(path, MAX_BYTES)?;
    if bytes.contains(&0) {
        return Err("it has a zero byte, which no variable can hold; save it as UTF-8").at(path);
    }
    Ok(parse(&String::from_utf8_lossy(&bytes)))
}

fn parse(text: &str) -> BTreeMap<String, String> {
    text.trim_start_matches('\u{feff}')
        .split(['\r', '\n'])
        .filter_map(assignment)
        .collect()
}

fn assignment(line: &str) -> Option<(String, String)> {
    let line = line.trim();
    let (name, rest) = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .split_once(['=', ':'])?;
    let name = name.trim();
    if name.is_empty() || name.starts_with('#') {
        return None;
    }
    Some((name.into(), unquoted(before_comment(rest).trim())))
}

fn before_comment(text: &str) -> &str {
    let mut open_quote = None;
    for (index, character) in text.char_indices() {
        let (before, _) = text.split_at(index);
        match open_quote {
            None if character == '#' => return before,
            None if QUOTES.contains(&character) => open_quote = Some(character),
            Some(quote) if quote == character && !before.ends_with('\\') => open_quote = None,
            _ => {}
        }
    }
    text
}

fn unquoted(value: &str) -> String {
    let within = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    match within('"') {
        Some(text) => text.replace("\\n", "\n").replace("\\r", "\r"),
        None => QUOTES.into_iter().find_map(within).unwrap_or(value).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_line_gives_the_value_that_vs_code_gives() {
        for (text, value) in [
            ("KEY=a=b:c", "a=b:c"),
            ("\u{feff}KEY=1\r\n", "1"),
            ("# KEY=0\rnonsense\r  export KEY = 1 # why", "1"),
            ("KEY: 1", "1"),
            ("KEY=0\nKEY=", ""),
            ("KEY=pa$$word${HOME}", "pa$$word${HOME}"),
            (r#"KEY="a # b\nc" # why"#, "a # b\nc"),
            (r"KEY='a\nb'", r"a\nb"),
            ("KEY=\"", "\""),
        ] {
            assert_eq!(
                Vec::from_iter(parse(text)),
                [("KEY".into(), value.into())],
                "{text:?}"
            );
        }
    }
}
