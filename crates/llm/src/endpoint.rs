//! The server to call and the HTTP client for it. The key goes to that address only: no redirect is followed.

use bytes::Bytes;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Response, redirect};
use std::time::Duration;
use url::{Host, Url};

use crate::provider::is_within;
use crate::{Provider, SettingsError, chat_completions};

const DEFAULT_BASE_URL: &str = "https://api.openai.com/v1";
/// Shorter than the wait for a first token, so that a dead address leaves time for another attempt.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Endpoint {
    pub provider: Provider,
    url: Url,
    client: Client,
}

impl Endpoint {
    pub fn new(base_url: Option<&str>, key: Option<&str>, provider: Option<Provider>) -> Result<Self, SettingsError> {
        let url = chat_url(base_url.unwrap_or(DEFAULT_BASE_URL)).ok_or(SettingsError::BadUrl)?;
        if let (None, Some(hosted)) = (key, Provider::hosted_at(&url)) {
            return Err(SettingsError::NoKey(hosted));
        }
        let provider = provider.unwrap_or_else(|| Provider::detect(&url));
        let mut builder = Client::builder()
            .default_headers(headers(provider, key)?)
            .user_agent(concat!("counterhand/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if is_loopback(&url) {
            builder = builder.no_proxy();
            if url.scheme() == "http" {
                // No TLS is ever spoken, so the system's certificates need be neither present nor held in memory.
                builder = builder.tls_certs_only([]);
            }
        }
        Ok(Self { provider, url, client: builder.build().map_err(SettingsError::Client)? })
    }

    pub async fn post(&self, body: Bytes) -> reqwest::Result<Response> {
        self.client.post(self.url.clone()).body(body).send().await
    }
}

/// Keeps the query, where Azure has its `api-version`, and accepts the whole address in place of its base.
fn chat_url(base: &str) -> Option<Url> {
    let mut url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let base_path = url.path().trim_end_matches('/').trim_end_matches(chat_completions::PATH);
    url.set_path(&format!("{base_path}{}", chat_completions::PATH));
    Some(url)
}

fn headers(provider: Provider, key: Option<&str>) -> Result<HeaderMap, SettingsError> {
    let mut headers = HeaderMap::from_iter([
        (CONTENT_TYPE, HeaderValue::from_static("application/json")),
        (ACCEPT, HeaderValue::from_static("text/event-stream, application/json")),
    ]);
    if let Some(key) = key {
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(SettingsError::BadKey);
        }
        let (name, value) = match provider {
            Provider::Azure => (HeaderName::from_static("api-key"), key.to_owned()),
            _ => (AUTHORIZATION, format!("Bearer {key}")),
        };
        let mut value = HeaderValue::try_from(value).map_err(|_| SettingsError::BadKey)?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        _ => is_within(url, "localhost"),
    }
}
