//! Reaching a person, and who may speak while staff hold a conversation.

use agent_api::Role;
use futures_util::future::join_all;

use crate::support::*;

async fn act(staff: &Client, ticket: &str, action: &str) -> testkit::http::Response {
    staff.post(&format!("{ticket}/{action}"), json!({})).await
}

async fn reply(staff: &Client, ticket: &str, words: &str) -> testkit::http::Response {
    staff.post(&format!("{ticket}/replies"), message(words)).await
}

#[tokio::test]
async fn the_model_hands_off_once_with_its_summary_and_keeps_answering() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    for _ in 0..2 {
        let turn = chat.exchange_for_tool(
            &shop.model,
            "I need your manager",
            "handoff_to_human",
            json!({"summary": "Kettle leaks"}),
        );
        assert_eq!(turn.await.reply()["text"], "I'm asking a member of our team to join.");
    }
    let tickets = join_all((0..5).map(|_| chat.hand_off())).await;
    assert!(tickets.iter().all(|ticket| *ticket == tickets[0]));
    assert_eq!(column(&chat.messages().await, "role"), ["customer", "assistant", "notice", "customer", "assistant"]);
    let queue = items(shop.staff("Ann").await.get("/v1/desk/tickets?queue=open").await.ok());
    assert_eq!((column(&queue, "summary"), column(&queue, "customer_name")), (vec!["Kettle leaks"], vec!["张三"]));
    chat.exchange(&shop.model, "meanwhile, any kettles?", "Three.").await;
}

#[tokio::test]
async fn asking_for_a_person_does_not_wait_for_a_model_that_hangs() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let turn = chat.ask("where is my parcel").await;
    shop.model.next().await.hung_up_after(chat.send("转人工")).await;
    assert_eq!(turn.finish().await.reply()["intent"], "handoff");
    assert_eq!(chat.get("").await.ok()["ticket"]["status"], "open");
}

#[tokio::test]
async fn a_request_made_while_staff_were_there_opens_no_second_ticket() {
    let shop = Shop::start().await;
    let (chat, ann) = (shop.chat().await, shop.staff("Ann").await);
    let ticket = chat.hand_off().await;
    act(&ann, &ticket, "claim").await.ok();
    chat.send("人工").await;
    act(&ann, &ticket, "close").await.ok();
    assert_eq!(chat.wait_for_messages(5).await[4]["offer_handoff"], true);
    assert!(!shop.audit().await.iter().any(|line| line.starts_with("handoff_to_human")));
}

#[tokio::test]
async fn of_rival_claims_one_wins_and_only_the_holder_can_act() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let ticket = chat.hand_off().await;
    let staff = join_all(["Ann", "Bob", "Cy", "Di"].map(|name| shop.staff(name))).await;
    reply(&staff[0], &ticket, "too early").await.problem(409, "ticket_unclaimed");

    let claims = join_all(staff.iter().map(|member| act(member, &ticket, "claim"))).await;
    let winner = claims.iter().position(|claim| claim.status == 200).unwrap();
    assert_eq!(claims.iter().filter(|claim| claim.body["code"] == "ticket_taken").count(), 3);
    let (winner, loser) = (&staff[winner], &staff[(winner + 1) % 4]);
    reply(loser, &ticket, "me too").await.problem(403, "not_assignee");
    act(loser, &ticket, "close").await.problem(403, "not_assignee");
    act(winner, &ticket, "claim").await.ok();
    assert_eq!(items(winner.get("/v1/desk/tickets?queue=mine").await.ok()).len(), 1);
    assert_eq!(items(loser.get("/v1/desk/tickets?queue=mine").await.ok()).len(), 0);

    let once = message("Hello");
    for _ in 0..2 {
        winner.post(&format!("{ticket}/replies"), once.clone()).await.ok();
    }
    act(&Client::new(shop.agent.url(), shop.staff_token("Sue", Role::Supervisor).await), &ticket, "close").await.ok();
    reply(winner, &ticket, "too late").await.problem(409, "ticket_closed");
    assert_eq!(column(&chat.messages().await, "role"), ["notice", "notice", "staff", "notice"]);
    let audit = shop.audit().await;
    assert_eq!(audit.iter().filter(|line| line.ends_with("refused")).count(), 7, "{audit:?}");
}

#[tokio::test]
async fn the_model_never_talks_over_staff_on_any_replica() {
    let shop = Shop::start().await;
    let replica = shop.replica().await;
    for desk_url in [shop.agent.url(), replica.url()] {
        let chat = shop.chat().await;
        let ticket = chat.hand_off().await;
        let ann = Client::new(desk_url, shop.staff_token("Ann", Role::Agent).await);
        let mut turn = chat.ask("buy two please").await;
        let mut call = shop.model.next().await;
        call.words("Let me");
        turn.next_named("delta").await;

        act(&ann, &ticket, "claim").await.ok();
        call.calls("create_order_draft", purchase(2));
        assert!(turn.finish().await.messages.is_empty());
        reply(&ann, &ticket, "Ann here.").await.ok();
        assert!(chat.ask("thanks").await.finish().await.messages.is_empty());
        assert_eq!(column(&chat.messages().await, "role"), ["notice", "customer", "notice", "staff", "customer"]);
        shop.model.assert_idle().await;
    }
}

#[tokio::test]
async fn a_claim_hangs_up_on_the_model_and_keeps_its_calls_on_record() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let (ticket, ann) = (chat.hand_off().await, shop.staff("Ann").await);
    chat.send("check A1001").await;
    shop.model.next().await.calls("get_order", json!({"order_id": "A1001"}));
    shop.model.next().await.hung_up_after(act(&ann, &ticket, "claim")).await;
    eventually("the call's record", async || shop.audit().await.contains(&"get_order ok".to_owned()).then_some(()))
        .await;
}

#[tokio::test]
async fn after_a_close_the_model_knows_what_staff_said_and_that_the_request_is_finished() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    chat.ask("Human please").await.finish().await;
    let (ticket, ann) = (chat.hand_off().await, shop.staff("Ann").await);
    act(&ann, &ticket, "claim").await.ok();
    chat.send("my kettle leaks").await;
    reply(&ann, &ticket, "I will send a new lid on Monday.").await.ok();
    act(&ann, &ticket, "close").await.ok();
    assert_eq!(chat.get("").await.ok()["answering"], false);

    let request = chat.exchange(&shop.model, "what is shipping to Beijing?", "Free.").await.to_string();
    let order = [
        "Human please",
        "my kettle leaks",
        "new lid on Monday",
        "request for a person is finished",
        "what is shipping",
    ];
    assert!(order.map(|words| request.find(words).unwrap()).is_sorted(), "{request}");
    assert_ne!(chat.hand_off().await, ticket);
}

#[tokio::test]
async fn what_staff_leave_unanswered_goes_to_the_model() {
    let shop = Shop::start().await;
    let ann = shop.staff("Ann").await;
    for leaving in ["release", "close"] {
        let chat = shop.chat().await;
        let ticket = chat.hand_off().await;
        act(&ann, &ticket, "claim").await.ok();
        chat.send("one more thing").await;
        act(&ann, &ticket, leaving).await.ok();
        let call = shop.model.next().await;
        assert!(call.last_text().ends_with("one more thing"));
        call.says("Go on.");
        assert_eq!(chat.wait_for_messages(5).await[4]["text"], "Go on.");
    }
}
