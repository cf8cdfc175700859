//! Stripe's HTTP API. It never retries: the jobs do, from what they have stored.

use std::{fmt, time::Duration};

use anyhow::{Context, anyhow};
use reqwest::{
    Method, RequestBuilder, StatusCode,
    header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue},
};
use secrecy::ExposeSecret;
use serde::{Deserialize, de::DeserializeOwned};
use url::Url;
use uuid::Uuid;

use super::settings::{Settings, is_loopback};

const API_VERSION: &str = "2026-12-16.endive";
const CALL_TIMEOUT: Duration = Duration::from_secs(25);
const PAGE_SIZE: &str = "100";

/// A request's parameters, as they are stored before it is first sent.
pub type Form = Vec<(String, String)>;

pub fn form<const N: usize>(parameters: [(&str, String); N]) -> Form {
    parameters.map(|(name, value)| (name.to_owned(), value)).into()
}

/// Something that we have Stripe make, with the id of our own record of it in its metadata.
pub trait Object: DeserializeOwned {
    const PATH: &'static str;

    fn label(&self) -> &Label;
}

#[derive(Deserialize)]
pub struct Label {
    pub id: String,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    counterhand: Option<String>,
}

impl Label {
    pub const PARAMETER: &str = "metadata[counterhand]";

    /// None for what others made in the same account.
    pub fn ours(&self) -> Option<Uuid> {
        self.metadata.as_ref()?.counterhand.as_ref()?.parse().ok()
    }
}

/// What came of asking Stripe to do something. An unknown outcome is an error instead.
pub enum Answer<T> {
    Done(T),
    /// Nothing was done, and the same request will never succeed.
    Refused(Reason),
}

pub struct Reason {
    /// The error's code or, if it has none, its type.
    pub code: String,
    message: String,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.message, self.code)
    }
}

pub struct Client {
    http: reqwest::Client,
    base: Url,
}

impl Client {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let mut key = HeaderValue::try_from(format!("Bearer {}", settings.secret_key.expose_secret()))?;
        key.set_sensitive(true);
        let version = (HeaderName::from_static("stripe-version"), HeaderValue::from_static(API_VERSION));
        let mut http = reqwest::Client::builder()
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, key), version]))
            .redirect(reqwest::redirect::Policy::none())
            .timeout(CALL_TIMEOUT);
        if is_loopback(&settings.base_url) && settings.base_url.scheme() == "http" {
            http = http.no_proxy().tls_certs_only([]);
        }
        Ok(Self { http: http.build()?, base: settings.base_url.clone() })
    }

    /// Our record's id is the idempotency key, so no retry can have another.
    pub async fn create<T: Object>(&self, ours: Uuid, form: &Form) -> anyhow::Result<Answer<T>> {
        send(self.request(Method::POST, T::PATH, &[])?.header("Idempotency-Key", ours.to_string()).form(form)).await
    }

    /// `action` must be one that cannot happen twice, since it has no idempotency key.
    pub async fn act<T: Object>(&self, id: &str, action: &str) -> anyhow::Result<Answer<T>> {
        send(self.request(Method::POST, T::PATH, &[id, action])?.form(&Form::new())).await
    }

    pub async fn get<T: Object>(&self, id: &str, query: &[(&str, &str)]) -> anyhow::Result<T> {
        read(self.request(Method::GET, T::PATH, &[id])?.query(query)).await
    }

    /// Looks through every page of a list for what a request with an unknown outcome may have made.
    pub async fn find<T: Object>(&self, ours: Uuid, filter: (&str, &str)) -> anyhow::Result<Option<T>> {
        #[derive(Deserialize)]
        struct List<T> {
            data: Vec<T>,
            has_more: bool,
        }
        let mut after = None;
        loop {
            let request = self.request(Method::GET, T::PATH, &[])?.query(&[filter, ("limit", PAGE_SIZE)]);
            let page: List<T> = read(request.query(&[("starting_after", after)])).await?;
            after = page.data.last().filter(|_| page.has_more).map(|last| last.label().id.clone());
            let found = page.data.into_iter().find(|object| object.label().ours() == Some(ours));
            if found.is_some() || after.is_none() {
                return Ok(found);
            }
        }
    }

    fn request(&self, method: Method, path: &str, more: &[&str]) -> anyhow::Result<RequestBuilder> {
        let mut url = self.base.clone();
        let no_path = |()| anyhow!("Stripe's base URL has no path");
        url.path_segments_mut().map_err(no_path)?.pop_if_empty().extend(path.split('/')).extend(more);
        Ok(self.http.request(method, url))
    }
}

#[derive(Default, Deserialize)]
struct Failure {
    error: Cause,
}

#[derive(Default, Deserialize)]
struct Cause {
    #[serde(rename = "type")]
    kind: String,
    code: Option<String>,
    message: Option<String>,
}

async fn read<T: DeserializeOwned>(request: RequestBuilder) -> anyhow::Result<T> {
    match send(request).await? {
        Answer::Done(found) => Ok(found),
        Answer::Refused(cause) => Err(anyhow!("Stripe refused a look-up: {cause}")),
    }
}

async fn send<T: DeserializeOwned>(request: RequestBuilder) -> anyhow::Result<Answer<T>> {
    let response = request.send().await.map_err(reqwest::Error::without_url).context("Stripe did not answer")?;
    let status = response.status();
    if status.is_success() {
        let read = response.json().await.map_err(reqwest::Error::without_url);
        return read.map(Answer::Done).context("Stripe's answer is unreadable");
    }
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        // Stripe's own message quotes part of the key.
        return Err(anyhow!("Stripe answered {status}: check COUNTERHAND_STRIPE__SECRET_KEY and its permissions"));
    }
    let should_retry = response.headers().get("stripe-should-retry").is_some_and(|value| value == "true");
    let Cause { kind, code, message } = response.json::<Failure>().await.unwrap_or_default().error;
    // A clash of keys, a rate limit or a proxy's error page says nothing of what an earlier request did.
    let is_final = matches!(status.as_u16(), 400 | 402 | 404)
        && matches!(kind.as_str(), "invalid_request_error" | "card_error")
        && !matches!(code.as_deref(), Some("idempotency_key_in_use" | "lock_timeout" | "rate_limit"))
        && !should_retry;
    let cause = Reason { code: code.unwrap_or(kind), message: message.unwrap_or_default() };
    if is_final { Ok(Answer::Refused(cause)) } else { Err(anyhow!("Stripe answered {status}: {cause}")) }
}
