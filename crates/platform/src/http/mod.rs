//! What both HTTP servers share: listening, health routes, OpenAPI and strict input.

mod input;
mod openapi;
mod server;

pub use input::{Body, parse_json};
pub use openapi::describe;
pub use server::{Routes, Server, Settings};
