//! PostgreSQL: connections, migrations, and what Diesel lacks for our queries.

mod connect;
mod json;
mod migrate;
mod pool;
mod statement;
mod text;

pub use connect::Settings;
pub use json::Json;
pub use migrate::migrate;
pub use pool::{Connection, Database};
pub use statement::{Statement, statement};

use crate::Problem;

#[track_caller]
pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Problem {
    Problem::unavailable("database_unavailable", "The database cannot be reached. Try again in a moment.", cause)
}
