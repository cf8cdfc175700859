//! One chat model: its attempts, deadlines and retries.
//!
//! Nothing is retried once text has been yielded, since someone may have read it. No task is spawned, so dropping the
//! stream ends the call.

use std::pin::pin;
use std::time::Duration;

use async_stream::stream;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use secrecy::ExposeSecret;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::chat_completions::{self, Dialect, Progress, Reply};
use crate::endpoint::Endpoint;
use crate::message::Origin;
use crate::retry::Failure;
use crate::settings::present;
use crate::{Error, Event, Provider, Request, Settings, SettingsError};

/// How long usage may take to follow the finish reason.
const USAGE_WAIT: Duration = Duration::from_secs(2);
/// How long the body may take to end after its last event. Only a body read to its end leaves a connection to reuse.
const BODY_END_WAIT: Duration = Duration::from_millis(50);

pub struct ChatModel {
    endpoint: Endpoint,
    dialect: Dialect,
    first_token_timeout: Duration,
    idle_timeout: Duration,
    retries: u32,
}

impl ChatModel {
    /// `None` when no model is set. Makes no request.
    pub fn new(settings: &Settings) -> Result<Option<Self>, SettingsError> {
        let base_url = present(settings.base_url.as_deref());
        let key = present(settings.api_key.as_ref().map(ExposeSecret::expose_secret));
        let model = match (present(settings.model.as_deref()), base_url.or(key)) {
            (None, None) => return Ok(None),
            (None, Some(_)) => return Err(SettingsError::NoModel),
            (Some(_), None) => return Err(SettingsError::NoServer),
            (Some(model), Some(_)) => model.to_owned(),
        };
        for (name, value) in [
            ("MAX_OUTPUT_TOKENS", settings.max_output_tokens.into()),
            ("FIRST_TOKEN_TIMEOUT_MS", settings.first_token_timeout_ms),
            ("IDLE_TIMEOUT_MS", settings.idle_timeout_ms),
        ] {
            if value == 0 {
                return Err(SettingsError::Zero(name));
            }
        }
        let endpoint = Endpoint::new(base_url, key, settings.provider)?;
        if endpoint.provider == Provider::Ollama {
            tracing::warn!(
                "Ollama silently drops what does not fit its context: set its OLLAMA_CONTEXT_LENGTH to 16384 or more"
            );
        }
        Ok(Some(Self {
            dialect: Dialect::new(Origin { provider: endpoint.provider, model }, settings)?,
            endpoint,
            first_token_timeout: Duration::from_millis(settings.first_token_timeout_ms),
            idle_timeout: Duration::from_millis(settings.idle_timeout_ms),
            retries: settings.retries,
        }))
    }

    pub fn name(&self) -> &str {
        &self.dialect.origin.model
    }

    pub fn provider(&self) -> Provider {
        self.endpoint.provider
    }

    /// Yields zero or more [`Event::Text`], then one [`Event::Finished`] or one error. Dropping it cancels the call.
    pub fn chat<'a>(&'a self, request: Request<'a>) -> impl Stream<Item = Result<Event, Error>> + Send + 'a {
        stream! {
            let mut body = self.dialect.encode(&request);
            let mut retries_made = 0;
            let error = loop {
                let mut has_shown_text = false;
                let mut failure = None;
                for await item in self.attempt(body.bytes.clone(), request.deadline) {
                    match item {
                        Ok(event) => {
                            has_shown_text = true;
                            yield Ok(event);
                        }
                        Err(failed) => failure = Some(failed),
                    }
                }
                let Some(failure) = failure else { return };
                if has_shown_text {
                    break failure.error;
                }
                if self.dialect.adapt(&body, &failure.error) {
                    body = self.dialect.encode(&request);
                    continue;
                }
                let time_left = request.deadline.saturating_duration_since(Instant::now());
                let pause = failure.pause(retries_made).filter(|&pause| retries_made < self.retries && pause < time_left);
                let Some(pause) = pause else { break failure.error };
                tracing::warn!(error = %failure.error, ?pause, "retrying the model");
                sleep(pause).await;
                retries_made += 1;
            };
            yield Err(error);
        }
    }

    fn attempt(&self, body: Bytes, deadline: Instant) -> impl Stream<Item = Result<Event, Failure>> + Send {
        let within = move |wait| Instant::now().checked_add(wait).map_or(deadline, |time| time.min(deadline));
        async_stream::try_stream! {
            if Instant::now() >= deadline {
                Err(Error::Timeout)?;
            }
            let first_token_by = within(self.first_token_timeout);
            let response = timeout_at(first_token_by, self.open(body)).await.map_err(|_| Error::Timeout)??;
            let mut events = pin!(chat_completions::events(response, &self.dialect));
            let mut reply = Reply::new(&self.dialect);
            // One timer, pushed back as tokens arrive. Comments and empty chunks do not move it.
            let mut timer = pin!(sleep_until(first_token_by));
            loop {
                let next = tokio::select! {
                    biased;
                    next = events.next() => next.unwrap_or(Err(Error::Interrupted)),
                    () = &mut timer => Err(Error::Timeout),
                };
                let event = match next {
                    Ok(event) => event,
                    // After the finish reason, only usage can be lost.
                    Err(_) if reply.is_whole() => break,
                    Err(error) => Err(error)?,
                };
                match reply.read(&event)? {
                    Progress::None => continue,
                    Progress::Hidden => {}
                    Progress::Text(text) => yield Event::Text(text),
                    Progress::Done => {
                        let _ = timeout_at(within(BODY_END_WAIT), events.next()).await;
                        break;
                    }
                }
                let wait = if reply.is_whole() { USAGE_WAIT.min(self.idle_timeout) } else { self.idle_timeout };
                timer.as_mut().reset(within(wait));
            }
            if let Some(text) = reply.flush() {
                yield Event::Text(text);
            }
            yield Event::Finished(reply.finish());
        }
    }

    async fn open(&self, body: Bytes) -> Result<reqwest::Response, Failure> {
        let response = self.endpoint.post(body).await.map_err(Error::unreachable)?;
        chat_completions::accept(response, self.endpoint.provider).await
    }
}
