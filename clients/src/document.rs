//! A client's file, changed in as few bytes as will do: comments, order and unknown keys stay.

use std::collections::BTreeSet;

use jsonc_parser::{
    ParseOptions,
    cst::{CstObject, CstRootNode},
};
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, TomlError};
use zkmcp_directory::entries::Syntax;

use crate::splice::{edit_json, edit_toml};

pub(crate) const BOM: &str = "\u{feff}";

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

pub(crate) struct ClientDocument {
    pub(crate) text: String,
    pub(crate) value: Value,
    tree: Tree,
}

enum Tree {
    Json(CstRootNode),
    Toml(DocumentMut),
}

/// A value that is to stand at a place in a document.
pub(crate) struct Replacement<'a> {
    pub(crate) at: &'a [String],
    pub(crate) value: Value,
}

impl ClientDocument {
    pub(crate) fn parse(syntax: Syntax, text: String) -> Result<Self, String> {
        let body = text.strip_prefix(BOM).unwrap_or(&text);
        let value: Value;
        let tree;
        match syntax {
            Syntax::Json => {
                let root = CstRootNode::parse(body, &JSONC).map_err(|error| error.to_string())?;
                value = root.to_serde_value().unwrap_or_else(|| Map::new().into());
                tree = Tree::Json(root);
            }
            Syntax::Toml => {
                tree = Tree::Toml(body.parse().map_err(|error: TomlError| error.to_string())?);
                value = toml::from_str(body).map_err(|error| error.to_string())?;
            }
        }
        if !value.is_object() {
            return Err("it does not hold a JSON object".into());
        }
        Ok(Self { text, value, tree })
    }

    pub(crate) fn get(&self, at: &[String]) -> Option<&Value> {
        at.iter().try_fold(&self.value, |value, key| value.get(key))
    }

    /// A key that is written twice, on the way to a value or inside it. Parsers differ on which counts.
    pub(crate) fn repeated_key(&self, at: &[String]) -> Option<String> {
        fn inside(object: &CstObject) -> Option<String> {
            let mut seen = BTreeSet::new();
            object.properties().into_iter().find_map(|member| {
                let repeated = member
                    .decoded_name()
                    .filter(|name| !seen.insert(name.clone()));
                repeated.or_else(|| inside(&member.object_value()?))
            })
        }
        let Tree::Json(root) = &self.tree else {
            return None;
        };
        let mut object = root.object_value()?;
        for key in at {
            let names = object
                .properties()
                .into_iter()
                .filter_map(|member| member.decoded_name());
            if names.filter(|name| name == key).count() > 1 {
                return Some(key.clone());
            }
            object = object.object_value(key)?;
        }
        inside(&object)
    }

    /// The text with these values in place. It is read back, and must hold just what was meant.
    pub(crate) fn with(self, replacements: &[Replacement]) -> Result<String, &'static str> {
        let mut wanted = self.value.clone();
        for Replacement { at, value } in replacements {
            if let Some(place) = at
                .iter()
                .try_fold(&mut wanted, |value, key| value.get_mut(key))
            {
                place.clone_from(value);
            }
        }
        if wanted == self.value {
            return Ok(self.text);
        }
        match self.edited(&wanted) {
            Some(edited) if edited.value == wanted => Ok(edited.text),
            _ => Err("it cannot be edited without changing something else"),
        }
    }

    fn edited(self, wanted: &Value) -> Option<Self> {
        let old = self.value.as_object()?;
        let new = wanted.as_object()?;
        let bom = if self.text.starts_with(BOM) { BOM } else { "" };
        match self.tree {
            Tree::Json(root) => {
                edit_json(&root.object_value_or_set(), old, new)?;
                Self::parse(Syntax::Json, format!("{bom}{root}")).ok()
            }
            Tree::Toml(mut tree) => {
                edit_toml(tree.as_table_mut(), old, new)?;
                let ending = if self.text.contains("\r\n") {
                    "\r\n"
                } else {
                    "\n"
                };
                let body = tree.to_string().replace("\r\n", "\n").replace('\n', ending);
                Self::parse(Syntax::Toml, format!("{bom}{body}")).ok()
            }
        }
    }
}
