//! The client against a scripted server on loopback, over real TCP.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "helpers fail as tests do")]

mod calls;
mod chunking;
mod errors;
mod history;
mod live;
mod reasoning;
mod request;
mod retries;
mod server;
mod settings;
mod stream;
mod support;
