//! A ticket goes `open → assigned → closed`, and back to `open` on release.

use contract::{NextStep, Ticket, TicketAction, TicketActor, TicketStatus};
use platform::Problem;

use crate::refusal::Refusal;

/// The status after `action`. It is the present one when the action has already taken effect.
pub fn next(ticket: &Ticket, action: TicketAction, actor: &TicketActor) -> Result<TicketStatus, Problem> {
    use {TicketAction::*, TicketStatus::*};
    let is_theirs = ticket.assignee.as_ref().is_some_and(|assignee| assignee.id == actor.staff.id);
    let may_end = is_theirs || actor.supervisor;
    let holder = ticket.assignee.as_ref().map_or("", |assignee| &assignee.name);
    let (refusal, step) = match (ticket.status, action) {
        (Open, Claim) => return Ok(Assigned),
        (Assigned, Claim) if is_theirs => return Ok(Assigned),
        (Open, Release) => return Ok(Open),
        (Assigned, Release) if may_end => return Ok(Open),
        (_, Close) if may_end => return Ok(Closed),
        (Open, Close) => {
            let detail = "Nobody holds this ticket. Claim it first, or ask a supervisor to close it.";
            (Problem::conflict("ticket_unclaimed", detail), NextStep::ClaimTicket)
        }
        (Assigned, Claim) => {
            let detail = format!("{holder} has claimed this ticket. Take another, or ask them to release it.");
            (Problem::conflict("ticket_taken", detail), NextStep::Reload)
        }
        (Assigned, Release) | (Assigned | Closed, Close) => {
            let detail = format!("This ticket is {holder}'s. Only they or a supervisor can {action} it.");
            (Problem::forbidden("not_assignee", detail), NextStep::Reload)
        }
        (Closed, Claim | Release) => (
            Problem::conflict("ticket_closed", format!("{holder} has closed this ticket. Take another.")),
            NextStep::Reload,
        ),
    };
    Err(refusal.with("assignee", &ticket.assignee).with("ticket", ticket).next(&[step]))
}
