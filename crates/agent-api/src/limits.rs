//! What one caller may ask of this replica.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use contract::CustomerId;
use parking_lot::Mutex;
use platform::Problem;
use tokio::sync::Semaphore;

use crate::settings;

const MINUTE: Duration = Duration::from_secs(60);
const SIGN_INS_PER_MINUTE: u32 = 10;
const MAX_CLIENT_ID_BYTES: usize = 128;

pub struct Limits {
    pub message_chars: usize,
    pub messages: PerMinute,
    pub sign_ins: PerMinute,
    pub model_calls: Semaphore,
    streams_per_customer: u32,
    streams: Arc<Mutex<HashMap<CustomerId, u32>>>,
}

impl Limits {
    pub fn new(settings: settings::Limits) -> Self {
        Self {
            message_chars: settings.message_chars.get(),
            messages: PerMinute::new("messages", settings.messages_per_minute.get()),
            sign_ins: PerMinute::new("sign-in attempts", SIGN_INS_PER_MINUTE),
            model_calls: Semaphore::new(settings.model_calls.get().into()),
            streams_per_customer: settings.streams_per_customer.get(),
            streams: Arc::default(),
        }
    }

    pub fn check_text(&self, text: &str) -> Result<(), Problem> {
        let limit = self.message_chars;
        if text.trim().is_empty() {
            return Err(Problem::invalid("empty_message", "`text` is empty. Write something."));
        }
        if text.chars().nth(limit).is_some() {
            let detail = format!("`text` is longer than {limit} characters. Send it in parts.");
            return Err(Problem::invalid("message_too_long", detail).with("limit", limit));
        }
        Ok(())
    }

    pub fn open_stream(&self, customer: &CustomerId) -> Result<OpenStream, Problem> {
        let mut streams = self.streams.lock();
        let open = streams.entry(customer.clone()).or_default();
        if *open >= self.streams_per_customer {
            return Err(Problem::too_many(
                "too_many_streams",
                format!("{open} event streams are open already. Close one."),
            ));
        }
        *open += 1;
        Ok(OpenStream { customer: customer.clone(), streams: Arc::clone(&self.streams) })
    }
}

pub fn check_client_id(client_id: &str) -> Result<(), Problem> {
    if (1..=MAX_CLIENT_ID_BYTES).contains(&client_id.len()) {
        return Ok(());
    }
    let detail = format!("`client_id` must be 1 to {MAX_CLIENT_ID_BYTES} bytes, such as a new UUID for each message.");
    Err(Problem::invalid("invalid_input", detail).with("field", "client_id"))
}

/// Counts against its customer until dropped.
pub struct OpenStream {
    customer: CustomerId,
    streams: Arc<Mutex<HashMap<CustomerId, u32>>>,
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        let mut streams = self.streams.lock();
        match streams.get_mut(&self.customer) {
            Some(open) if *open > 1 => *open -= 1,
            _ => drop(streams.remove(&self.customer)),
        }
    }
}

/// All counts are forgotten together each minute, which also bounds their memory.
pub struct PerMinute {
    what: &'static str,
    limit: u32,
    window: Mutex<(Instant, HashMap<String, u32>)>,
}

impl PerMinute {
    fn new(what: &'static str, limit: u32) -> Self {
        Self { what, limit, window: Mutex::new((Instant::now(), HashMap::new())) }
    }

    pub fn count(&self, caller: &str) -> Result<(), Problem> {
        let mut window = self.window.lock();
        if window.0.elapsed() >= MINUTE {
            *window = (Instant::now(), HashMap::new());
        }
        let wait = MINUTE.saturating_sub(window.0.elapsed()).as_secs() + 1;
        let used = window.1.entry(caller.to_owned()).or_default();
        if *used >= self.limit {
            let detail = format!("More than {} {} in a minute. Try again in {wait} seconds.", self.limit, self.what);
            return Err(Problem::too_many("rate_limited", detail).with("retry_after", wait));
        }
        *used += 1;
        Ok(())
    }
}
