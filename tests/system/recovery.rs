//! Lost answers, lost connections and lost replicas.

use crate::support::*;

async fn audit_settles(shop: &Shop) -> Vec<String> {
    shop.link.lose_answers_to_writes(false);
    shop.make_intents_due().await;
    eventually("every intent to close", async || {
        Some(shop.audit().await).filter(|all| !all.iter().any(|it| it.ends_with("started")))
    })
    .await
}

#[tokio::test]
async fn a_confirmation_whose_answer_was_lost_is_finished_once() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let draft = chat.buy(2).await;
    shop.link.lose_answers_to_writes(true);
    chat.decide(&draft, "confirm").await.problem(503, "commerce_unavailable");
    assert_eq!(column(&chat.drafts().await, "status"), ["confirming"]);

    assert_eq!(audit_settles(&shop).await, ["create_draft ok", "confirm_draft ok"]);
    assert_eq!(column(&chat.drafts().await, "status"), ["confirmed"]);
    assert_eq!((chat.messages().await.len(), shop.order_count().await), (2, 3));
}

#[tokio::test]
async fn a_handoff_and_a_claim_whose_answers_were_lost_reach_the_conversation() {
    let shop = Shop::start().await;
    let (chat, ann) = (shop.chat().await, shop.staff("Ann").await);
    shop.link.lose_answers_to_writes(true);
    chat.ask("转人工").await.finish().await;
    assert_eq!(audit_settles(&shop).await, ["handoff_to_human ok"]);
    let tickets = items(ann.get("/v1/desk/tickets?queue=all").await.ok());
    assert_eq!((tickets.len(), column(&chat.messages().await, "role")), (1, vec!["customer", "assistant", "notice"]));

    shop.link.lose_answers_to_writes(true);
    let claim = format!("/v1/desk/tickets/{}/claim", text(&tickets[0]["id"]));
    ann.post(&claim, json!({})).await.problem(503, "commerce_unavailable");
    assert_eq!(audit_settles(&shop).await, ["handoff_to_human ok", "claim_ticket ok"]);
    assert_eq!(chat.get("").await.ok()["ticket"]["status"], "assigned");
}

#[tokio::test]
async fn a_turn_that_was_taken_over_cannot_commit() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    chat.send("anyone there").await;
    let stalled = shop.model.next().await;
    shop.database.execute("UPDATE agent.conversations SET fence = gen_random_uuid(), lease_until = now()").await;
    let successor = shop.model.next().await;
    stalled.says("From the stalled replica.");
    successor.says("From its successor.");
    chat.wait_for_messages(2).await;
    chat.exchange(&shop.model, "thanks", "Welcome.").await;
    assert_eq!(column(&chat.messages().await, "text"), ["anyone there", "From its successor.", "thanks", "Welcome."]);
}

#[tokio::test]
async fn a_slow_turn_keeps_its_lease() {
    let shop = Shop::with(&[("COUNTERHAND_TURN__LEASE_SECONDS", "3")]).await;
    let turn = shop.chat().await.ask("take your time").await;
    let call = shop.model.next().await;
    let renewed = "SELECT takeovers FROM agent.conversations WHERE lease_until > updated_at + interval '6 seconds'";
    assert_eq!(eventually("renewals", async || shop.database.query_json(renewed).await.pop()).await["takeovers"], 0);
    call.says("Done.");
    assert_eq!(turn.finish().await.reply()["text"], "Done.");
}

#[tokio::test]
async fn a_turn_that_keeps_failing_goes_to_a_person() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    chat.send("this kills replicas").await;
    let _stalled = shop.model.next().await;
    shop.database
        .execute("UPDATE agent.conversations SET fence = gen_random_uuid(), lease_until = now(), takeovers = 3")
        .await;
    let messages = chat.wait_for_messages(3).await;
    assert_eq!([&messages[1]["intent"], &messages[2]["ticket"]["status"]], ["handoff", "open"]);
}

#[tokio::test]
async fn both_services_outlive_their_database_connections() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    chat.buy(1).await;
    let ours = "FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'counterhand-%'";
    shop.database.execute(&format!("SELECT pg_terminate_backend(pid, 10000) {ours}")).await;
    for client in [&chat.client, &shop.commerce] {
        eventually("readiness", async || (client.get("/readyz").await.status == 200).then_some(())).await;
    }
    chat.decide(&chat.buy(1).await, "confirm").await.ok();
}

#[tokio::test]
async fn a_lock_that_is_never_released_costs_a_refusal_and_not_the_pool() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    shop.database.execute("BEGIN; SELECT FROM agent.conversations FOR UPDATE").await;
    chat.post("/messages", message("stuck")).await.problem(503, "busy");
    shop.database.execute("ROLLBACK").await;
    chat.exchange(&shop.model, "again", "Here.").await;
}

#[tokio::test]
async fn a_stop_lets_the_turn_under_way_finish() {
    let shop = Shop::start().await;
    let replica = shop.replica().await;
    let turn = shop.chat().await.through(customer_client(&replica.url(), "c1")).ask("quick question").await;
    let call = shop.model.next().await;
    let (_, turn) = tokio::join!(biased; replica.stop(), async {
        call.says("Quick answer.");
        turn.finish().await
    });
    assert_eq!(turn.reply()["text"], "Quick answer.");
}

#[tokio::test]
async fn a_schema_from_a_newer_version_is_refused() {
    let shop = Shop::start().await;
    shop.database.execute("INSERT INTO agent.__diesel_schema_migrations (version) VALUES ('9999')").await;
    assert!(agent_api::migrate(&shop.source).await.unwrap_err().to_string().contains("newer Counterhand"));
}
