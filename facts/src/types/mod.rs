//! The types of facts. To add one, write its module and list it here: no other code names a type.

mod boolean;
mod count;
mod decimal;
pub(crate) mod definition;
pub(crate) mod effect;
mod email;
mod file;
pub(crate) mod host;
mod integer;
mod matches;
pub(crate) mod path;
pub(crate) mod pathspec;
mod reference;
mod slug;
pub(crate) mod string;
pub(crate) mod url;

use std::{fmt, sync::LazyLock};

use serde::{Deserialize, Deserializer, de};

use self::definition::FactType;

static TYPES: &[&FactType] = &[
    &string::TYPE,
    &integer::TYPE,
    &decimal::TYPE,
    &boolean::TYPE,
    &path::TYPE,
    &email::TYPE,
    &url::TYPE,
    &host::TYPE,
    &count::TYPE,
    &matches::TYPE,
    &slug::TYPE,
    &reference::TYPE,
    &file::TYPE,
    &pathspec::TYPE,
];

static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| TYPES.iter().map(|kind| kind.name).collect());

/// As the variant of an enum, so that an error lists the names.
impl<'de> Deserialize<'de> for &'static FactType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_enum("Type", &NAMES, ByName)
    }
}

struct ByName;

impl<'de> de::Visitor<'de> for ByName {
    type Value = &'static FactType;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the name of a type")
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, data: A) -> Result<Self::Value, A::Error> {
        let (name, variant) = data.variant::<String>()?;
        let Some(kind) = TYPES.iter().find(|kind| kind.name == name) else {
            return Err(de::Error::unknown_variant(&name, &NAMES));
        };
        de::VariantAccess::unit_variant(variant)?;
        Ok(kind)
    }
}
