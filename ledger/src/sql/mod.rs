//! One way to talk to either database. Queries are written in the SQL that SQLite and PostgreSQL share, with
//! `?1` for a parameter, and every value is an integer, a text, bytes or null.

mod connection;
mod migrate;
mod patience;
mod postgres;
mod row;
pub(crate) mod sqlite;
mod steps;

pub(crate) use connection::{Open, Sql};
pub(crate) use migrate::open_postgres;
pub use postgres::{PostgresServer, split_password};
pub(crate) use row::{FromRow, Param, Params, SqlRow, from_row, params, word};
pub(crate) use rusqlite::types::Value;
