//! A client's file, changed in as few bytes as will do: comments, order and unknown keys stay.

use std::collections::BTreeSet;

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstObject, CstRootNode},
};
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, TableLike};
use zkmcp_directory::entries::{ClientApp, KeyPath};

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    /// With comments and trailing commas. We add neither to a file that has none.
    Json,
    Toml,
}

impl Syntax {
    pub(super) fn of(client: ClientApp) -> Self {
        if client == ClientApp::Codex { Self::Toml } else { Self::Json }
    }
}

const BOM: &str = "\u{feff}";

const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) struct Document {
    pub(super) text: String,
    pub(super) value: Value,
    tree: Tree,
}

enum Tree {
    Json(CstRootNode),
    Toml(DocumentMut),
}

/// What becomes of one member of a table.
enum Edit<'a> {
    Remove,
    Set(&'a Value),
    /// So many elements leave the front of a list, and these take their place.
    Front(usize, &'a [Value]),
    Within(&'a Map<String, Value>, &'a Map<String, Value>),
}

fn edits<'a>(old: &'a Map<String, Value>, new: &'a Map<String, Value>) -> Vec<(&'a str, Edit<'a>)> {
    let set = new.iter().filter(|(key, value)| old.get(*key) != Some(value)).map(|(key, value)| {
        let edit = match (old.get(key), value) {
            (Some(Value::Object(old)), Value::Object(new)) => Edit::Within(old, new),
            (Some(Value::Array(old)), Value::Array(new)) => {
                let same = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
                Edit::Front(old.len() - same, new.split_at(new.len() - same).0)
            }
            _ => Edit::Set(value),
        };
        (key.as_str(), edit)
    });
    set.chain(old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.as_str(), Edit::Remove)))
        .collect()
}

impl Document {
    pub(super) fn parse(syntax: Syntax, text: String) -> Result<Self, String> {
        let body = text.strip_prefix(BOM).unwrap_or(&text);
        let (value, tree) = match syntax {
            Syntax::Json => {
                let root = CstRootNode::parse(body, &JSONC).map_err(|error| error.to_string())?;
                (root.to_serde_value().unwrap_or_else(|| Map::new().into()), Tree::Json(root))
            }
            Syntax::Toml => {
                let tree = body.parse().map_err(|error: toml_edit::TomlError| error.to_string())?;
                (toml::from_str(body).map_err(|error| error.to_string())?, Tree::Toml(tree))
            }
        };
        value.is_object().then_some(Self { text, value, tree }).ok_or("it does not hold a JSON object".into())
    }

    pub(super) fn get(&self, at: &[String]) -> Option<&Value> {
        at.iter().try_fold(&self.value, |value, key| value.get(key))
    }

    /// A key that is written twice, on the way to a value or inside it. Parsers differ on which counts.
    pub(super) fn repeated_key(&self, at: &[String]) -> Option<String> {
        fn inside(object: &CstObject) -> Option<String> {
            let mut seen = BTreeSet::new();
            object.properties().into_iter().find_map(|member| {
                let repeated = member.decoded_name().filter(|name| !seen.insert(name.clone()));
                repeated.or_else(|| inside(&member.object_value()?))
            })
        }
        let Tree::Json(root) = &self.tree else { return None };
        let mut object = root.object_value()?;
        for key in at {
            if object.properties().iter().filter(|member| member.decoded_name().as_ref() == Some(key)).count()
                > 1
            {
                return Some(key.clone());
            }
            object = object.object_value(key)?;
        }
        inside(&object)
    }

    /// The text with these values in place. It is read back, and must hold just what was meant.
    pub(super) fn with<'a>(
        self,
        changes: impl Iterator<Item = (&'a KeyPath, &'a Value)>,
    ) -> Result<String, String> {
        let mut wanted = self.value.clone();
        for (at, value) in changes {
            let place = at.iter().try_fold(&mut wanted, |value, key| value.get_mut(key));
            place.into_iter().for_each(|place| place.clone_from(value));
        }
        let Some((old, new)) = self.value.as_object().zip(wanted.as_object()).filter(|(old, new)| old != new)
        else {
            return Ok(self.text);
        };
        let (syntax, body) = match self.tree {
            Tree::Json(root) => (
                Syntax::Json,
                root.object_value()
                    .and_then(|object| edit_json(&object, old, new))
                    .map(|()| root.to_string()),
            ),
            Tree::Toml(mut tree) => {
                let ending = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
                let edited = edit_toml(tree.as_table_mut(), old, new);
                (Syntax::Toml, edited.map(|()| tree.to_string().replace("\r\n", "\n").replace('\n', ending)))
            }
        };
        let bom = if self.text.starts_with(BOM) { BOM } else { "" };
        let edited = body.and_then(|body| Self::parse(syntax, format!("{bom}{body}")).ok());
        let edited = edited.filter(|edited| edited.value == wanted);
        edited.map(|edited| edited.text).ok_or("it cannot be edited without changing something else".into())
    }
}

fn json(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(all) => CstInputValue::Array(all.iter().map(json).collect()),
        Value::Object(all) => {
            CstInputValue::Object(all.iter().map(|(key, value)| (key.clone(), json(value))).collect())
        }
    }
}

fn edit_json(object: &CstObject, old: &Map<String, Value>, new: &Map<String, Value>) -> Option<()> {
    for (key, edit) in edits(old, new) {
        match (edit, object.get(key)) {
            (Edit::Set(value), None) => _ = object.append(key, json(value)),
            (Edit::Set(value), Some(member)) => member.set_value(json(value)),
            (Edit::Remove, member) => member?.remove(),
            (Edit::Within(old, new), member) => edit_json(&member?.object_value()?, old, new)?,
            (Edit::Front(gone, added), member) => {
                let list = member?.array_value()?;
                list.elements().into_iter().take(gone).for_each(|element| element.remove());
                added.iter().enumerate().for_each(|(index, value)| _ = list.insert(index, json(value)));
            }
        }
    }
    Some(())
}

fn edit_toml(table: &mut dyn TableLike, old: &Map<String, Value>, new: &Map<String, Value>) -> Option<()> {
    let toml = |value| toml::Value::try_from(value).ok()?.to_string().parse::<toml_edit::Value>().ok();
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
            Edit::Within(old, new) => edit_toml(table.get_mut(key)?.as_table_like_mut()?, old, new)?,
            Edit::Front(gone, added) => {
                let list = table.get_mut(key)?.as_array_mut()?;
                (0..gone).for_each(|_| _ = list.remove(0));
                for (index, value) in added.iter().enumerate() {
                    list.insert(index, toml(value)?);
                }
                // The element that was first has no space before it, and the one that now is needs none.
                for (index, element) in list.iter_mut().enumerate().take(added.len() + 1) {
                    if matches!(element.decor().prefix().and_then(|prefix| prefix.as_str()), Some("" | " ")) {
                        element.decor_mut().set_prefix(if index == 0 { "" } else { " " });
                    }
                }
            }
        }
    }
    Some(())
}
