//! The Commerce API over real HTTP and PostgreSQL.
#![cfg(test)]

mod access;
mod alerts;
mod catalog;
mod drafts;
mod feed;
mod import;
mod jobs;
mod orders;
mod program;
mod refunds;
mod reimport;
mod shipping;
mod shop;
mod tickets;
