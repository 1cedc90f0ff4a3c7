//! Between a database's values and Rust's.

use jiff::Timestamp;
use rusqlite::types::{FromSql, Value};
use serde::de::DeserializeOwned;
use zkmcp_receipt::{Answer, Code, Digest, Notice, Outcome};

use crate::error::LedgerError;

pub(crate) type Params<'a> = &'a [Value];

pub(crate) trait Param {
    fn value(&self) -> Value;
}

macro_rules! params {
    ($($param:expr),* $(,)?) => { &[$($crate::sql::Param::value(&$param)),*] };
}
pub(crate) use params;

macro_rules! owned {
    ($($kind:ty),*) => {$(
        impl Param for $kind {
            fn value(&self) -> Value {
                self.to_owned().into()
            }
        }
    )*};
}

owned!(bool, u32, i64, str, String, Vec<u8>);

impl<const N: usize> Param for [u8; N] {
    fn value(&self) -> Value {
        self.to_vec().into()
    }
}

impl Param for Digest {
    fn value(&self) -> Value {
        self.0.value()
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::value)
    }
}

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> Value {
        T::value(self)
    }
}

/// The name that a unit variant has in JSON.
pub(crate) fn word(variant: impl serde::Serialize) -> Result<Option<String>, LedgerError> {
    Ok(serde_json::to_value(variant)?.as_str().map(str::to_owned))
}

/// What one column can hold.
pub(crate) trait Column: Sized {
    fn from_value(value: Value) -> Result<Self, LedgerError>;
}

fn plain<T: FromSql>(value: Value) -> Result<T, LedgerError> {
    T::column_result((&value).into())
        .map_err(|error| LedgerError::Unavailable(format!("a stored record is damaged: {error}")))
}

fn from_word<T: DeserializeOwned>(value: Value) -> Result<T, LedgerError> {
    Ok(serde_json::from_value(plain::<String>(value)?.into())?)
}

fn digest(value: Value) -> Result<Digest, LedgerError> {
    plain(value).map(Digest)
}

fn second(value: Value) -> Result<Timestamp, LedgerError> {
    Timestamp::from_second(plain(value)?)
        .map_err(|error| LedgerError::Unavailable(error.to_string()))
}

macro_rules! columns {
    ($read:ident: $($kind:ty),*) => {$(
        impl Column for $kind {
            fn from_value(value: Value) -> Result<Self, LedgerError> {
                $read(value)
            }
        }
    )*};
}

columns!(plain: bool, u32, i64, String, Vec<u8>, [u8; 16]);
columns!(from_word: Answer, Code, Notice, Outcome);
columns!(digest: Digest);
columns!(second: Timestamp);

impl<T: Column> Column for Option<T> {
    fn from_value(value: Value) -> Result<Self, LedgerError> {
        match value {
            Value::Null => Ok(None),
            value => T::from_value(value).map(Some),
        }
    }
}

/// The columns of a row that have not been taken yet.
pub(crate) struct SqlRow(std::vec::IntoIter<Value>);

impl SqlRow {
    pub(super) fn new(values: Vec<Value>) -> Self {
        Self(values.into_iter())
    }

    pub(crate) fn take<T: Column>(&mut self) -> Result<T, LedgerError> {
        T::from_value(self.0.next().unwrap_or(Value::Null))
    }

    pub(crate) fn take_word<T: DeserializeOwned>(&mut self) -> Result<T, LedgerError> {
        from_word(self.0.next().unwrap_or(Value::Null))
    }

    pub(crate) fn take_json<T: DeserializeOwned>(&mut self) -> Result<T, LedgerError> {
        Ok(serde_json::from_str(&self.take::<String>()?)?)
    }
}

pub(crate) trait FromRow: Sized {
    fn from_row(row: SqlRow) -> Result<Self, LedgerError>;
}

impl<T: Column> FromRow for T {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        row.take()
    }
}

impl FromRow for Vec<Value> {
    fn from_row(row: SqlRow) -> Result<Self, LedgerError> {
        Ok(row.0.collect())
    }
}

/// Reads a struct from a row whose columns are these fields, in this order.
macro_rules! from_row {
    ($name:ident: $($field:ident),+) => {
        impl $crate::sql::FromRow for $name {
            fn from_row(mut row: $crate::sql::SqlRow) -> Result<Self, $crate::error::LedgerError> {
                Ok(Self { $($field: row.take()?),+ })
            }
        }
    };
}
pub(crate) use from_row;
