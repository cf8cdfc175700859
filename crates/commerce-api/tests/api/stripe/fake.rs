//! A Stripe that keeps state, honours idempotency keys and misbehaves on request. Webhooks wait in an outbox until a
//! test delivers them, in any order and as often as it likes.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use actix_web::{App, HttpRequest, HttpResponse, HttpServer, http::StatusCode, web};
use serde_json::{Value, json};

pub const KEY: &str = "sk_test_made_up";

type Params = BTreeMap<String, String>;
type Reply = (u16, Value);

/// What goes wrong with a POST.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// It is carried out, and the connection breaks.
    LoseResponse,
    /// The connection breaks before anything is done.
    LoseRequest,
    /// It is carried out, and its key answers 500 from then on.
    ErrorAfter,
    /// Nothing is done, and its key answers 500 from then on.
    ErrorBefore,
    RateLimit,
}

#[derive(Default)]
pub struct Account {
    pub sessions: Vec<Value>,
    pub intents: Vec<Value>,
    pub refunds: Vec<Value>,
    pub outbox: Vec<Value>,
    /// The path and idempotency key of every POST.
    pub posts: Vec<(String, String)>,
    pub mishaps: VecDeque<Mishap>,
    /// Clearing it is what 24 hours do.
    pub keys: HashMap<String, (Params, Reply)>,
    pub refunds_stay_pending: bool,
    /// Lists answer 500.
    pub lists_are_down: bool,
    /// The key has been revoked.
    pub locked: bool,
    /// The customer pays just as the page is being expired.
    pub pay_before_expiry: bool,
    events: usize,
}

pub struct Fake {
    pub url: String,
    account: Arc<Mutex<Account>>,
}

impl Fake {
    pub fn start() -> Self {
        let account = Arc::<Mutex<Account>>::default();
        let shared = web::Data::from(account.clone());
        let server = HttpServer::new(move || App::new().app_data(shared.clone()).default_service(web::to(serve)));
        let server = server.workers(1).disable_signals().bind(("127.0.0.1", 0)).unwrap();
        let url = format!("http://{}", server.addrs()[0]);
        tokio::spawn(server.run());
        Self { url, account }
    }

    pub fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap()
    }
}

async fn serve(request: HttpRequest, body: web::Bytes, account: web::Data<Mutex<Account>>) -> HttpResponse {
    let mut account = account.lock().unwrap();
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap()).unwrap_or_default();
    let params = |text: &[u8]| url::form_urlencoded::parse(text).into_owned().collect::<Params>();
    let reply = if account.locked || header("authorization") != format!("Bearer {KEY}") {
        Some(error(401, "invalid_request_error", "", &format!("Invalid API Key provided: {}", header("authorization"))))
    } else if request.method() == "GET" {
        Some(account.get(request.path(), &params(request.query_string().as_bytes())))
    } else {
        account.post(request.path(), header("idempotency-key"), params(&body))
    };
    match reply {
        Some((status, body)) => HttpResponse::build(StatusCode::from_u16(status).unwrap()).json(body),
        None => HttpResponse::Ok().streaming(futures_util::stream::iter([Err::<web::Bytes, _>("the link broke")])),
    }
}

fn error(status: u16, kind: &str, code: &str, message: &str) -> Reply {
    (status, json!({"error": {"type": kind, "code": (!code.is_empty()).then_some(code), "message": message}}))
}

fn invalid(code: &str, message: &str) -> Reply {
    error(400, "invalid_request_error", code, message)
}

fn outage() -> Reply {
    error(500, "api_error", "", "An unknown error occurred.")
}

fn metadata(params: &Params) -> Value {
    let pairs = params.iter().filter_map(|(name, value)| Some((name.strip_prefix("metadata[")?, value)));
    pairs.map(|(name, value)| (name.trim_end_matches(']'), value.as_str())).collect()
}

fn by_id<'a>(objects: &'a mut [Value], id: &str) -> Option<&'a mut Value> {
    objects.iter_mut().find(|object| object["id"] == id)
}

impl Account {
    fn get(&mut self, path: &str, query: &Params) -> Reply {
        let found = match path.split('/').collect::<Vec<_>>()[2..] {
            ["refunds"] | ["checkout", "sessions"] if self.lists_are_down => return outage(),
            ["refunds"] => Some(list(&self.refunds, query)),
            ["checkout", "sessions"] => Some(list(&self.sessions, query)),
            ["refunds", id] => by_id(&mut self.refunds, id).cloned(),
            ["checkout", "sessions", id] => by_id(&mut self.sessions, id).cloned().map(|mut session| {
                let expands =
                    query.iter().any(|(name, value)| name.starts_with("expand[") && value == "payment_intent");
                if let Some(intent) = session["payment_intent"].as_str().filter(|_| expands) {
                    session["payment_intent"] = by_id(&mut self.intents, intent).unwrap().clone();
                }
                session
            }),
            _ => None,
        };
        found.map_or_else(|| error(404, "invalid_request_error", "resource_missing", "No such object."), |it| (200, it))
    }

    /// None is a broken connection.
    fn post(&mut self, path: &str, key: &str, params: Params) -> Option<Reply> {
        self.posts.push((path.to_owned(), key.to_owned()));
        let mishap = self.mishaps.pop_front();
        let reply = match (mishap, self.keys.get(key)) {
            (Some(Mishap::LoseRequest), _) => return None,
            (Some(Mishap::RateLimit), _) => {
                return Some(error(429, "invalid_request_error", "rate_limit", "Slow down."));
            }
            (_, Some((first, _))) if *first != params => error(400, "idempotency_error", "", "Other parameters."),
            (_, Some((_, reply))) => reply.clone(),
            (Some(Mishap::ErrorBefore), None) => outage(),
            (_, None) => {
                Some(self.execute(path, &params)).filter(|_| mishap != Some(Mishap::ErrorAfter)).unwrap_or_else(outage)
            }
        };
        if !key.is_empty() {
            self.keys.entry(key.to_owned()).or_insert((params, reply.clone()));
        }
        (mishap != Some(Mishap::LoseResponse)).then_some(reply)
    }

    fn execute(&mut self, path: &str, params: &Params) -> Reply {
        match path.split('/').collect::<Vec<_>>()[2..] {
            ["refunds"] => self.create_refund(params),
            ["checkout", "sessions"] => self.create_session(params),
            ["checkout", "sessions", id, "expire"] => self.expire(id),
            _ => error(404, "invalid_request_error", "", "Unrecognized request URL."),
        }
    }

    fn create_session(&mut self, params: &Params) -> Reply {
        let price = |name| format!("line_items[0][price_data]{name}");
        let plain = ["mode", "success_url", "line_items[0][quantity]"].map(str::to_owned);
        let mut required = plain.into_iter().chain(["[currency]", "[unit_amount]", "[product_data][name]"].map(price));
        if let Some(missing) = required.find(|name| !params.contains_key(name)) {
            return invalid("parameter_missing", &format!("Missing required param: {missing}."));
        }
        let amount: i64 = params[&price("[unit_amount]")].parse().unwrap();
        if amount < 50 {
            return invalid("amount_too_small", "The total amount due must add up to at least 50 cents.");
        }
        let id = format!("cs_{}", self.sessions.len());
        let session = json!({
            "id": id, "object": "checkout.session", "url": format!("https://checkout.example/{id}"), "status": "open",
            "payment_status": "unpaid", "payment_intent": null, "amount_total": amount, "metadata": metadata(params),
            "currency": params[&price("[currency]")], "client_reference_id": params.get("client_reference_id"),
            "created": chrono::Utc::now().timestamp(),
        });
        self.sessions.push(session.clone());
        (200, session)
    }

    pub fn expire(&mut self, id: &str) -> Reply {
        if std::mem::take(&mut self.pay_before_expiry) {
            self.pay(id);
        }
        let Some(session) = by_id(&mut self.sessions, id).filter(|session| session["status"] == "open") else {
            return invalid("", "Only Checkout Sessions with a status in [\"open\"] can be expired.");
        };
        (session["status"], session["url"]) = (json!("expired"), Value::Null);
        let session = session.clone();
        (200, self.announce("checkout.session.expired", session))
    }

    /// The customer pays on the page. Gives the payment intent.
    pub fn pay(&mut self, id: &str) -> String {
        self.complete(id, "paid", "succeeded")
    }

    /// The customer chooses a method that takes days.
    pub fn pay_slowly(&mut self, id: &str) -> String {
        self.complete(id, "unpaid", "processing")
    }

    fn complete(&mut self, id: &str, payment_status: &str, intent_status: &str) -> String {
        let session = by_id(&mut self.sessions, id).unwrap();
        assert_eq!(session["status"], "open", "{id} cannot be paid");
        let intent = format!("pi_{}", self.intents.len());
        self.intents.push(json!({"id": intent, "amount": session["amount_total"], "status": intent_status}));
        (session["status"], session["url"]) = (json!("complete"), Value::Null);
        (session["payment_status"], session["payment_intent"]) = (json!(payment_status), json!(intent));
        let session = session.clone();
        self.announce("checkout.session.completed", session);
        intent
    }

    pub fn end_slow_payment(&mut self, id: &str, arrives: bool) {
        let session = by_id(&mut self.sessions, id).unwrap();
        let intent = by_id(&mut self.intents, session["payment_intent"].as_str().unwrap()).unwrap();
        intent["status"] = json!(if arrives { "succeeded" } else { "requires_payment_method" });
        session["payment_status"] = json!(if arrives { "paid" } else { "unpaid" });
        let session = session.clone();
        self.announce(
            &format!("checkout.session.async_payment_{}", if arrives { "succeeded" } else { "failed" }),
            session,
        );
    }

    fn create_refund(&mut self, params: &Params) -> Reply {
        let id = params.get("payment_intent").map_or("", String::as_str);
        let Some(intent) = by_id(&mut self.intents, id).filter(|intent| intent["status"] == "succeeded") else {
            return invalid("resource_missing", "No such payment_intent.");
        };
        let left = intent["amount"].as_i64().unwrap() - self.paid_back(id);
        let amount = params.get("amount").map_or(left, |amount| amount.parse().unwrap());
        if left == 0 {
            return invalid("charge_already_refunded", "The charge has already been refunded.");
        } else if amount > left {
            return invalid("", "The refund amount is greater than the unrefunded amount on the charge.");
        }
        let refund = json!({
            "id": format!("re_{}", self.refunds.len()), "object": "refund", "amount": amount, "payment_intent": id,
            "status": if self.refunds_stay_pending { "pending" } else { "succeeded" }, "metadata": metadata(params),
        });
        self.refunds.push(refund.clone());
        (200, self.announce("refund.created", refund))
    }

    /// What has gone or is going back to the customer.
    pub fn paid_back(&self, intent: &str) -> i64 {
        let live =
            self.refunds.iter().filter(|refund| refund["payment_intent"] == intent && refund["status"] != "failed");
        live.map(|refund| refund["amount"].as_i64().unwrap()).sum()
    }

    /// A refund can fail even after it has succeeded.
    pub fn end_refund(&mut self, id: &str, status: &str) {
        let refund = by_id(&mut self.refunds, id).unwrap();
        refund["status"] = json!(status);
        refund["failure_reason"] = json!((status == "failed").then_some("expired_or_canceled_card"));
        let refund = refund.clone();
        self.announce(if status == "failed" { "refund.failed" } else { "refund.updated" }, refund);
    }

    fn announce(&mut self, kind: &str, object: Value) -> Value {
        self.events += 1;
        let id = format!("evt_{}", self.events);
        self.outbox.push(json!({"id": id, "object": "event", "type": kind, "data": {"object": object}}));
        object
    }
}

/// Newest first, in pages so short that every look-up has to turn them.
fn list(objects: &[Value], query: &Params) -> Value {
    let wanted = |object: &&Value| {
        query.get("payment_intent").is_none_or(|intent| object["payment_intent"] == *intent)
            && query.get("created[gte]").is_none_or(|from| object["created"].as_i64() >= from.parse().ok())
    };
    let mut rest = objects.iter().rev().filter(wanted);
    if let Some(after) = query.get("starting_after") {
        rest.find(|object| object["id"] == *after);
    }
    json!({"object": "list", "data": rest.by_ref().take(1).collect::<Vec<_>>(), "has_more": rest.next().is_some()})
}
