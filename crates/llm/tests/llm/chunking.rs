//! Neither the network's packets nor the model's tokens change the result.

use llm::{ToolCall, Usage};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::server::Script;
use crate::support::*;

#[tokio::test]
async fn chinese_survives_one_byte_a_chunk() {
    let script = Script::events(&[text("你好🦀"), whole_call("a", r#"{"region":"北京"}"#), finish("tool_calls")]);
    let message = play(script.split(|| 1)).await.completion().message;
    assert_eq!(message.text, "你好🦀");
    assert_eq!(message.calls, [ToolCall::new("a", "get_order", r#"{"region":"北京"}"#)]);
}

fn words(rng: &mut StdRng) -> String {
    const WORDS: [&str; 12] = ["北京", "🦀", " ", "\n\n", "\r", "\"", "\\", "<", "</thi", "<b>", "data: [DONE]", "ok"];
    (0..rng.random_range(0..12)).map(|_| *WORDS.choose(rng).unwrap()).collect()
}

fn tokens(whole: &str, rng: &mut StdRng) -> Vec<String> {
    let mut characters = whole.chars();
    let pieces = std::iter::repeat_with(|| characters.by_ref().take(rng.random_range(1..9)).collect::<String>());
    pieces.take_while(|piece| !piece.is_empty()).collect()
}

#[tokio::test]
async fn any_chunking_gives_the_same_completion() {
    for seed in 0..200 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let [before, hidden, after] = [(); 3].map(|()| words(rng));
        let content = format!("{before}<think>{hidden}</think>{after}");
        let mut events: Vec<_> = tokens(&content, rng).iter().map(|token| text(token)).collect();
        let calls: Vec<_> = (0..rng.random_range(0..4))
            .map(|n| ToolCall::new(format!("id{n}"), "f", json!({"note": words(rng), "item": {"n": n}}).to_string()))
            .collect();
        for (index, call) in calls.iter().enumerate() {
            events.push(fragment(json!({"index": index, "id": call.id, "function": {"name": call.name}})));
            for token in tokens(&call.arguments, rng) {
                events.push(fragment(json!({"index": index, "function": {"arguments": token}})));
            }
        }
        events.extend([finish("stop"), usage(7, 3)]);
        let largest = *[3, 40, 4000].choose(rng).unwrap();

        let completion = play(Script::events(&events).split(|| rng.random_range(1..=largest))).await.completion();

        assert_eq!(completion.message.text, (before + &after).trim_start(), "seed {seed}");
        assert_eq!(completion.message.calls, calls, "seed {seed}");
        assert_eq!(completion.usage, Some(Usage { input: 7, output: 3, cached: 0 }), "seed {seed}");
    }
}
