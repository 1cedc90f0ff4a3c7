//! A PostgreSQL database that several machines share.

mod connect;
mod link;
mod server;
mod session;
mod url;
mod value;

pub use server::PostgresServer;
pub(super) use session::PostgresSession;
pub use url::split_password;
