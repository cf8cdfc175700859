//! The Commerce API's wire types and its typed client.

pub mod access;
mod after_sales;
mod alerts;
mod catalog;
pub mod client;
mod customers;
mod draft_requests;
mod drafts;
mod feed;
mod ids;
mod language;
mod money;
mod next;
mod orders;
mod shipping;
mod shop;
mod tickets;

pub use after_sales::*;
pub use alerts::*;
pub use catalog::*;
pub use customers::*;
pub use draft_requests::*;
pub use drafts::*;
pub use feed::*;
pub use ids::*;
pub use language::*;
pub use money::*;
pub use next::*;
pub use orders::*;
pub use shipping::*;
pub use shop::*;
pub use tickets::*;
