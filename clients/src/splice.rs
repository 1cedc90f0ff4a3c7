//! Turning one table into another in a syntax tree, and touching only what differs.

use jsonc_parser::cst::{CstInputValue, CstObject};
use serde_json::{Map, Value};
use toml_edit::{Item, TableLike};

type Table = Map<String, Value>;

/// What becomes of one member of a table.
enum Edit<'a> {
    Remove,
    Set(&'a Value),
    /// So many elements leave a list, after those that are kept, and these take their place.
    Stretch {
        kept: usize,
        gone: usize,
        added: &'a [Value],
    },
    Within {
        old: &'a Table,
        new: &'a Table,
    },
}

fn edits<'a>(old: &'a Table, new: &'a Table) -> Vec<(&'a str, Edit<'a>)> {
    let mut edits = Vec::new();
    for (key, value) in new {
        let edit = match (old.get(key), value) {
            (Some(old), new) if old == new => continue,
            (Some(Value::Object(old)), Value::Object(new)) => Edit::Within { old, new },
            (Some(Value::Array(old)), Value::Array(new)) => {
                let from_the_end = old.iter().rev().zip(new.iter().rev());
                let same = from_the_end.take_while(|(old, new)| old == new).count();
                let old = old.split_at(old.len() - same).0;
                let new = new.split_at(new.len() - same).0;
                let kept = old
                    .iter()
                    .zip(new)
                    .take_while(|(old, new)| old == new)
                    .count();
                Edit::Stretch {
                    kept,
                    gone: old.len() - kept,
                    added: new.split_at(kept).1,
                }
            }
            _ => Edit::Set(value),
        };
        edits.push((key.as_str(), edit));
    }
    let gone = old.keys().filter(|key| !new.contains_key(*key));
    edits.extend(gone.map(|key| (key.as_str(), Edit::Remove)));
    edits
}

fn json(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(all) => CstInputValue::Array(all.iter().map(json).collect()),
        Value::Object(all) => CstInputValue::Object(
            all.iter()
                .map(|(key, value)| (key.clone(), json(value)))
                .collect(),
        ),
    }
}

/// `None` if the tree does not hold `old`.
pub(crate) fn edit_json(object: &CstObject, old: &Table, new: &Table) -> Option<()> {
    for (key, edit) in edits(old, new) {
        match (edit, object.get(key)) {
            (Edit::Set(value), None) => _ = object.append(key, json(value)),
            (Edit::Set(value), Some(member)) => member.set_value(json(value)),
            (Edit::Remove, member) => member?.remove(),
            (Edit::Within { old, new }, member) => edit_json(&member?.object_value()?, old, new)?,
            (Edit::Stretch { kept, gone, added }, member) => {
                let list = member?.array_value()?;
                for element in list.elements().into_iter().skip(kept).take(gone) {
                    element.remove();
                }
                for (index, value) in added.iter().enumerate() {
                    list.insert(kept + index, json(value));
                }
            }
        }
    }
    Some(())
}

/// `None` if the tree does not hold `old`.
pub(crate) fn edit_toml(table: &mut dyn TableLike, old: &Table, new: &Table) -> Option<()> {
    let toml = |value| {
        toml::Value::try_from(value)
            .ok()?
            .to_string()
            .parse::<toml_edit::Value>()
            .ok()
    };
    for (key, edit) in edits(old, new) {
        match edit {
            Edit::Remove => _ = table.remove(key),
            Edit::Set(value) => match table.get_mut(key).and_then(Item::as_value_mut) {
                Some(place) => {
                    let decor = place.decor().clone();
                    *place = toml(value)?;
                    *place.decor_mut() = decor;
                }
                None => _ = table.insert(key, Item::Value(toml(value)?)),
            },
            Edit::Within { old, new } => {
                edit_toml(table.get_mut(key)?.as_table_like_mut()?, old, new)?
            }
            Edit::Stretch { kept, gone, added } => {
                let list = table.get_mut(key)?.as_array_mut()?;
                for _ in 0..gone {
                    list.remove(kept);
                }
                for (index, value) in added.iter().enumerate() {
                    list.insert(kept + index, toml(value)?);
                }
                // The element that was first has no space before it, and the one that now is needs none.
                for (index, element) in list.iter_mut().enumerate().take(kept + added.len() + 1) {
                    if matches!(
                        element.decor().prefix().and_then(|prefix| prefix.as_str()),
                        Some("" | " ")
                    ) {
                        element
                            .decor_mut()
                            .set_prefix(if index == 0 { "" } else { " " });
                    }
                }
            }
        }
    }
    Some(())
}
