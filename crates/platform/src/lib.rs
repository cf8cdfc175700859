//! What both services need: settings, telemetry, database, jobs, tokens and problem responses.

pub mod bus;
pub mod db;
pub mod http;
pub mod jobs;
pub mod page;
mod problem;
pub mod settings;
pub mod shutdown;
pub mod telemetry;
pub mod tokens;

pub use problem::Problem;
