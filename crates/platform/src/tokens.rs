//! HS256 tokens for one audience.

use actix_web::{HttpRequest, http::header};
use anyhow::ensure;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Problem, settings::Source};

/// RFC 7518 asks for a key as long as the hash.
const MIN_SECRET_BYTES: usize = 32;
/// How far the signer's clock may be from ours.
const LEEWAY_SECONDS: u64 = 5;

#[derive(Clone)]
pub struct Keys {
    audience: &'static str,
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
}

#[derive(Serialize)]
struct Signed<'a, C> {
    aud: &'a str,
    exp: i64,
    #[serde(flatten)]
    claims: C,
}

impl Keys {
    /// Keys from the secret in `variable`, which must be set and strong.
    pub fn new(source: &Source, variable: &str, audience: &'static str) -> anyhow::Result<Self> {
        let secret = source.get(variable).unwrap_or_default().as_bytes();
        ensure!(
            secret.len() >= MIN_SECRET_BYTES,
            "{variable} must be a random secret of at least {MIN_SECRET_BYTES} bytes; `openssl rand -hex 32` makes one"
        );
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_audience(&[audience]);
        validation.set_required_spec_claims(&["aud", "exp"]);
        validation.validate_nbf = true;
        validation.leeway = LEEWAY_SECONDS;
        Ok(Self {
            audience,
            encoding: EncodingKey::from_secret(secret)?,
            decoding: DecodingKey::from_secret(secret)?,
            validation,
        })
    }

    pub fn sign(&self, claims: &impl Serialize, lifetime: chrono::Duration) -> Result<String, Problem> {
        let signed = Signed { aud: self.audience, exp: (chrono::Utc::now() + lifetime).timestamp(), claims };
        jsonwebtoken::encode(&Header::default(), &signed, &self.encoding).map_err(Problem::internal)
    }

    /// The claims of the request's bearer token.
    pub fn verify<C: DeserializeOwned>(&self, request: &HttpRequest) -> Result<C, Problem> {
        let token = bearer(request).ok_or_else(|| {
            Problem::unauthorized("missing_token", "Send a token as `Authorization: Bearer <token>`.")
        })?;
        let invalid = |cause: &str| Problem::unauthorized("invalid_token", format!("The token is not valid: {cause}."));
        match jsonwebtoken::decode(token, &self.decoding, &self.validation) {
            Ok(data) => Ok(data.claims),
            Err(error) => Err(match error.kind() {
                ErrorKind::ExpiredSignature => {
                    Problem::unauthorized("token_expired", "The token has expired. Get a new one.")
                }
                ErrorKind::InvalidAudience => invalid(&format!("its `aud` must be \"{}\"", self.audience)),
                ErrorKind::MissingRequiredClaim(claim) => invalid(&format!("it has no `{claim}`")),
                ErrorKind::InvalidSignature => invalid("it was signed with another secret"),
                ErrorKind::ImmatureSignature => invalid("its `nbf` is in the future"),
                ErrorKind::Json(cause) => invalid(&cause.to_string()),
                _ => invalid("it must be a JWT signed with HS256"),
            }),
        }
    }
}

pub fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
