//! A check of a real server, named by `LLM_BASE_URL`, `LLM_API_KEY` and `LLM_MODEL`. It asks nothing of the model's wit.

use std::env;

use llm::{Message, Settings, Tools};

use crate::support::*;

#[tokio::test]
#[ignore = "needs a real model"]
async fn a_real_server_answers_and_accepts_a_history_with_calls() {
    let model = model(&Settings {
        base_url: env::var("LLM_BASE_URL").ok(),
        api_key: env::var("LLM_API_KEY").ok().map(Into::into),
        model: env::var("LLM_MODEL").ok(),
        ..Settings::default()
    });
    let mut history = vec![user("Say hello.")];
    let greeting = run(&model, request(&history, &Tools::default())).await.completion();
    println!("{greeting:?}");
    assert!(!greeting.message.text.is_empty() && greeting.usage.is_some());

    history.extend([
        Message::Assistant(greeting.message),
        user("订单 7 到哪了？"),
        assistant("", &["a"]),
        result("a", "shipped"),
    ]);
    let answer = run(&model, request(&history, &tools())).await.completion();
    println!("{answer:?}");
    assert!(!answer.message.text.is_empty() || !answer.message.calls.is_empty());
}
