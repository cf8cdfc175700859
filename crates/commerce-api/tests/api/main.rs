//! The Commerce API over real HTTP and PostgreSQL.
#![cfg(test)]

mod access;
mod after_sales;
mod alerts;
mod books;
mod catalog;
mod changes;
mod drafts;
mod feed;
mod import;
mod jobs;
mod orders;
mod payments;
mod program;
mod refunds;
mod reimport;
mod returns;
mod review;
mod shipping;
mod shop;
mod stripe;
mod tickets;
