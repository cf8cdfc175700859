//! Both services and the command line from outside: real HTTP, real PostgreSQL, and a model that the tests play.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "helpers fail as tests do"
)]

mod access;
mod after_sales;
mod command_line;
mod confirming;
mod desk;
mod handoff;
mod input;
mod model_failure;
mod model_loop;
mod no_model;
mod recovery;
mod streams;
mod support;
