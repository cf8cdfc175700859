//! The one error shape of both APIs (RFC 9457). Unexpected causes are logged and never sent.

use std::{fmt::Display, panic::Location};

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

/// Why a request was refused, and what to do about it. Further members give the facts that `detail` mentions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    pub status: u16,
    /// Stable, for programs.
    pub code: String,
    /// The cause and the next step, in English.
    pub detail: String,
    #[serde(flatten)]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub facts: Box<Map<String, Value>>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        Self { status: status.as_u16(), code: code.to_owned(), detail: detail.into(), facts: Box::default() }
    }

    pub fn unauthorized(code: &str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, code, detail)
    }

    pub fn forbidden(code: &str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, code, detail)
    }

    /// Also the answer for someone else's resource.
    pub fn not_found(code: &str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, code, detail)
    }

    pub fn conflict(code: &str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, code, detail)
    }

    pub fn invalid(code: &str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, detail)
    }

    pub fn too_many(code: &str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, code, detail)
    }

    /// Something that this service depends on is down; the request can be repeated.
    #[track_caller]
    pub fn unavailable(code: &str, detail: &str, cause: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code, detail).logged(cause)
    }

    #[track_caller]
    pub fn internal(cause: impl Display) -> Self {
        let detail = "Something went wrong on our side. Try again, or give the operator the request_id.";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", detail).logged(cause)
    }

    #[track_caller]
    fn logged(self, cause: impl Display) -> Self {
        let request_id = Uuid::new_v4();
        tracing::error!(%request_id, code = self.code, at = %Location::caller(), "{cause:#}");
        self.with("request_id", request_id)
    }

    #[must_use]
    pub fn with(mut self, name: &str, fact: impl Serialize) -> Self {
        self.facts.insert(name.to_owned(), serde_json::to_value(fact).unwrap_or_default());
        self
    }

    /// A refusal changed nothing. After any other problem the outcome is unknown.
    pub fn is_refusal(&self) -> bool {
        self.status_code().is_client_error()
    }
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        if self.status_code() == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        if let Some(seconds) = self.facts.get("retry_after").and_then(Value::as_u64) {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        response.content_type("application/problem+json").json(self)
    }
}

impl From<diesel::result::Error> for Problem {
    #[track_caller]
    fn from(error: diesel::result::Error) -> Self {
        use diesel::result::{DatabaseErrorKind::*, Error::DatabaseError};
        match error {
            DatabaseError(ClosedConnection | UnableToSendCommand, _) => crate::db::unavailable(error),
            // Diesel does not give the error's code.
            DatabaseError(_, ref about) if about.message().contains("lock timeout") => {
                Self::unavailable("busy", "Another change to the same thing is taking long. Try again.", error)
            }
            _ => Self::internal(error),
        }
    }
}
