//! Tickets: a conversation's request for a person.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{ConversationId, CustomerId, StaffId, TicketId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ticket {
    pub id: TicketId,
    pub conversation: ConversationId,
    pub customer: CustomerId,
    /// Absent if the shop has no record of the customer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub customer_name: Option<String>,
    pub status: TicketStatus,
    pub summary: String,
    /// Who holds it, or who closed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Assignee>,
    /// Grows with every change to any ticket of the conversation, so that a late answer can be told from a new one.
    pub revision: i64,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

platform::text_enum! {
    pub enum TicketStatus { Open, Assigned, Closed }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Assignee {
    pub id: StaffId,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OpenTicket {
    /// Chosen by the caller, so that a repeat finds the same ticket even after it has closed.
    pub id: TicketId,
    pub conversation: ConversationId,
    pub customer: CustomerId,
    pub summary: String,
}

platform::text_enum! {
    /// Repeating one that has taken effect succeeds and changes nothing.
    pub enum TicketAction { Claim, Release, Close }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TicketActor {
    pub staff: Assignee,
    /// A supervisor may release or close a ticket that they do not hold.
    #[serde(default)]
    pub supervisor: bool,
}

/// Open tickets are listed oldest first, and all other lists newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TicketFilter {
    pub status: Option<TicketStatus>,
    pub assignee: Option<StaffId>,
}
