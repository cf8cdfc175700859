//! What both services need: settings, telemetry, database, tokens and problem responses.

pub mod bus;
pub mod db;
pub mod http;
pub mod page;
mod problem;
pub mod settings;
pub mod shutdown;
pub mod telemetry;
pub mod tokens;

pub use problem::Problem;
