//! The Commerce API's client. Each handle carries the least that its job needs, and its type offers no more.

mod shopper;
mod tickets;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use platform::{Problem, page::Page, tokens::Keys};
use reqwest::{Method, RequestBuilder, StatusCode, header};
use serde::de::DeserializeOwned;
pub use shopper::{Confirmer, Shopper};
pub use tickets::Tickets;
use url::Url;

use crate::{
    CustomerId, Event, Language, Shop,
    access::{Customers, Grant, Scope},
};

/// No call outlives this, so after it the Commerce API's state can be read as final.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(8);
const FEED_WAIT: Duration = Duration::from_secs(25);
const TOKEN_LIFETIME: chrono::Duration = chrono::Duration::seconds(60);

#[derive(Clone)]
pub struct Commerce(Arc<Link>);

struct Link {
    http: reqwest::Client,
    base: Url,
    keys: Keys,
}

impl Commerce {
    pub fn new(base: &str, keys: Keys) -> anyhow::Result<Self> {
        let base = Url::parse(base).context("COMMERCE_URL is not a URL")?;
        ensure!(matches!(base.scheme(), "http" | "https"), "COMMERCE_URL must start with http:// or https://");
        let mut http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        if base.scheme() == "http" {
            // Spares loading the system's certificates, which a bare container may not have.
            http = http.tls_certs_only([]);
        }
        Ok(Self(Arc::new(Link { http: http.timeout(CALL_TIMEOUT).build()?, base, keys })))
    }

    pub async fn shop(&self, language: Language) -> Result<Shop, Problem> {
        let caller = self.caller(Customers::None, &[Scope::Read], Some(language));
        send(caller.request(Method::GET, &["shop"])?).await
    }

    /// The next events of the feed. If there are none it waits a while, and may still come back with none.
    pub async fn events_after(&self, position: i64) -> Result<Vec<Event>, Problem> {
        let request = self.caller(Customers::All, &[Scope::Feed], None).request(Method::GET, &["events"])?;
        let request = request.query(&[("after", position)]).query(&[("wait", FEED_WAIT.as_secs())]);
        Ok(send::<Page<Event>>(request.timeout(FEED_WAIT + CALL_TIMEOUT)).await?.items)
    }

    /// Reads and drafts for one customer. This is what tools get.
    pub fn shopper(&self, customer: &CustomerId, language: Language) -> Shopper {
        let caller = self.caller(Customers::Only(customer.clone()), &[Scope::Read, Scope::Draft], Some(language));
        Shopper { caller, customer: customer.clone() }
    }

    /// Carries out one customer's own decisions.
    pub fn confirmer(&self, customer: &CustomerId) -> Confirmer {
        let caller = self.caller(Customers::Only(customer.clone()), &[Scope::Confirm], None);
        Confirmer { caller, customer: customer.clone() }
    }

    pub fn tickets(&self) -> Tickets {
        Tickets { caller: self.caller(Customers::None, &[Scope::Tickets], None) }
    }

    fn caller(&self, customers: Customers, scopes: &[Scope], language: Option<Language>) -> Caller {
        let grant = Grant { sub: "agent-api".to_owned(), customers, scopes: scopes.to_vec() };
        Caller { link: Arc::clone(&self.0), grant, language }
    }
}

struct Caller {
    link: Arc<Link>,
    grant: Grant,
    language: Option<Language>,
}

impl Caller {
    /// Each of `path`'s segments is escaped, so an id cannot name another route.
    fn request(&self, method: Method, path: &[&str]) -> Result<RequestBuilder, Problem> {
        let mut url = self.link.base.clone();
        url.path_segments_mut()
            .map_err(|()| Problem::internal("COMMERCE_URL has no path"))?
            .pop_if_empty()
            .push("v1")
            .extend(path);
        let request =
            self.link.http.request(method, url).bearer_auth(self.link.keys.sign(&self.grant, TOKEN_LIFETIME)?);
        Ok(match self.language {
            Some(language) => request.header(header::ACCEPT_LANGUAGE, language.as_ref()),
            None => request,
        })
    }
}

/// A refusal comes back as the Commerce API worded it. Anything else leaves the outcome unknown.
async fn send<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Problem> {
    let failed = |error: reqwest::Error| unavailable(anyhow::Error::from(error.without_url()));
    let response = request.send().await.map_err(failed)?;
    match response.status() {
        status if status.is_success() => response.json().await.map_err(failed),
        // Our own token was refused, which is no fault of whoever is calling us.
        StatusCode::UNAUTHORIZED => Err(unavailable("the two services have different values of SERVICE_TOKEN_SECRET")),
        status if status.is_client_error() => Err(response.json().await.map_err(failed)?),
        status => Err(unavailable(format!("the Commerce API answered {status}"))),
    }
}

fn unavailable(cause: impl std::fmt::Display) -> Problem {
    Problem::unavailable("commerce_unavailable", "The shop's systems cannot be reached. Try again in a moment.", cause)
}
