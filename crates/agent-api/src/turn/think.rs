//! The tool loop, bounded in steps and in time. However the model fails, the customer gets an honest sentence.

use std::{pin::pin, time::Duration};

use contract::Language;
use futures_util::StreamExt;
use llm::{ChatModel, Completion, Event, Message, Request};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{
    history::History,
    prompt,
    reply::{self, Cost, Reply},
    voice::Voice,
};
use crate::{
    conversations::{
        log::NewEntry,
        message::{Detail, LocalIntent, Role},
    },
    tools::{Context, Work},
};

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Model(#[from] llm::Error),
    #[error("the turn's deadline passed")]
    Deadline,
    #[error("the model was still calling tools at the step limit")]
    StepLimit,
    #[error("the model said nothing")]
    Silence,
}

struct Loop<'a> {
    model: &'a ChatModel,
    context: &'a Context<'a>,
    history: &'a History,
    voice: &'a Voice<'a>,
    deadline: Instant,
    messages: Vec<Message>,
    /// Where this turn's own messages begin.
    own_from: usize,
    cost: Cost,
}

pub async fn think(
    model: &ChatModel,
    context: &Context<'_>,
    history: &History,
    voice: &Voice<'_>,
    work: &mut Work,
) -> Reply {
    let settings = &context.app.turn;
    let deadline = Instant::now() + Duration::from_secs(settings.deadline_seconds.get().into());
    let messages = history.messages(settings.history_bytes);
    let mut state =
        Loop { model, context, history, voice, deadline, own_from: messages.len(), messages, cost: Cost::default() };

    let ended = timeout_at(deadline, state.run(work)).await.unwrap_or(Err(Failure::Deadline));
    let reply = match ended {
        Ok(was_cut_short) => {
            let detail = Detail { offer_handoff: was_cut_short, ..Detail::model() };
            let transcript = state.messages.split_off(state.own_from);
            NewEntry { transcript, ..NewEntry::new(Role::Assistant, voice.text(), detail) }
        }
        Err(failure) => {
            tracing::warn!("no answer from the model: {failure}");
            work.drafts.clear();
            work.cards.clear();
            let handing_off = || Reply::local(LocalIntent::Handoff, reply::handing_off(context.language));
            if work.handoff.is_some() { handing_off() } else { Reply::apology(context.language) }.entry
        }
    };
    Reply { entry: reply, cost: state.cost }
}

impl Loop<'_> {
    /// Says whether the output limit cut the answer short.
    async fn run(&mut self, work: &mut Work) -> Result<bool, Failure> {
        let app = self.context.app;
        let system = prompt::system(&app.tools, &*app.shop.get(Language::En).await);
        for _ in 0..app.turn.max_steps.get() {
            let Completion { message, truncated, .. } = self.complete(&system).await?;
            let (calls, is_silent) = (message.calls.clone(), message.text.is_empty());
            if !calls.is_empty() || !is_silent {
                self.messages.push(Message::Assistant(message));
            }
            work.drafts.iter_mut().for_each(|earlier| earlier.is_known_to_the_model = true);
            let mut speaks_for_itself = true;
            for (position, call) in calls.iter().enumerate() {
                let result = app.tools.call(call, position, self.context, work, |tool| self.voice.using(tool)).await;
                speaks_for_itself &= result.ends_the_turn;
                self.messages.push(Message::Tool { call_id: call.id.clone(), content: result.content });
            }
            if speaks_for_itself {
                if is_silent {
                    self.introduce(work)?;
                }
                return Ok(truncated);
            }
        }
        Err(Failure::StepLimit)
    }

    /// A card or a handoff needs no further model call to present it.
    fn introduce(&mut self, work: &Work) -> Result<(), Failure> {
        let language = self.context.language;
        let sentence = match (work.drafts.is_empty(), &work.handoff) {
            (false, _) => language
                .pick("请核对以下内容，确认后才会生效。", "Please check this. Nothing happens until you confirm."),
            (true, Some(_)) => reply::handing_off(language),
            (true, None) => return Err(Failure::Silence),
        };
        self.voice.say(sentence);
        self.voice.flush();
        self.messages.push(reply::assistant_said(sentence));
        Ok(())
    }

    /// One model call. If the conversation is too long for the model, it is tried once more with less history.
    async fn complete(&mut self, system: &str) -> Result<Completion, Failure> {
        let first = self.stream(system).await;
        if !matches!(first, Err(llm::Error::ContextOverflow)) {
            return Ok(first?);
        }
        let shorter = self.history.messages(self.history.bytes().min(self.context.app.turn.history_bytes) / 4);
        let earlier = ..std::mem::replace(&mut self.own_from, shorter.len());
        self.messages.splice(earlier, shorter);
        Ok(self.stream(system).await?)
    }

    async fn stream(&mut self, system: &str) -> Result<Completion, llm::Error> {
        let app = self.context.app;
        let _slot = app.limits.model_calls.acquire().await;
        self.cost.count_call();
        let request =
            Request { system, messages: &self.messages, tools: app.tools.definitions(), deadline: self.deadline };
        let mut events = pin!(self.model.chat(request));
        let mut flush = pin!(sleep_until(self.deadline));
        let mut text_is_waiting = false;
        loop {
            let event = tokio::select! {
                biased;
                event = events.next() => event.ok_or(llm::Error::Interrupted)??,
                () = &mut flush, if text_is_waiting => {
                    text_is_waiting = false;
                    self.voice.flush();
                    continue;
                }
            };
            match event {
                Event::Text(text) => {
                    let due = self.voice.say(&text);
                    text_is_waiting = due.is_some();
                    if let Some(due) = due.filter(|due| *due != flush.deadline()) {
                        flush.as_mut().reset(due);
                    }
                }
                Event::Finished(completion) => {
                    self.voice.end_paragraph();
                    self.cost.add_tokens(completion.usage.unwrap_or_default());
                    return Ok(completion);
                }
            }
        }
    }
}
