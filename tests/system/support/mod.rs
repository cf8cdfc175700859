mod chat;
mod events;
mod link;
mod model;
mod process;
mod shop;

pub use chat::*;
pub use events::*;
pub use link::*;
pub use model::*;
pub use process::*;
pub use serde_json::{Value, json};
pub use shop::*;
pub use testkit::{
    eventually,
    http::{Client, Method},
};

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

pub fn items(page: Value) -> Vec<Value> {
    serde_json::from_value(page["items"].clone()).unwrap()
}

/// One field of each value.
pub fn column<'a>(values: &'a [Value], field: &str) -> Vec<&'a str> {
    values.iter().map(|value| value[field].as_str().unwrap_or_default()).collect()
}

pub async fn patiently<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(testkit::PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
