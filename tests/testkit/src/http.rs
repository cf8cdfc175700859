//! A JSON client for the services under test.

use reqwest::RequestBuilder;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde_json::Value;

pub use reqwest::Method;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base_url: String,
    bearer_token: String,
}

impl Client {
    /// With an empty token, requests carry no `Authorization` header. Redirects are not followed.
    pub fn new(base_url: impl AsRef<str>, bearer_token: impl AsRef<str>) -> Self {
        let http = reqwest::Client::builder()
            .no_proxy()
            // The services speak plain HTTP, and loading the system's certificates is slow.
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .read_timeout(crate::PATIENCE)
            .build()
            .expect("build an HTTP client");
        let base_url = base_url.as_ref().trim_end_matches('/').to_owned();
        Self { http, base_url, bearer_token: bearer_token.as_ref().to_owned() }
    }

    pub async fn get(&self, path: &str) -> Response {
        self.send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, json: Value) -> Response {
        self.send(self.request(Method::POST, path).json(&json)).await
    }

    pub async fn delete(&self, path: &str) -> Response {
        self.send(self.request(Method::DELETE, path)).await
    }

    /// A request that carries the token, to be finished and passed to [`Self::send`].
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.base_url));
        if self.bearer_token.is_empty() { request } else { request.bearer_auth(&self.bearer_token) }
    }

    pub async fn send(&self, request: RequestBuilder) -> Response {
        let response = request.send().await.expect("send the request");
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.expect("read the response");
        let body = if text.is_empty() {
            Value::Null
        } else if media_type(&headers).ends_with("json") {
            serde_json::from_str(&text).unwrap_or_else(|error| panic!("the body is not JSON ({error}): {text}"))
        } else {
            Value::String(text)
        };
        Response { status, headers, body }
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null when there is none, and a string when its content type is not JSON.
    pub body: Value,
}

impl Response {
    /// The body of a response that must be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "expected a success, got {}: {:#}", self.status, self.body);
        self.body
    }

    /// The body of a response that must be this problem, and explain itself.
    #[track_caller]
    pub fn problem(self, status: u16, code: &str) -> Value {
        let body = self.body;
        assert_eq!((self.status, body["code"].as_str()), (status, Some(code)), "in {body:#}");
        assert_eq!(media_type(&self.headers), "application/problem+json", "for {body:#}");
        assert!(body["detail"].as_str().is_some_and(|detail| !detail.trim().is_empty()), "no detail in {body:#}");
        body
    }
}

fn media_type(headers: &HeaderMap) -> &str {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    content_type.and_then(|value| value.split(';').next()).unwrap_or_default().trim()
}
