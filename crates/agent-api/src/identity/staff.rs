//! Staff are known by a session token: in a cookie for the desk's page, or as a bearer token for programs.

use actix_web::{FromRequest, HttpRequest, dev::Payload};
use contract::StaffId;
use diesel::prelude::{Queryable, Selectable};
use futures_util::future::LocalBoxFuture;
use platform::{Problem, tokens::bearer};
use serde::Serialize;
use utoipa::ToSchema;

use super::accounts::Accounts;

pub const SESSION_COOKIE: &str = "counterhand_desk";
const CSRF_HEADER: &str = "x-requested-with";

#[derive(Clone, Debug, Serialize, ToSchema, Queryable, Selectable)]
#[diesel(table_name = crate::schema::staff)]
pub struct Staff {
    pub id: StaffId,
    pub name: String,
    pub role: Role,
}

platform::text_enum! {
    #[schema(as = StaffRole)]
    pub enum Role { Agent, Supervisor, Admin }
}

/// Another site can make a browser send our cookie, but cannot add a header without our consent.
pub fn check_same_site(request: &HttpRequest) -> Result<(), Problem> {
    if request.method().is_safe() || request.headers().contains_key(CSRF_HEADER) {
        return Ok(());
    }
    Err(Problem::forbidden("csrf", "Send the header `X-Requested-With: counterhand` with the desk's cookie."))
}

pub fn session_token(request: &HttpRequest) -> Result<String, Problem> {
    if let Some(token) = bearer(request) {
        return Ok(token.to_owned());
    }
    let cookie = request.cookie(SESSION_COOKIE).ok_or_else(signed_out)?;
    check_same_site(request)?;
    Ok(cookie.value().to_owned())
}

fn signed_out() -> Problem {
    Problem::unauthorized("signed_out", "Sign in to the desk, or send a token from `counterhand token staff`.")
}

impl FromRequest for Staff {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            let token = session_token(&request)?;
            Accounts::on(&super::app_of(&request)?.db).holder_of(&token).await?.ok_or_else(signed_out)
        })
    }
}
