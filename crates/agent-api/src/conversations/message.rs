//! An entry of the log, as customers and staff see it.

use chrono::{DateTime, Utc};
use contract::{
    Alert, Draft, DraftId, DraftRequest, DraftStatus, Order, Outcome, Product, Region, RegionId, Ticket, TicketId,
    TicketStatus,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Message {
    /// Counts from 1 within the conversation.
    pub seq: i64,
    pub role: Role,
    /// Markdown when `source` is `model`, and plain text otherwise.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    /// The newest customer message that this answers. It answers the unanswered ones before that too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<i64>,
    pub created_at: DateTime<Utc>,
    #[serde(flatten)]
    pub detail: Detail,
}

platform::text_enum! {
    /// A `notice` is written by the server, and records something that has happened.
    pub enum Role { Customer, Assistant, Staff, Notice }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = MessageDetail)]
pub struct Detail {
    /// Who wrote an assistant's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// What a `local` message is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intent: Option<LocalIntent>,
    /// The name of the member of staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// Products, orders and alerts as they were when the message was written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cards: Vec<Card>,
    /// Something to confirm or decline, with its status at the time of reading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draft: Option<Box<Draft>>,
    /// What the button that made `draft` asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Box<DraftRequest>>,
    /// What has become of the drafts of earlier messages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub draft_updates: Vec<DraftUpdate>,
    /// The request for a person, as it stands from this message on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<TicketState>,
    /// The assistant could not help, so a button to reach a person belongs under this message.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub offer_handoff: bool,
}

impl Detail {
    pub fn local(intent: LocalIntent) -> Self {
        Self { source: Some(Source::Local), intent: Some(intent), ..Self::default() }
    }

    pub fn model() -> Self {
        Self { source: Some(Source::Model), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Local,
    Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LocalIntent {
    Handoff,
    ListOrders,
    SearchProducts,
    /// A card from a button, or in place of an outdated one.
    Draft,
    /// The model or the shop's systems failed.
    Apology,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Card {
    Product {
        product: Product,
        regions: Vec<Region>,
        /// The one that the customer asked about.
        #[serde(skip_serializing_if = "Option::is_none")]
        region: Option<RegionId>,
    },
    Order {
        order: Box<Order>,
    },
    Alert {
        alert: Alert,
    },
}

impl From<Order> for Card {
    fn from(order: Order) -> Self {
        Self::Order { order: Box::new(order) }
    }
}

impl Card {
    pub fn product(product: Product, regions: &[Region]) -> Self {
        Self::Product { product, regions: regions.to_vec(), region: None }
    }

    /// Points a product's card at the region that `text` names, if it names one.
    pub fn choose_region(&mut self, text: &str) {
        if let Self::Product { regions, region, .. } = self {
            let text = text.to_lowercase();
            let named = regions.iter().find(|known| text.contains(&known.name.to_lowercase()));
            *region = named.map(|named| named.id.clone()).or(region.take());
        }
    }

    pub fn shows_the_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Product { product: this, .. }, Self::Product { product: that, .. }) => this.id == that.id,
            (Self::Order { order: this }, Self::Order { order: that }) => this.number == that.number,
            (Self::Alert { alert: this }, Self::Alert { alert: that }) => this.id == that.id,
            _ => false,
        }
    }

    pub fn shows_an_overdue_parcel(&self) -> bool {
        matches!(self, Self::Order { order } if order.shipments.iter().any(|parcel| parcel.overdue))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DraftUpdate {
    pub id: DraftId,
    pub status: DraftStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

/// What a customer may know of a ticket.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TicketState {
    pub id: TicketId,
    pub status: TicketStatus,
    /// The name of the member of staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
}

impl From<&Ticket> for TicketState {
    fn from(ticket: &Ticket) -> Self {
        Self {
            id: ticket.id,
            status: ticket.status,
            assignee: ticket.assignee.as_ref().map(|staff| staff.name.clone()),
        }
    }
}
