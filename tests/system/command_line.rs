//! The `counterhand` binary with its private database.

use std::{fs, os::unix::fs::PermissionsExt};

use nix::sys::signal::Signal;

use crate::support::*;

#[tokio::test]
async fn up_keeps_its_secrets_and_data_and_stops_all_that_it_started() {
    let shop = Installation::new(&[]);
    let up = shop.up(&[]).await;
    assert!(shop.printed().contains("none is set"));
    for file in ["runtime.json", "secrets.json"] {
        assert_eq!(fs::metadata(shop.data.join(file)).unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert!(shop.refused(&["up"]).await.contains("already running"));
    shop.run(&["import", "store", &shop.file(&store(89_900).to_string())]).await;
    let internal = shop.run(&["token", "internal"]).await;
    let staff = shop.run(&["token", "staff", "Ann", "--role", "supervisor"]).await;
    let customer = shop.run(&["token", "customer", "c1"]).await;

    let (database, link) = tokio_postgres::connect(up.url("database"), tokio_postgres::NoTls).await.unwrap();
    let link = tokio::spawn(link);
    for setting in ["fsync", "synchronous_commit"] {
        assert_eq!(database.query_one(&format!("SHOW {setting}"), &[]).await.unwrap().get::<_, &str>(0), "on");
    }
    assert!(up.end(Signal::SIGTERM).await.success());
    assert!(patiently("PostgreSQL to stop", link).await.unwrap().is_err());
    assert!(!shop.data.join("runtime.json").exists());

    shop.run(&["import", "store", &shop.file(&store(99_900).to_string())]).await;
    let up = shop.up(&[]).await;
    let found = Client::new(up.url("commerce"), internal).get("/v1/products?q=耳机").await.ok();
    assert_eq!(found["items"][0]["variants"][0]["price"], 99_900);
    assert_eq!(Client::new(up.url("agent"), staff).get("/v1/desk/session").await.ok()["role"], "supervisor");
    Chat::start(Client::new(up.url("agent"), customer)).await.buy(1).await;
}

#[tokio::test]
async fn a_kill_between_a_call_and_its_result_loses_no_message_and_leaves_no_orphan() {
    let model = Model::start();
    let settings =
        [("LLM_BASE_URL", model.url.as_str()), ("LLM_MODEL", "scripted"), ("COUNTERHAND_TURN__LEASE_SECONDS", "3")];
    let shop = Installation::new(&[settings.as_slice(), &SECRETS].concat());
    shop.run(&["import", "store", &shop.file(&store(89_900).to_string())]).await;
    let up = shop.up(&[]).await;
    let chat = Chat::start(customer_client(up.url("agent"), "c1")).await;
    chat.send("buy two please").await;
    model.next().await.tool("create_order_draft", purchase(2)).tool("list_orders", json!({})).end();
    let _unanswered = model.next().await;
    up.end(Signal::SIGKILL).await;

    let up = shop.up(&[]).await;
    let chat = chat.through(customer_client(up.url("agent"), "c1"));
    let call = model.next().await;
    assert_eq!(column(call.messages(), "role"), ["system", "user"]);
    call.says("Where were we?");
    chat.wait_for_messages(2).await;
    let request = chat.exchange(&model, "hello", "Hello.").await;
    assert_eq!(column(request["messages"].as_array().unwrap(), "role"), ["system", "user", "assistant", "user"]);
    assert!(chat.drafts().await.is_empty());
}

#[tokio::test]
async fn the_demo_prints_a_login_that_works_and_has_orders_in_every_state() {
    let demo = Installation::new(&[("DATABASE_URL", "not the demo's business")]);
    demo.up(&["--demo"]).await;
    let up = demo.up(&["--demo"]).await;
    let printed = demo.printed();
    assert!(printed.contains(&format!("{}/desk", up.url("agent"))));
    let password = printed.split("password ").nth(1).unwrap().lines().next().unwrap();
    let page = Client::new(up.url("agent"), "");
    let sign_in = page.request(Method::POST, "/v1/desk/session").header("x-requested-with", "counterhand");
    page.send(sign_in.json(&json!({"name": "demo", "password": password}))).await.ok();

    let commerce = Client::new(up.url("commerce"), demo.run(&["token", "internal"]).await);
    assert!(items(commerce.get("/v1/products?limit=100").await.ok()).len() >= 28);
    let mut states = std::collections::BTreeSet::new();
    for customer in page.get("/v1/config").await.ok()["demo"]["customers"].as_array().unwrap() {
        let token = page.post("/v1/demo/tokens", json!({"customer": customer["id"]})).await.ok();
        Chat::start(Client::new(up.url("agent"), text(&token["token"]))).await;
        let orders = items(commerce.get(&format!("/v1/customers/{}/orders", text(&customer["id"]))).await.ok());
        states.extend(column(&orders, "status").into_iter().map(str::to_owned));
    }
    assert_eq!(Vec::from_iter(states), ["cancelled", "delivered", "pending", "shipped"]);
    page.post("/v1/demo/tokens", json!({"customer": "anyone"})).await.problem(404, "not_found");
}

#[tokio::test]
async fn the_demo_keeps_out_of_the_folder_of_a_shop_whose_database_is_elsewhere() {
    let database = testkit::database::TestDatabase::new().await;
    let shop = Installation::new(&[("DATABASE_URL", database.url())]);
    shop.up(&[]).await;
    assert!(shop.refused(&["up", "--demo"]).await.contains("holds a real shop"));
    assert_eq!(shop.up(&[]).await.url("database"), database.url());
}

#[tokio::test]
async fn mistakes_are_named_and_leave_nothing_running() {
    let mut shop = Installation::new(&[]);
    assert!(shop.refused(&["token", "internal"]).await.contains("there is no shop in"));
    assert!(shop.refused(&["import", "store", "missing.json"]).await.contains("missing.json"));
    assert!(shop.refused(&["import", "store", &shop.file("{\"products\": 5}")]).await.contains("products"));
    assert!(shop.refused(&["up", "--demo"]).await.contains("holds a real shop"));

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    assert!(shop.refused(&["up", "--port", &port]).await.contains("choose another port"));
    let wrong = [
        ("CUSTOMER_JWT_SECRET", "short", "CUSTOMER_JWT_SECRET"),
        ("LLM_API_KEY", "key", "LLM_MODEL"),
        ("COUNTERHAND_TURN__TOOLS", "get_ordr", "get_ordr"),
        ("COUNTERHAND_TURN__MAX_STEPS", "0", "COUNTERHAND_TURN__MAX_STEPS"),
    ];
    for (variable, value, named) in wrong {
        shop.variables = vec![(variable.to_owned(), value.to_owned())];
        let error = shop.refused(&["up", "--port", "0"]).await;
        assert!(error.contains(named), "{error}");
    }
    let pid_files =
        fs::read_dir(shop.data.join("postgres")).unwrap().map(|entry| entry.unwrap().path().join("postmaster.pid"));
    assert_eq!(pid_files.filter(|file| file.exists()).count(), 0);
}

#[tokio::test]
async fn traces_go_to_the_otlp_endpoint_without_message_text() {
    use actix_web::{App, HttpResponse, HttpServer, web};
    let (sender, mut exports) = tokio::sync::mpsc::unbounded_channel();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let collector = HttpServer::new(move || {
        let sender = sender.clone();
        let collect = move |body: web::Bytes| {
            sender.send(body).unwrap();
            HttpResponse::Ok()
        };
        App::new().route("/v1/traces", web::post().to(collect))
    });
    tokio::spawn(collector.workers(1).disable_signals().listen(listener).unwrap().run());

    let shop = Installation::new(&[[("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str())].as_slice(), &SECRETS].concat());
    let up = shop.up(&[]).await;
    Chat::start(customer_client(up.url("agent"), "c1")).await.ask("PRIVATE words").await.finish().await;
    assert!(up.end(Signal::SIGTERM).await.success());
    let exported: Vec<u8> = std::iter::from_fn(|| exports.try_recv().ok()).flatten().collect();
    let exported = shop.printed() + &String::from_utf8_lossy(&exported);
    assert!(exported.contains("/v1/conversations/{id}/messages") && exported.contains("turn"));
    assert!(!exported.contains("PRIVATE"));
}
