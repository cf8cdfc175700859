//! What a turn has to say, before it is committed.

use contract::Language;
use llm::{Assistant, Message, Usage};
use serde::Serialize;

use crate::conversations::{
    log::NewEntry,
    message::{Detail, LocalIntent, Role},
};

pub struct Reply {
    pub entry: NewEntry,
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    model_calls: u32,
    /// Of the calls for which the provider gave them.
    tokens: Usage,
}

impl Cost {
    pub fn count_call(&mut self) {
        self.model_calls += 1;
    }

    pub fn add_tokens(&mut self, usage: Usage) {
        self.tokens.input = self.tokens.input.saturating_add(usage.input);
        self.tokens.output = self.tokens.output.saturating_add(usage.output);
        self.tokens.cached = self.tokens.cached.saturating_add(usage.cached);
    }
}

pub fn assistant_said(text: &str) -> Message {
    Message::Assistant(Assistant { text: text.to_owned(), ..Assistant::default() })
}

impl Reply {
    /// A sentence of the server's own.
    pub fn local(intent: LocalIntent, text: &str) -> Self {
        let entry = NewEntry::new(Role::Assistant, text.to_owned(), Detail::local(intent));
        Self { entry: NewEntry { transcript: vec![assistant_said(text)], ..entry }, cost: Cost::default() }
    }

    pub fn apology(language: Language) -> Self {
        let text = language.pick(
            "抱歉，我现在无法回答这个问题，也没有做任何更改。您可以再试一次，或联系人工客服。",
            "Sorry, I can't answer that right now, and nothing was changed. You can try again, or talk to a person.",
        );
        Self::local(LocalIntent::Apology, text).offering_a_person()
    }

    #[must_use]
    pub fn offering_a_person(mut self) -> Self {
        self.entry.detail.offer_handoff = true;
        self
    }
}

pub fn handing_off(language: Language) -> &'static str {
    language.pick("好的，我来为您联系人工客服。", "I'm asking a member of our team to join.")
}
