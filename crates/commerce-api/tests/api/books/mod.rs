//! Several actors do random things to one customer's orders at once. Between rounds, the books must balance.

mod audit;

use std::{cell::RefCell, collections::BTreeSet};

use contract::{DraftKind, RefundStatus, ReturnStatus};
use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use strum::VariantArray;
use testkit::http::Response;
use uuid::Uuid;

use crate::{
    after_sales::{tees, text},
    shop::{Shop, store, with},
};

const SKUS: [&str; 3] = ["S", "M", "L"];
const GIFT_BALANCE: i64 = 40_000;
const ACTORS: u64 = 4;
const MIN_ROUNDS: u64 = 8;
const MAX_ROUNDS: u64 = 100;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Anything may be refused, but nothing may break.
fn accepted(response: Response) -> Option<Value> {
    assert!([200, 201, 409, 422].contains(&response.status), "{} {}", response.status, response.body);
    assert_ne!(response.body["code"], "invalid_input", "{}", response.body);
    (response.status < 300).then_some(response.body)
}

struct Play<'a> {
    shop: &'a Shop,
    confirmed: RefCell<Vec<Value>>,
    credited: RefCell<Vec<Value>>,
}

impl Play<'_> {
    async fn step(&self, rng: &mut StdRng) {
        let orders = self.shop.api.get("/v1/customers/ada/orders?limit=6").await.ok();
        let live: Vec<_> = list(&orders["items"]).iter().filter(|order| order["allowed"] != json!([])).collect();
        let order = live.choose(rng).copied().unwrap_or(&orders["items"][0]);
        let (number, api) = (text(&order["number"]), &self.shop.api);
        let unsettled = |entry: &&Value| {
            !["refunded", "rejected", "cancelled", "completed", "withdrawn"].contains(&text(&entry["status"]))
        };
        let mut id_in = |entries: &str| {
            let open: Vec<_> = list(&order[entries]).iter().filter(unsettled).collect();
            open.choose(rng).map(|entry| entry["id"].clone())
        };
        let (refund, sent) = (id_in("refunds"), id_in("returns"));
        match (rng.random_range(0..40), &refund, &sent) {
            (0..12, Some(id), _) => {
                let actions =
                    ["hand_off", "approve", "approve", "reject", "retry", "cancel", "mark_paid", "mark_failed"];
                accepted(self.shop.act("refunds", id, actions.choose(rng).unwrap()).await);
            }
            (12..22, _, Some(id)) => {
                let actions = ["approve", "reject", "receive", "receive", "keep_items"];
                accepted(self.shop.act("returns", id, actions.choose(rng).unwrap()).await);
            }
            (22..28, ..) => {
                accepted(self.shop.ship(number, json!({"tracking": "T1"})).await);
                accepted(self.shop.deliver(number, json!({})).await);
            }
            (28, ..) => {
                let kind = ["shipping", "goodwill"].choose(rng);
                let credit = json!({"id": Uuid::new_v4(), "kind": kind, "amount": rng.random_range(1..500)});
                let given = accepted(api.post(&format!("/v1/orders/{number}/credits"), credit).await);
                self.credited.borrow_mut().extend(given.map(|_| order["number"].clone()));
            }
            _ => self.carry_out(request(rng, order, refund, sent)).await,
        }
    }

    async fn carry_out(&self, request: Value) {
        let Some(draft) = accepted(self.shop.draft(request).await) else { return };
        let (one, twin) = tokio::join!(self.shop.decide(&draft, "confirm"), self.shop.decide(&draft, "confirm"));
        assert_eq!(one.body, twin.body);
        self.confirmed.borrow_mut().extend(accepted(one));
    }
}

/// Mostly of a kind that the order allows.
fn request(rng: &mut StdRng, order: &Value, refund: Option<Value>, sent: Option<Value>) -> Value {
    use DraftKind::*;
    let kind = match (rng.random_range(0..10), list(&order["allowed"]).choose(rng)) {
        (0..2, _) | (_, None) => PlaceOrder,
        (2, _) => *DraftKind::VARIANTS.choose(rng).unwrap(),
        (_, Some(allowed)) => text(&allowed["kind"]).parse().unwrap(),
    };
    let mut lines = Vec::new();
    for _ in 0..rng.random_range(1..=2) {
        let (bought, any) = (&list(&order["lines"]).choose(rng).unwrap()["sku"], SKUS.choose(rng));
        lines.push(match kind {
            PlaceOrder => json!({"sku": any, "quantity": rng.random_range(1..4)}),
            ChangeItems | ExchangeItems => json!({"sku": bought, "quantity": 1, "new_sku": any}),
            _ => json!({"sku": bought, "quantity": 1}),
        });
    }
    let (number, fault) = (&order["number"], ["damaged", "missing"].choose(rng));
    let method =
        ["gift", "gift", "card", "manual"].choose(rng).filter(|_| kind == ChangePayment || rng.random_bool(0.7));
    let address = json!({"line1": format!("{} Some Street", rng.random_range(0..99))});
    let fields = match (kind, refund, sent) {
        (PlaceOrder, ..) => json!({"region": "sh", "lines": lines, "method": method}),
        (CancelOrder, ..) => json!({"order": number, "reason": "Because"}),
        (ChangeAddress, ..) => json!({"order": number, "address": address}),
        (ChangePayment, ..) => json!({"order": number, "method": method}),
        (ChangeItems | ExchangeItems | ReturnItems, ..) => json!({"order": number, "lines": lines, "method": method}),
        (ReplaceItems, ..) => json!({"order": number, "lines": lines, "fault": fault, "reason": "Because"}),
        (Refund, ..) => {
            let (lines, fault) = (rng.random_bool(0.7).then_some(lines), fault.filter(|_| rng.random_bool(0.3)));
            json!({"order": number, "lines": lines, "fault": fault, "reason": "Because"})
        }
        (WithdrawRefund, Some(id), _) => json!({"refund": id}),
        (TrackReturn, _, Some(id)) => json!({"return": id, "tracking": address["line1"]}),
        (WithdrawReturn, _, Some(id)) => json!({"return": id}),
        _ => return json!({"kind": ChangeDefaultAddress, "address": address}),
    };
    with(fields, json!({"kind": kind}))
}

#[tokio::test]
async fn stock_gift_cards_and_money_add_up_after_any_mix_of_drafts_and_decisions() {
    let order = json!({
        "region": "sh", "lines": [{"sku": "M", "quantity": 7, "unit_price": 601}, {"sku": "L", "quantity": 3, "unit_price": 997}],
        "discount": 1000, "tax": 555, "shipping": 800,
        "payments": [{"method": "manual", "amount": 2000}, {"method": "card", "amount": 5553}],
    });
    let shop = Shop::with_tees(order).await;
    let mut ada = store()["customers"][0].take();
    ada["payment_methods"][1]["balance"] = json!(GIFT_BALANCE);
    shop.import(&with(tees(600), json!({"customers": [ada]}))).await;

    // The run goes on until every kind has been confirmed and every status reached. Only a job makes a return expire.
    let kinds = DraftKind::VARIANTS.iter().map(ToString::to_string);
    let refunds = RefundStatus::VARIANTS.iter().map(|status| format!("refund.{status}"));
    let returns = ReturnStatus::VARIANTS.iter().filter(|status| **status != ReturnStatus::Expired);
    let mut unseen: BTreeSet<_> =
        kinds.chain(refunds).chain(returns.map(|status| format!("return.{status}"))).collect();
    let play = Play { shop: &shop, confirmed: RefCell::default(), credited: RefCell::default() };
    for round in 0..MAX_ROUNDS {
        let act = async |actor| {
            let mut rng = StdRng::seed_from_u64(round * ACTORS + actor);
            for _ in 0..10 {
                play.step(&mut rng).await;
            }
        };
        join_all((0..ACTORS).map(act)).await;
        let (confirmed, credited) = (play.confirmed.borrow().clone(), play.credited.borrow().clone());
        let events = audit::check(&shop, &confirmed, &credited).await;
        for seen in confirmed.iter().map(|draft| &draft["kind"]).chain(events.iter().map(|event| &event["type"])) {
            unseen.remove(text(seen));
        }
        if unseen.is_empty() && round + 1 >= MIN_ROUNDS {
            return;
        }
        shop.db.execute("UPDATE payments SET status = 'collected' WHERE status = 'due' AND amount > 0").await;
        shop.import(&tees(600 + 37 * i64::try_from(round % 5).unwrap())).await;
    }
    panic!("the run never reached {unseen:?}");
}
