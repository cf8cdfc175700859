//! Signing in to the desk and out of it.

use actix_web::{
    HttpRequest, HttpResponse,
    cookie::{Cookie, SameSite, time::Duration},
    delete, get, post,
    web::{Data, Json},
};
use platform::{Problem, http::Body};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    app::App,
    audit::{Actor, Record},
    identity::{
        accounts::{Accounts, MAX_NAME_CHARS},
        staff::{SESSION_COOKIE, Staff, check_same_site, session_token},
    },
};

const SESSION_HOURS: i64 = 12;

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(sign_in).service(current_staff).service(sign_out);
}

#[derive(Deserialize, ToSchema)]
struct SignIn {
    name: String,
    password: String,
}

fn cookie(request: &HttpRequest, token: String, lifetime: Duration) -> Cookie<'static> {
    Cookie::build(SESSION_COOKIE, token)
        .path("/v1/desk")
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(request.connection_info().scheme() == "https")
        .max_age(lifetime)
        .finish()
}

/// Sign in, which sets the session cookie. With the cookie, every write needs the header `X-Requested-With`, as this does.
#[utoipa::path(tag = "desk", request_body = SignIn, responses((status = 200, body = Staff)))]
#[post("/v1/desk/session")]
async fn sign_in(app: Data<App>, request: HttpRequest, Body(login): Body<SignIn>) -> Result<HttpResponse, Problem> {
    check_same_site(&request)?;
    let name: String = login.name.trim().chars().take(MAX_NAME_CHARS).flat_map(char::to_lowercase).collect();
    app.limits.sign_ins.count(&name)?;
    let accounts = Accounts::on(&app.db);
    let staff = accounts.check_password(&login.name, &login.password).await?;
    let staff = staff.ok_or_else(|| Problem::unauthorized("wrong_login", "The name or the password is wrong."))?;
    let token = accounts.issue_token(&staff, chrono::Duration::hours(SESSION_HOURS)).await?;
    Record::begin(None, Actor::Staff(&staff), "sign_in", "{}".to_owned()).conclude(&app.db, Ok(())).await?;
    Ok(HttpResponse::Ok().cookie(cookie(&request, token, Duration::hours(SESSION_HOURS))).json(staff))
}

/// Who is signed in.
#[utoipa::path(tag = "desk", security(("staff" = [])), responses((status = 200, body = Staff)))]
#[get("/v1/desk/session")]
async fn current_staff(staff: Staff) -> Json<Staff> {
    Json(staff)
}

/// Sign out, which ends this session or token.
#[utoipa::path(tag = "desk", security(("staff" = [])), responses((status = 204)))]
#[delete("/v1/desk/session")]
async fn sign_out(app: Data<App>, _: Staff, request: HttpRequest) -> Result<HttpResponse, Problem> {
    Accounts::on(&app.db).revoke(&session_token(&request)?).await?;
    Ok(HttpResponse::NoContent().cookie(cookie(&request, String::new(), Duration::ZERO)).finish())
}
