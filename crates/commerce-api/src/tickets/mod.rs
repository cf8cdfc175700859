//! Tickets: a conversation's request for a person. Only the Agent API changes them, since it must silence the model.

mod store;
mod transition;

use actix_web::{HttpResponse, get, http::StatusCode, post, web};
use contract::{
    OpenTicket, Ticket, TicketAction, TicketActor, TicketFilter, TicketId,
    access::{Customers, Scope},
};
use platform::{
    Problem,
    http::Body,
    page::{Page, Paging},
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{Service, access::Caller, refusal::check_length};

const MAX_SUMMARY_CHARS: usize = 10_000;

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(open_ticket).service(list_tickets).service(get_ticket).service(act_on_ticket);
}

/// Tickets are also open to a token that may read every customer's records.
fn require_reader(caller: &Caller) -> Result<(), Problem> {
    let reads_all = *caller.customers() == Customers::All && caller.require(Scope::Read).is_ok();
    if reads_all { Ok(()) } else { caller.require(Scope::Tickets) }
}

/// Finds the ticket with this id, else the conversation's unclosed one, else opens one.
#[utoipa::path(
    tag = "tickets",
    request_body = OpenTicket,
    security(("service" = ["tickets"])),
    responses(
        (status = 200, description = "The ticket that was there already.", body = Ticket),
        (status = 201, description = "A new ticket.", body = Ticket),
    )
)]
#[post("/v1/tickets")]
async fn open_ticket(
    caller: Caller,
    service: web::Data<Service>,
    body: Body<OpenTicket>,
) -> Result<HttpResponse, Problem> {
    caller.require(Scope::Tickets)?;
    check_length("summary", &body.0.summary, MAX_SUMMARY_CHARS)?;
    let (ticket, is_new) = store::open(&mut *service.db.conn().await?, &body.0).await?;
    service.feed.wake();
    Ok(HttpResponse::build(if is_new { StatusCode::CREATED } else { StatusCode::OK }).json(ticket))
}

/// Open tickets come oldest first, and all other lists newest first.
#[utoipa::path(
    tag = "tickets",
    params(TicketFilter, Paging),
    security(("service" = ["tickets"]), ("service" = ["read"])),
    responses((status = 200, description = "A page of tickets.", body = Page<Ticket>))
)]
#[get("/v1/tickets")]
async fn list_tickets(
    caller: Caller,
    service: web::Data<Service>,
    filter: web::Query<TicketFilter>,
    paging: web::Query<Paging>,
) -> Result<web::Json<Page<Ticket>>, Problem> {
    require_reader(&caller)?;
    store::list(&mut *service.db.conn().await?, &filter, &paging).await.map(web::Json)
}

/// One ticket.
#[utoipa::path(
    tag = "tickets",
    security(("service" = ["tickets"]), ("service" = ["read"])),
    responses((status = 200, description = "The ticket.", body = Ticket))
)]
#[get("/v1/tickets/{ticket}")]
async fn get_ticket(
    caller: Caller,
    service: web::Data<Service>,
    ticket: web::Path<TicketId>,
) -> Result<web::Json<Ticket>, Problem> {
    require_reader(&caller)?;
    store::find(&mut *service.db.conn().await?, *ticket).await.map(web::Json)
}

/// Claims, releases or closes a ticket. Repeating an action that has taken effect changes nothing.
#[utoipa::path(
    tag = "tickets",
    request_body = TicketActor,
    security(("service" = ["tickets"])),
    responses((status = 200, description = "The ticket afterwards.", body = Ticket))
)]
#[post("/v1/tickets/{ticket}/{action}")]
async fn act_on_ticket(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(TicketId, TicketAction)>,
    body: Body<TicketActor>,
) -> Result<web::Json<Ticket>, Problem> {
    caller.require(Scope::Tickets)?;
    let (id, action) = path.into_inner();
    let ticket = store::act(&mut *service.db.conn().await?, id, action, &body.0).await?;
    service.feed.wake();
    Ok(web::Json(ticket))
}
