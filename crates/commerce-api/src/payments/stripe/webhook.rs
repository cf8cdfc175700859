//! Stripe's events come in any order and more than once, so one only says what to look at. A job then reads that
//! object's present state from Stripe.

use actix_web::{HttpRequest, HttpResponse, http::StatusCode, post, web};
use diesel::sql_types as sql;
use diesel_async::{AsyncConnection, RunQueryDsl};
use platform::{Problem, db::statement, jobs};
use secrecy::ExposeSecret;
use serde::Deserialize;

use super::{
    checkout::SyncCheckout,
    client::Label,
    refund::SyncRefund,
    signature::{self, Invalid},
};
use crate::Service;

const MAX_BODY_BYTES: usize = 512 * 1024;

#[derive(Deserialize)]
struct Event {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    object: serde_json::Value,
}

/// Stripe's webhook endpoint. It takes a `Stripe-Signature` in place of a token.
#[utoipa::path(
    tag = "payments",
    request_body(content = Object, description = "A Stripe event."),
    responses((status = 204, description = "The event is stored, was seen before, or does not concern this shop."))
)]
#[post("/v1/stripe/webhook")]
pub async fn receive_stripe_event(
    request: HttpRequest,
    service: web::Data<Service>,
    body: web::Payload,
) -> Result<HttpResponse, Problem> {
    let stripe = service.payments.stripe()?;
    let too_large = |_| {
        let detail = format!("The body is larger than {MAX_BODY_BYTES} bytes. Send only Checkout and refund events.");
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", detail)
    };
    let cut_short =
        |_| Problem::new(StatusCode::BAD_REQUEST, "malformed_json", "The body was cut short. Send it again.");
    let body = body.to_bytes_limited(MAX_BODY_BYTES).await.map_err(too_large)?.map_err(cut_short)?;
    let header = request.headers().get("stripe-signature").and_then(|value| value.to_str().ok()).unwrap_or_default();
    let secret = stripe.settings.webhook_secret.expose_secret();
    signature::verify(secret, header, &body, chrono::Utc::now().timestamp()).map_err(refuse)?;
    store(&service, platform::http::parse_json(&body)?).await?;
    Ok(HttpResponse::NoContent().finish())
}

fn refuse(cause: Invalid) -> Problem {
    let detail = match cause {
        Invalid::Unsigned => "The request has no readable Stripe-Signature header.",
        Invalid::Mismatch => {
            "The signature is wrong. Check COUNTERHAND_STRIPE__WEBHOOK_SECRET against this endpoint's."
        }
        Invalid::Stale => "The signature's time is more than 5 minutes from this server's. Check its clock.",
    };
    Problem::unauthorized("invalid_signature", detail)
}

async fn store(service: &Service, event: Event) -> Result<(), Problem> {
    let is_checkout = event.kind.starts_with("checkout.session.");
    let label =
        Label::deserialize(&event.data.object).ok().filter(|_| is_checkout || event.kind.starts_with("refund."));
    let Some(ours) = label.and_then(|label| label.ours()) else { return Ok(()) };
    let mut conn = service.db.conn().await?;
    conn.transaction(async |conn| {
        // Stripe gives up on an event after three days. A later repeat would only cause one more look.
        let first_sighting = statement::<()>(
            "WITH forgotten AS (
                 DELETE FROM stripe_events WHERE id IN (
                     SELECT id FROM stripe_events WHERE received_at < now() - interval '7 days' FOR UPDATE SKIP LOCKED))
             INSERT INTO stripe_events (id) VALUES ($1) ON CONFLICT DO NOTHING",
        );
        match first_sighting.bind::<sql::Text, _>(&event.id).execute(conn).await? {
            0 => Ok(()),
            _ if is_checkout => jobs::enqueue(conn, &SyncCheckout { checkout: ours, watch: false }).await,
            _ => jobs::enqueue(conn, &SyncRefund { attempt: ours, watch: false }).await,
        }
    })
    .await?;
    service.feed.wake();
    Ok(())
}
