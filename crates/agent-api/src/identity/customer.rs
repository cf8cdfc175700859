//! A customer is whoever the shop's signed token says, and nothing else in a request can change that.

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpRequest, dev::Payload};
use chrono::{DateTime, Utc};
use contract::{CustomerId, client::Shopper};
use platform::{Problem, settings::Source, tokens::Keys};
use serde::Deserialize;

use crate::{app::App, conversations::language};

/// The keys from CUSTOMER_JWT_SECRET, which the shop's site signs with too.
pub struct CustomerTokens(Keys);

impl CustomerTokens {
    pub fn new(source: &Source) -> anyhow::Result<Self> {
        Keys::new(source, "CUSTOMER_JWT_SECRET", "customer").map(Self)
    }

    pub fn sign(&self, customer: &CustomerId, lifetime: chrono::Duration) -> Result<String, Problem> {
        self.0.sign(&serde_json::json!({"sub": customer}), lifetime)
    }

    /// Anyone can get one, so only a demo accepts it, even if a real shop has the same secret.
    pub(crate) fn sign_for_demo(&self, customer: &CustomerId, lifetime: chrono::Duration) -> Result<String, Problem> {
        self.0.sign(&serde_json::json!({"sub": customer, "counterhand_demo": true}), lifetime)
    }
}

#[derive(Deserialize)]
pub struct Customer {
    #[serde(rename = "sub")]
    pub id: CustomerId,
    /// Some JWT libraries write fractions of a second.
    exp: f64,
    #[serde(default)]
    counterhand_demo: bool,
}

impl Customer {
    /// Reads and drafts for this customer, in the language of their page.
    pub fn shopper(&self, app: &App, request: &HttpRequest) -> Shopper {
        app.commerce.shopper(&self.id, language::preferred(request))
    }

    pub fn expires_at(&self) -> DateTime<Utc> {
        let since_epoch = std::time::Duration::try_from_secs_f64(self.exp).ok();
        let since_epoch = since_epoch.and_then(|elapsed| chrono::Duration::from_std(elapsed).ok());
        since_epoch
            .and_then(|elapsed| DateTime::UNIX_EPOCH.checked_add_signed(elapsed))
            .unwrap_or(DateTime::<Utc>::MAX_UTC)
    }
}

impl FromRequest for Customer {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(super::app_of(request).and_then(|app| match app.customer_tokens.0.verify(request)? {
            Self { counterhand_demo: true, .. } if app.demo.is_none() => {
                Err(Problem::unauthorized("invalid_token", "The token is not valid: it is from the demo."))
            }
            customer => Ok(customer),
        }))
    }
}
