//! Tickets, through the typed client that the Agent API uses.

use contract::{
    Assignee, ConversationId, OpenTicket, StaffId, TicketAction, TicketActor, TicketFilter, TicketId, TicketStatus,
    access::{Customers, Scope, service_keys},
    client::{Commerce, Tickets},
};
use futures_util::future::join_all;
use platform::page::Paging;
use serde_json::json;

use crate::shop::{Shop, each};

fn tickets(shop: &Shop) -> Tickets {
    Commerce::new(&shop.running.url(), service_keys(&shop.source).unwrap()).unwrap().tickets()
}

fn request(conversation: ConversationId) -> OpenTicket {
    OpenTicket { id: TicketId::mint(), conversation, customer: "ada".parse().unwrap(), summary: "转人工".into() }
}

fn staff(name: &str, supervisor: bool) -> TicketActor {
    TicketActor { staff: Assignee { id: StaffId::mint(), name: name.into() }, supervisor }
}

#[tokio::test]
async fn a_conversation_has_one_unclosed_ticket() {
    let shop = Shop::open().await;
    let (tickets, conversation) = (tickets(&shop), ConversationId::mint());
    let requests: Vec<_> = (0..10).map(|_| request(conversation)).collect();
    let opened: Vec<_> = join_all(requests.iter().map(|request| tickets.open(request))).await;
    assert!(opened.iter().all(|ticket| *ticket == opened[0]));
    let first = opened[0].clone().unwrap();
    assert_eq!(first.customer_name.as_deref(), Some("Ada Example"));

    let closed = tickets.act(first.id, TicketAction::Close, &staff("Lee", true)).await.unwrap();
    let second = tickets.open(&request(conversation)).await.unwrap();
    assert!(second.id != first.id && first.revision < closed.revision && closed.revision < second.revision);
    assert_eq!(tickets.open(&OpenTicket { id: first.id, ..request(conversation) }).await.unwrap(), closed);
    let reused = tickets.open(&OpenTicket { id: first.id, ..request(ConversationId::mint()) }).await;
    assert_eq!(reused.unwrap_err().code, "ticket_id_taken");
    assert_eq!(shop.event_types().await, json!(["store.imported", "ticket.opened", "ticket.closed", "ticket.opened"]));
}

#[tokio::test]
async fn of_many_claims_one_wins_and_the_rest_learn_who() {
    let shop = Shop::open().await;
    let tickets = tickets(&shop);
    let id = tickets.open(&request(ConversationId::mint())).await.unwrap().id;
    let rivals: Vec<_> = (0..20).map(|n| staff(&format!("Agent {n}"), n % 2 == 0)).collect();
    let answers = join_all(rivals.iter().map(|rival| tickets.act(id, TicketAction::Claim, rival))).await;
    let holder = tickets.get(id).await.unwrap().assignee.unwrap();
    for (rival, answer) in rivals.iter().zip(answers) {
        assert_eq!(answer.is_ok(), rival.staff == holder);
        if let Err(lost) = answer {
            assert_eq!(
                (lost.status, lost.code.as_str(), &lost.facts["assignee"]),
                (409, "ticket_taken", &json!(holder))
            );
            assert!(lost.detail.contains(&holder.name));
        }
    }
}

#[tokio::test]
async fn every_action_by_everyone_in_every_state_has_its_answer() {
    use TicketAction::{Claim, Close, Release};
    let shop = Shop::open().await;
    let tickets = tickets(&shop);
    let [holder, other, supervisor] = [staff("Sam", false), staff("Kim", false), staff("Lee", true)];
    for (history, action, answers) in [
        (&[][..], Claim, ["assigned", "assigned", "assigned"]),
        (&[], Release, ["open", "open", "open"]),
        (&[], Close, ["409 ticket_unclaimed", "409 ticket_unclaimed", "closed"]),
        (&[Claim], Claim, ["assigned", "409 ticket_taken", "409 ticket_taken"]),
        (&[Claim], Release, ["open", "403 not_assignee", "open"]),
        (&[Claim], Close, ["closed", "403 not_assignee", "closed"]),
        (&[Claim, Close], Claim, ["409 ticket_closed"; 3]),
        (&[Claim, Close], Release, ["409 ticket_closed"; 3]),
        (&[Claim, Close], Close, ["closed", "403 not_assignee", "closed"]),
    ] {
        for (actor, expected) in [&holder, &other, &supervisor].into_iter().zip(answers) {
            let mut before = tickets.open(&request(ConversationId::mint())).await.unwrap();
            for earlier in history {
                before = tickets.act(before.id, *earlier, &holder).await.unwrap();
            }
            let answer = tickets.act(before.id, action, actor).await;
            let got = answer
                .as_ref()
                .map_or_else(|no| format!("{} {}", no.status, no.code), |ticket| ticket.status.to_string());
            assert_eq!(got, expected, "{action} by {} after {history:?}", actor.staff.name);
            assert_eq!(tickets.act(before.id, action, actor).await, answer);
            let after = tickets.get(before.id).await.unwrap();
            assert_eq!(after == before, after.status == before.status);
        }
    }
    assert_eq!(tickets.act(TicketId::mint(), Claim, &holder).await.unwrap_err().code, "ticket_not_found");
}

#[tokio::test]
async fn the_queue_is_oldest_first_and_other_lists_newest_first() {
    let shop = Shop::open().await;
    let (tickets, sam) = (tickets(&shop), staff("Sam", false));
    let mut ids = Vec::new();
    for _ in 0..4 {
        let stranger = OpenTicket { customer: "unknown".parse().unwrap(), ..request(ConversationId::mint()) };
        ids.push(tickets.open(&stranger).await.unwrap().id);
    }
    tickets.act(ids[1], TicketAction::Claim, &sam).await.unwrap();
    for (status, assignee, expected) in [
        (Some(TicketStatus::Open), None, &[0, 2, 3][..]),
        (None, None, &[3, 2, 1, 0]),
        (None, Some(sam.staff.id), &[1]),
    ] {
        let (mut listed, mut paging) = (Vec::new(), Paging::first(2));
        loop {
            let page = tickets.list(&TicketFilter { status, assignee }, &paging).await.unwrap();
            listed.extend(page.items.iter().map(|ticket| ticket.id));
            let Some(next) = page.next else { break };
            paging.after = Some(next);
        }
        assert_eq!(listed, expected.iter().map(|n| ids[*n]).collect::<Vec<_>>());
    }

    assert_eq!(each(&shop.api.get("/v1/tickets?status=assigned").await.ok()["items"], "id"), json!([ids[1]]));
    shop.api.post(&format!("/v1/tickets/{}/close", ids[1]), json!(sam)).await.problem(403, "missing_scope");
    let shopper = shop.client(Customers::Only("ada".parse().unwrap()), &[Scope::Read, Scope::Draft]);
    shopper.get("/v1/tickets").await.problem(403, "missing_scope");
    shopper.get(&format!("/v1/tickets/{}", ids[0])).await.problem(403, "missing_scope");
}
