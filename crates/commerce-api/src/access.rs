//! Who is calling, and what their token lets them do.

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header, web::Data};
use contract::{
    CustomerId, Language,
    access::{Customers, Grant, Scope},
};
use platform::Problem;

use crate::Service;

pub struct Caller {
    grant: Grant,
    pub language: Option<Language>,
}

impl Caller {
    pub fn name(&self) -> &str {
        &self.grant.sub
    }

    pub fn customers(&self) -> &Customers {
        &self.grant.customers
    }

    /// The customers that the token is for, unless it is for all.
    pub fn limited_to(&self) -> Option<Vec<&CustomerId>> {
        match self.customers() {
            Customers::All => None,
            Customers::Only(customer) => Some(vec![customer]),
            Customers::None => Some(Vec::new()),
        }
    }

    pub fn require(&self, scope: Scope) -> Result<(), Problem> {
        if self.grant.scopes.contains(&scope) {
            return Ok(());
        }
        let detail = format!("This needs a token with the `{scope}` scope.");
        Err(Problem::forbidden("missing_scope", detail).with("scope", scope))
    }

    /// For what belongs to no one customer.
    pub fn require_for_all(&self, scope: Scope) -> Result<(), Problem> {
        self.require(scope)?;
        let refusal = || Problem::forbidden("all_customers_needed", "This needs a token for all customers.");
        (*self.customers() == Customers::All).then_some(()).ok_or_else(refusal)
    }

    /// `missing` is the route's answer when the resource does not exist, so that another customer's looks the same.
    pub fn require_for(&self, scope: Scope, customer: &CustomerId, missing: fn() -> Problem) -> Result<(), Problem> {
        self.require(scope)?;
        match self.customers() {
            Customers::All => Ok(()),
            Customers::Only(granted) if granted == customer => Ok(()),
            Customers::Only(_) | Customers::None => Err(missing()),
        }
    }

    fn of(request: &HttpRequest) -> Result<Self, Problem> {
        let service = request.app_data::<Data<Service>>().ok_or_else(|| Problem::internal("no service state"))?;
        let accepted = request.headers().get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok());
        Ok(Self { grant: service.keys.verify(request)?, language: accepted.and_then(Language::from_header) })
    }
}

impl FromRequest for Caller {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Self::of(request))
    }
}
