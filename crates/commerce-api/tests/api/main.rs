//! The Commerce API over real HTTP and PostgreSQL.
#![cfg(test)]

mod access;
mod catalog;
mod drafts;
mod feed;
mod import;
mod jobs;
mod orders;
mod program;
mod refunds;
mod reimport;
mod shop;
mod tickets;
