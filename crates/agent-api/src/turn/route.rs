//! Answers that need no model: a few exact phrases, and product search when no model is set.

use serde_json::json;

use super::{
    history::{self, History},
    reply::{self, Reply},
};
use crate::{
    audit::Actor,
    conversations::message::LocalIntent,
    handoff,
    tools::{Context, Toolbox, Work},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    Person,
    /// Made before staff closed the ticket, so opening another would loop.
    PersonWhoHasLeft,
    Orders,
    Search,
}

/// Only a whole message counts, so "don't transfer me to a human" goes to the model.
const PHRASES: [(Request, &[&str]); 2] = [
    (
        Request::Person,
        &[
            "人工",
            "转人工",
            "转人工客服",
            "人工客服",
            "人工服务",
            "找人工",
            "我要人工",
            "我要转人工",
            "请转人工",
            "human",
            "humanplease",
            "talktoahuman",
            "talktoaperson",
            "speaktoahuman",
            "speaktoaperson",
            "liveagent",
        ],
    ),
    (Request::Orders, &["我的订单", "myorders"]),
];

/// A request for a person is heard even in a burst, so that it never depends on the model. Staff see the rest.
pub fn by_phrase(history: &History) -> Option<Request> {
    if history.since_last_ticket().any(|text| phrase(text) == Some(Request::Person)) {
        return Some(Request::Person);
    }
    let mut requests = history.unanswered().map(phrase);
    let first = requests.next()??;
    let request = if first == Request::Person { Request::PersonWhoHasLeft } else { first };
    requests.all(|request| request == Some(first)).then_some(request)
}

fn phrase(text: &str) -> Option<Request> {
    let letters: String = text.chars().filter(|c| c.is_alphanumeric()).take(32).flat_map(char::to_lowercase).collect();
    PHRASES.iter().find(|(_, phrases)| phrases.contains(&letters.as_str())).map(|(request, _)| *request)
}

pub async fn answer(request: Request, context: &Context<'_>, history: &History, work: &mut Work) -> Reply {
    let language = context.language;
    let (tool, arguments) = match request {
        Request::Person => {
            return hand_off(context, work, Reply::local(LocalIntent::Handoff, reply::handing_off(language))).await;
        }
        Request::PersonWhoHasLeft => {
            let text = language.pick("还有什么可以帮您？", "Is there anything else that I can help with?");
            return Reply::local(LocalIntent::Handoff, text).offering_a_person();
        }
        Request::Orders => ("list_orders", json!({})),
        Request::Search => ("search_products", json!({"query": history.unanswered().collect::<Vec<_>>().join(" ")})),
    };
    let Ok(facts) = Toolbox::call_locally(tool, &arguments.to_string(), context, work).await else {
        return Reply::apology(language);
    };
    let mut reply = match (request, work.cards.is_empty()) {
        (Request::Orders, false) => {
            Reply::local(LocalIntent::ListOrders, language.pick("这是您最近的订单：", "Here are your latest orders:"))
        }
        (Request::Orders, true) => {
            Reply::local(LocalIntent::ListOrders, language.pick("您还没有订单。", "You have no orders yet."))
        }
        (_, false) => {
            Reply::local(LocalIntent::SearchProducts, language.pick("为您找到这些商品：", "These products match:"))
        }
        (_, true) => {
            let text = language.pick(
                "没有找到相关商品。本店未启用 AI 模型，所以我只能搜索商品、显示“我的订单”或为您转人工客服。",
                "No product matches. This shop has no AI model set up, so I can only search products, show \"My orders\" \
                 or get you a person.",
            );
            Reply::local(LocalIntent::SearchProducts, text).offering_a_person()
        }
    };
    reply.entry.transcript.insert(0, history::event(&format!("The customer is shown cards for: {facts}")));
    reply
}

/// For a turn that keeps failing.
pub async fn give_up(context: &Context<'_>, work: &mut Work) -> Reply {
    let text = context.language.pick(
        "抱歉，我无法处理这条消息，正在为您联系人工客服。",
        "Sorry, I can't deal with this message, so I'm asking a member of our team to join.",
    );
    hand_off(context, work, Reply::local(LocalIntent::Handoff, text)).await
}

async fn hand_off(context: &Context<'_>, work: &mut Work, reply: Reply) -> Reply {
    let last_words = async { handoff::last_words(&mut *context.app.db.conn().await?, context.conversation).await };
    let summary = last_words.await.unwrap_or_default();
    work.hand_off(context, Actor::Local, &summary);
    reply
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_message_is_a_phrase() {
        assert_eq!(phrase(" 转人工！！"), Some(Request::Person));
        assert_eq!(phrase("Talk to a person."), Some(Request::Person));
        assert_eq!(phrase("不要转人工"), None);
        assert_eq!(phrase("my orders are late"), None);
    }
}
