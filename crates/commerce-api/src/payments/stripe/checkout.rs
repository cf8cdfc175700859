//! A Checkout page for one due payment at one amount. It is *wanted* until that payment is voided, changed, collected
//! or given up on. An unwanted page is expired, and money that still comes through it goes back, unless staff have
//! recorded that very payment.

use chrono::{DateTime, Duration, Utc};
use contract::{MethodId, Money, OrderNumber, PaymentId};
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
    jobs::{self, Job, Next},
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    amount_parameter,
    checkout_outcome::{self, Seen},
    client::{Answer, Client, Form, Label, Object, form},
    next_look,
    settings::{MAX_MINUTES_TO_PAY, Settings},
};
use crate::{
    Service,
    orders::{ledger::PaymentRecord, store::OrderRecord},
};

/// How far our clock may be ahead of Stripe's when we list what was made since some time.
const CLOCK_SLACK: Duration = Duration::minutes(10);

platform::text_enum! {
    /// A checkout only ever moves down this list. `returned` was paid while unwanted.
    pub enum Status { Unsent, Unknown, Open, Processing, Closed, Paid, Returned }
}

#[derive(Deserialize)]
pub struct Checkout {
    pub id: Uuid,
    pub order: OrderNumber,
    pub payment: PaymentId,
    pub method: MethodId,
    pub amount: Money,
    pub wanted: bool,
    pub status: Status,
    pub is_late: bool,
    /// So late that a payment under way is no longer waited for.
    pub is_very_late: bool,
    parameters: Form,
    stripe_id: Option<String>,
    due_at: Option<DateTime<Utc>>,
    created_at: DateTime<Utc>,
}

#[derive(Deserialize)]
struct Session {
    #[serde(flatten)]
    label: Label,
    url: Option<String>,
    status: Option<String>,
    payment_status: String,
    payment_intent: Option<Intent>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Intent {
    Id(String),
    Expanded { id: String, status: String },
}

impl Object for Session {
    const PATH: &'static str = "v1/checkout/sessions";

    fn label(&self) -> &Label {
        &self.label
    }
}

impl Session {
    fn seen(self) -> Seen {
        let has_failed = |status: &str| matches!(status, "requires_payment_method" | "canceled");
        match (self.status.as_deref(), self.url, self.payment_intent) {
            (_, _, Some(Intent::Id(id) | Intent::Expanded { id, .. })) if self.payment_status == "paid" => {
                Seen::Paid(id)
            }
            (Some("open"), Some(url), _) => Seen::Open(url),
            (Some("expired"), ..) => Seen::Unpaid,
            (Some("complete"), _, Some(Intent::Expanded { status, .. })) if has_failed(&status) => Seen::Unpaid,
            _ => Seen::Processing,
        }
    }
}

/// The parameters name no time, so they are as good on a late retry as at first. We expire the page ourselves.
pub async fn request(
    conn: &mut AsyncPgConnection,
    settings: &Settings,
    order: &OrderRecord,
    payment: &mut PaymentRecord,
) -> Result<(), Problem> {
    let id = Uuid::now_v7();
    let parameters = form([
        ("mode", "payment".to_owned()),
        ("success_url", settings.success_url.clone()),
        ("client_reference_id", order.number.to_string()),
        ("line_items[0][quantity]", "1".to_owned()),
        ("line_items[0][price_data][currency]", order.currency.as_ref().to_lowercase()),
        ("line_items[0][price_data][unit_amount]", amount_parameter(payment.amount, order.currency)?),
        ("line_items[0][price_data][product_data][name]", order.number.to_string()),
        (Label::PARAMETER, id.to_string()),
        ("payment_intent_data[metadata][order]", order.number.to_string()),
    ]);
    // A short life frees an unpaid order's stock. A difference frees none, and may fall due while the customer is away.
    let is_difference = order.replaces.is_some() || !order.ledger.0.refundable()?.is_zero();
    let life = if is_difference { Duration::minutes(MAX_MINUTES_TO_PAY.into()) } else { settings.time_to_pay };
    payment.due_at = Some(Utc::now() + life);
    statement::<()>("INSERT INTO stripe_checkouts (id, payment, amount, parameters) VALUES ($1, $2, $3, $4)")
        .bind::<sql::Uuid, _>(id)
        .bind::<sql::Uuid, _>(payment.id)
        .bind::<sql::BigInt, _>(payment.amount)
        .bind::<sql::Json, _>(Json(parameters))
        .execute(conn)
        .await?;
    Ok(jobs::enqueue(conn, &SyncCheckout { checkout: id, watch: true }).await?)
}

/// Makes a payment's page unwanted, under its order's lock, and says whether it had one.
pub async fn retire_link(conn: &mut AsyncPgConnection, payment: PaymentId) -> Result<bool, Problem> {
    let retire =
        statement::<sql::Uuid>("UPDATE stripe_checkouts SET wanted = false WHERE payment = $1 AND wanted RETURNING id");
    let Some(checkout) = retire.bind::<sql::Uuid, _>(payment).get_result(conn).await.optional()? else {
        return Ok(false);
    };
    jobs::enqueue(conn, &SyncCheckout { checkout, watch: false }).await?;
    Ok(true)
}

/// None for a checkout of another installation that shares the Stripe account.
pub async fn load(conn: &mut AsyncPgConnection, id: Uuid) -> Result<Option<Checkout>, Problem> {
    let found = statement::<sql::Json>(
        "SELECT to_json(found) FROM (
             SELECT checkout.*, number AS order, method, due_at, (due_at <= now()) IS TRUE AS is_late,
                    (checkout.status = 'processing' AND due_at <= now()) IS TRUE AS is_very_late
             FROM stripe_checkouts checkout JOIN payments ON payments.id = payment JOIN orders ON key = order_key
             WHERE checkout.id = $1
         ) found",
    );
    Ok(found.bind::<sql::Uuid, _>(id).get_result(conn).await.optional()?.map(|Json(checkout)| checkout))
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SyncCheckout {
    pub(super) checkout: Uuid,
    /// Keeps looking until nothing more can happen. Each checkout has one such job.
    pub(super) watch: bool,
}

impl Job for SyncCheckout {
    const KIND: &'static str = "stripe.checkout";
    type Context = Service;

    async fn run(self, service: &Service) -> anyhow::Result<Next> {
        let checkout = load(&mut *service.db.conn().await?, self.checkout).await?;
        let Some(checkout) = checkout.filter(|checkout| checkout.status < Status::Paid) else { return Ok(Next::Done) };
        let session = checkout.look(service).await?;
        let stripe_id = session.as_ref().map(|session| session.label.id.clone());
        let seen = session.map_or(Seen::NoPage, Session::seen);
        let checkout = checkout_outcome::apply(service, checkout, seen, stripe_id).await?;
        if !self.watch || checkout.status >= Status::Closed {
            return Ok(Next::Done);
        }
        let deadline = checkout.due_at.filter(|_| checkout.status == Status::Open);
        let next = next_look(checkout.created_at);
        Ok(Next::AgainAt(deadline.map_or(next, |deadline| deadline.min(next))))
    }
}

impl Checkout {
    /// Makes the page or expires it as needed, and gives its present state. None if there is to be no page.
    async fn look(&self, service: &Service) -> anyhow::Result<Option<Session>> {
        let is_over = !self.wanted || self.is_late;
        let Some(id) = &self.stripe_id else {
            // Whatever an earlier request made, nobody has seen its address, so it cannot be paid.
            return if is_over { Ok(None) } else { self.create(service).await };
        };
        let client = &service.payments.stripe()?.client;
        let session = get(client, id).await?;
        if !is_over || session.status.as_deref() != Some("open") {
            return Ok(Some(session));
        }
        match client.act(id, "expire").await? {
            Answer::Done(expired) => Ok(Some(expired)),
            Answer::Refused(cause) => {
                // It was paid at the last moment.
                let session = get(client, id).await?;
                anyhow::ensure!(session.status.as_deref() != Some("open"), "Stripe will not expire the page: {cause}");
                Ok(Some(session))
            }
        }
    }

    async fn create(&self, service: &Service) -> anyhow::Result<Option<Session>> {
        let client = &service.payments.stripe()?.client;
        if self.status == Status::Unsent {
            let mark =
                statement::<()>("UPDATE stripe_checkouts SET status = 'unknown' WHERE id = $1 AND status = 'unsent'");
            mark.bind::<sql::Uuid, _>(self.id).execute(&mut *service.db.conn().await?).await?;
        } else {
            let since = (self.created_at - CLOCK_SLACK).timestamp().to_string();
            if let Some(found) = client.find(self.id, ("created[gte]", &since)).await? {
                return Ok(Some(found));
            }
        }
        Ok(match client.create(self.id, &self.parameters).await? {
            Answer::Done(session) => Some(session),
            Answer::Refused(cause) => {
                tracing::warn!(payment = %self.payment, "Stripe will not make a page, so staff must collect: {cause}");
                None
            }
        })
    }
}

/// A session whose delayed payment has failed shows it only on its payment intent.
async fn get(client: &Client, id: &str) -> anyhow::Result<Session> {
    client.get(id, &[("expand[]", "payment_intent")]).await
}
