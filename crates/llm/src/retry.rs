//! Whether a failed attempt is worth another, and after how long.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;

use crate::Error;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);

/// A failed attempt, with the provider's advice on repeating it.
pub(crate) struct Failure {
    pub error: Error,
    pub should_retry: Option<bool>,
    pub wait: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, should_retry: None, wait: None }
    }
}

impl Failure {
    pub fn advised_by(self, headers: &HeaderMap) -> Self {
        let header = |name| headers.get(name)?.to_str().ok();
        let wait = header("retry-after-ms")
            .and_then(seconds)
            .map(|wait| wait / 1000)
            .or_else(|| header("retry-after").and_then(|value| seconds(value).or_else(|| time_until(value))));
        let should_retry = header("x-should-retry").and_then(|value| value.parse().ok());
        Self { error: self.error, should_retry, wait: wait.or(self.wait) }
    }

    /// The pause before the next attempt, or `None` when another is pointless.
    pub fn pause(&self, retries_made: u32) -> Option<Duration> {
        if !self.should_retry.unwrap_or_else(|| self.error.is_transient()) {
            return None;
        }
        // Jitter keeps turns that failed together from returning together. It never shortens a wait that was asked for.
        let backoff = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retries_made)).min(LONGEST_BACKOFF);
        let jitter = |wait: Duration| wait.min(LONGEST_BACKOFF).mul_f64(rand::random_range(0.0..0.25));
        Some(match self.wait {
            Some(wait) => wait.saturating_add(jitter(wait)),
            None => backoff - jitter(backoff),
        })
    }
}

pub(crate) fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

fn time_until(date: &str) -> Option<Duration> {
    (DateTime::parse_from_rfc2822(date).ok()?.to_utc() - Utc::now()).to_std().ok()
}
