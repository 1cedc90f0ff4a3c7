//! With `ZKMCP_TEST_POSTGRES` set to a database's URL, each test has its ledger in a schema there.

use std::process::Command;

use zkmcp_facts::Digest;
use zkmcp_ledger::PostgresServer;

/// `None` if the tests run on SQLite.
pub(crate) fn new_schema() -> Option<PostgresServer> {
    let url = std::env::var("ZKMCP_TEST_POSTGRES").ok()?;
    let schema = format!("rules_{:.18}", Digest::random().to_string());
    let mut psql = Command::new("psql");
    psql.args(["-Xqc", &format!("CREATE SCHEMA {schema}"), &url]);
    assert!(psql.status().unwrap().success());
    let url = format!("{url}?options=-csearch_path%3D{schema}");
    let no_file = |_: &_| Err("the tests' database has no certificate".into());
    Some(PostgresServer::new(&url, None, None, no_file).unwrap())
}
