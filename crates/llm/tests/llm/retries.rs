//! Deadlines, retries and cancelling. No test measures how fast something is: a wait that must be refused is an hour.

use std::time::Duration;

use chrono::{TimeDelta, Utc};
use futures_util::StreamExt;
use llm::{Error, Event, Request, Settings};
use serde_json::json;
use tokio::time::Instant;

use crate::server::{Ending, Script, Server};
use crate::support::*;

const HOUR_MS: u64 = 3_600_000;

fn busy() -> Script {
    Script::json(503, json!({"error": {"message": "busy"}}))
}

async fn with_retries(retries: u32, scripts: impl IntoIterator<Item = Script>) -> (Outcome, usize) {
    let server = Server::start(scripts).await;
    let outcome = ask(&Settings { retries, ..settings(&server) }).await;
    let received = server.received();
    assert!(received.iter().all(|request| request.text == received[0].text));
    (outcome, received.len())
}

#[tokio::test]
async fn retries_are_bounded() {
    let (outcome, attempts) = with_retries(2, [busy().header("retry-after", "0")]).await;
    assert!(matches!(outcome.error(), Error::Unavailable(_)));
    assert_eq!(attempts, 3);
}

#[tokio::test]
async fn a_retry_keeps_nothing_of_the_failed_attempt() {
    let hidden = [delta(json!({"reasoning_content": "Hm."})), text(" <think>x"), whole_call("a", "{}")];
    let cut = Script::unfinished(&hidden).ending(Ending::Cut);
    let (outcome, attempts) = with_retries(1, [cut, says("Hi")]).await;
    assert_eq!((outcome, attempts), (play(says("Hi")).await, 2));
}

#[tokio::test]
async fn nothing_is_retried_once_text_was_shown() {
    let (outcome, attempts) = with_retries(2, [Script::events(&[text("Hi"), finish("error")]), says("again")]).await;
    assert_eq!((outcome.shown.as_str(), outcome.end.is_err(), attempts), ("Hi", true, 1));
}

#[tokio::test]
async fn a_wait_past_the_deadline_fails_at_once() {
    let date = (Utc::now() + TimeDelta::hours(1)).format("%a, %d %b %Y %T GMT").to_string();
    for script in [
        busy().header("retry-after", "3600"),
        busy().header("retry-after", "3600.5"),
        busy().header("retry-after", &date),
        busy().header("retry-after-ms", "3600000").header("retry-after", "0"),
        Script::json(429, json!([{"error": {"code": 429, "details": [{}, {"retryDelay": "3600.8s"}]}}])),
    ] {
        let (outcome, attempts) = with_retries(2, [script, says("Hi")]).await;
        assert!(matches!(outcome.error(), Error::Unavailable(_) | Error::RateLimited(_)));
        assert_eq!(attempts, 1);
    }
}

#[tokio::test]
async fn a_wait_that_was_asked_for_is_never_shortened() {
    let start = Instant::now();
    let (outcome, _) =
        with_retries(1, [busy().header("retry-after-ms", "700").header("retry-after", "3600"), says("Hi")]).await;
    assert_eq!(outcome.shown, "Hi");
    assert!(start.elapsed() >= Duration::from_millis(700));
}

#[tokio::test]
async fn a_senseless_wait_is_ignored() {
    let attempts = ["-1", "NaN", "1e400", "soon", "Thu, 01 Jan 1970 00:00:00 GMT"]
        .map(|wait| with_retries(1, [busy().header("retry-after", wait), says("Hi")]));
    for (outcome, _) in futures_util::future::join_all(attempts).await {
        assert_eq!(outcome.shown, "Hi");
    }
}

#[tokio::test]
async fn x_should_retry_is_obeyed() {
    for (status, advice, expected) in [(503, "false", 1), (400, "true", 2)] {
        let script = Script::json(status, json!({})).header("x-should-retry", advice).header("retry-after", "0");
        assert_eq!(with_retries(1, [script]).await.1, expected);
    }
}

#[tokio::test]
async fn only_a_token_meets_the_first_token_deadline() {
    let filler = format!(": keep-alive\n\ndata: {}\n\n", delta(json!({"role": "assistant", "content": ""})));
    for ending in [Ending::Mute, Ending::Stall, Ending::Repeat(filler)] {
        let server = Server::start([Script::unfinished(&[]).paced(5).ending(ending)]).await;
        let model = model(&Settings { first_token_timeout_ms: 100, idle_timeout_ms: HOUR_MS, ..settings(&server) });
        assert_eq!(run_for(&model, HOUR_MS).await.error(), Error::Timeout);
    }
}

#[tokio::test]
async fn a_silent_server_is_tried_again() {
    let server = Server::start([says("").ending(Ending::Mute), says("Hi")]).await;
    assert_eq!(ask(&Settings { first_token_timeout_ms: 500, retries: 5, ..settings(&server) }).await.shown, "Hi");
}

#[tokio::test]
async fn a_reply_that_stalls_times_out() {
    let server =
        Server::start([Script::unfinished(&[text("Hi")]).paced(5).ending(Ending::Repeat(": ping\n\n".into()))]).await;
    let model = model(&Settings { first_token_timeout_ms: HOUR_MS, idle_timeout_ms: 100, ..settings(&server) });
    assert_eq!(run_for(&model, HOUR_MS).await, Outcome { shown: "Hi".into(), end: Err(Error::Timeout) });
}

#[tokio::test]
async fn reasoning_keeps_a_reply_alive() {
    let mut events = vec![delta(json!({"reasoning": "hm"})); 30];
    events.push(text("Hi"));
    let server = Server::start([Script::events(&events).paced(50)]).await;
    assert_eq!(
        ask(&Settings { first_token_timeout_ms: 1000, idle_timeout_ms: 1000, ..settings(&server) }).await.shown,
        "Hi"
    );
}

#[tokio::test]
async fn the_deadline_ends_a_reply_that_keeps_coming() {
    let server =
        Server::start([Script::unfinished(&[]).paced(5).ending(Ending::Repeat(format!("data: {}\n\n", text("la"))))])
            .await;
    let model = model(&Settings { first_token_timeout_ms: u64::MAX, idle_timeout_ms: u64::MAX, ..settings(&server) });
    assert_eq!(run_for(&model, 0).await.error(), Error::Timeout);
    assert!(server.received().is_empty());
    assert_eq!(run_for(&model, 200).await.error(), Error::Timeout);
}

#[tokio::test]
async fn a_finished_reply_does_not_wait_for_the_server_to_close() {
    for script in [says("Hi"), Script::unfinished(&[text("Hi"), finish("stop")])] {
        let server = Server::start([script.ending(Ending::Stall)]).await;
        let model = model(&Settings { idle_timeout_ms: HOUR_MS, ..settings(&server) });
        assert_eq!(run_for(&model, HOUR_MS).await.completion().message.text, "Hi");
    }
}

#[tokio::test]
async fn dropping_the_stream_closes_the_connection() {
    let server = Server::start([Script::unfinished(&[text("Hi")]).ending(Ending::Stall)]).await;
    let model = model(&settings(&server));
    let first = Box::pin(model.chat(request(&[user("hi")], &tools()))).next().await;
    assert_eq!(first, Some(Ok(Event::Text("Hi".into()))));
    tokio::time::timeout(Duration::from_secs(30), server.hung_up()).await.unwrap();
}

#[tokio::test]
async fn a_server_that_hangs_up_is_reported_without_its_url() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = Some(format!("http://user:hunter2@{}/v1?key=hunter2", listener.local_addr().unwrap()));
    let settings = Settings { base_url, model: Some("m".into()), retries: 0, ..Settings::default() };
    let (outcome, ()) = tokio::join!(ask(&settings), async { drop(listener.accept().await) });
    assert!(matches!(outcome.error(), Error::Unreachable(cause) if !cause.contains("hunter2")));
}

/// Fails the test instead of hanging when no deadline fires.
async fn run_for(model: &llm::ChatModel, milliseconds: u64) -> Outcome {
    let (messages, tools) = ([user("hi")], tools());
    let request =
        Request { deadline: Instant::now() + Duration::from_millis(milliseconds), ..request(&messages, &tools) };
    tokio::time::timeout(Duration::from_secs(30), run(model, request)).await.unwrap()
}
