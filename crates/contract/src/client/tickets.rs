//! Calls on tickets.

use platform::{
    Problem,
    page::{Page, Paging},
};
use reqwest::Method;

use super::{Caller, send};
use crate::{OpenTicket, Ticket, TicketAction, TicketActor, TicketFilter, TicketId};

pub struct Tickets {
    pub(super) caller: Caller,
}

impl Tickets {
    /// The ticket with this id if there is one, else the conversation's unclosed one, else a new one.
    pub async fn open(&self, ticket: &OpenTicket) -> Result<Ticket, Problem> {
        send(self.caller.request(Method::POST, &["tickets"])?.json(ticket)).await
    }

    pub async fn list(&self, filter: &TicketFilter, paging: &Paging) -> Result<Page<Ticket>, Problem> {
        send(self.caller.request(Method::GET, &["tickets"])?.query(filter).query(paging)).await
    }

    pub async fn get(&self, id: TicketId) -> Result<Ticket, Problem> {
        send(self.caller.request(Method::GET, &["tickets", &id.to_string()])?).await
    }

    pub async fn act(&self, id: TicketId, action: TicketAction, actor: &TicketActor) -> Result<Ticket, Problem> {
        send(self.caller.request(Method::POST, &["tickets", &id.to_string(), action.as_ref()])?.json(actor)).await
    }
}
