//! Turns unreadable input into problems that name the cause.

use actix_web::{
    FromRequest, HttpRequest,
    dev::Payload,
    error::{PathError, QueryPayloadError},
    http::{StatusCode, header},
    web,
};
use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;

use crate::Problem;

const MAX_BODY_BYTES: usize = 128 * 1024;

/// A JSON request body. An empty one reads as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned + 'static> FromRequest for Body<T> {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let declared = request.headers().get(header::CONTENT_LENGTH).and_then(|n| n.to_str().ok()?.parse().ok());
        let payload = web::Payload::from_request(request, payload).into_inner();
        Box::pin(async move {
            let too_large = || {
                let detail = format!("The body is larger than {MAX_BODY_BYTES} bytes. Send less.");
                Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", detail)
            };
            if declared.is_some_and(|length: usize| length > MAX_BODY_BYTES) {
                return Err(too_large());
            }
            let read = payload.map_err(Problem::internal)?.to_bytes_limited(MAX_BODY_BYTES).await;
            let bytes =
                read.map_err(|_| too_large())?.map_err(|error| malformed(format!("it was cut short ({error})")))?;
            parse_json(if bytes.is_empty() { b"{}" } else { &bytes }).map(Body)
        })
    }
}

/// Parses JSON from outside. A failure names the field, and text that PostgreSQL cannot store is refused.
pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Problem> {
    if holds_nul(json) {
        return Err(nul_character());
    }
    // Tracking the path costs an allocation for each key, so only a failure is parsed that way.
    serde_json::from_slice(json).map_err(|error| {
        if !error.is_data() {
            return malformed(error.to_string());
        }
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(json));
        match tracked.err().map(|error| error.path().to_string()).filter(|field| field != ".") {
            Some(field) => {
                Problem::invalid("invalid_input", format!("`{field}` is wrong: {error}.")).with("field", field)
            }
            None => Problem::invalid("invalid_input", format!("The input is wrong: {error}.")),
        }
    })
}

fn holds_nul(json: &[u8]) -> bool {
    let mut bytes = json.iter();
    while bytes.any(|byte| *byte == b'\\') {
        if bytes.as_slice().starts_with(b"u0000") {
            return true;
        }
        bytes.next();
    }
    false
}

pub(super) fn nul_character() -> Problem {
    Problem::invalid("invalid_input", "Text may not hold the NUL character (U+0000). Remove it.")
}

fn malformed(cause: String) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, "malformed_json", format!("The input is not valid JSON: {cause}."))
}

pub(super) fn configure(config: &mut web::ServiceConfig) {
    let path = |error: PathError, _: &HttpRequest| {
        Problem::not_found("not_found", format!("An id in the path is malformed. {error}.")).into()
    };
    let query = |error: QueryPayloadError, _: &HttpRequest| {
        Problem::invalid("invalid_query", format!("The query string is wrong. {error}.")).into()
    };
    config.app_data(web::PathConfig::default().error_handler(path));
    config.app_data(web::QueryConfig::default().error_handler(query));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_nul_is_refused() {
        assert!(parse_json::<String>(br#""a\u0000""#).is_err());
        assert!(parse_json::<String>(br#""a\\\u0000""#).is_err());
        assert_eq!(parse_json::<String>(br#""a\\u0000""#).unwrap(), r"a\u0000");
    }
}
