//! Folds the events of one attempt into a completion. Calls leave only with a reply that ended normally and whole.

use serde_json::{Map, Value};
use sse_stream::Sse;

use super::calls::Calls;
use super::chunk::{Choice, Chunk, Delta};
use super::{Dialect, failure};
use crate::answer::Answer;
use crate::retry::Failure;
use crate::{Assistant, Completion, Detail, Error, Reasoning, Usage};

/// What an event added.
pub(crate) enum Progress {
    None,
    /// The model is at work, with nothing to show.
    Hidden,
    Text(String),
    /// The server will send no more.
    Done,
}

pub(crate) struct Reply<'a> {
    dialect: &'a Dialect,
    answer: Answer,
    calls: Calls,
    reasoning_content: Option<String>,
    reasoning_details: Vec<Map<String, Value>>,
    usage: Option<Usage>,
    has_finish_reason: bool,
    truncated: bool,
}

impl<'a> Reply<'a> {
    pub fn new(dialect: &'a Dialect) -> Self {
        Self {
            dialect,
            answer: Answer::new(dialect.starts_in_reasoning),
            calls: Calls::default(),
            reasoning_content: None,
            reasoning_details: Vec::new(),
            usage: None,
            has_finish_reason: false,
            truncated: false,
        }
    }

    pub fn read(&mut self, event: &Sse) -> Result<Progress, Failure> {
        let data = event.data.as_deref().unwrap_or_default().trim();
        let provider = self.dialect.origin.provider;
        match (event.event.as_deref(), data) {
            (Some("error"), _) => return Err(failure::from_stream(provider, data)),
            (Some("ping"), _) | (_, "") => return Ok(Progress::None),
            (_, "[DONE]") => return Ok(Progress::Done),
            // Gemini wraps an error in an array.
            _ if data.starts_with('[') => return Err(failure::from_stream(provider, data)),
            _ => {}
        }
        let chunk: Chunk = serde_json::from_str(data).map_err(|_| Error::Malformed)?;
        if chunk.error.is_some() || (chunk.message.is_some() && chunk.choices.is_none()) {
            return Err(failure::from_stream(provider, data));
        }
        if let Some(usage) = chunk.usage {
            // vLLM reports calls cut off by the limit as a normal finish.
            self.truncated |= usage.completion_tokens >= Some(self.dialect.max_output_tokens);
            self.usage = usage.counts(chunk.timings).or(self.usage);
        }
        match chunk.choices.into_iter().flatten().next() {
            Some(choice) => self.read_choice(choice),
            None => Ok(Progress::None),
        }
    }

    /// Whether the model has said that it is finished. Usage may still follow.
    pub fn is_whole(&self) -> bool {
        self.has_finish_reason
    }

    pub fn flush(&mut self) -> Option<String> {
        self.answer.flush()
    }

    pub fn finish(self) -> Completion {
        let origin = &self.dialect.origin;
        let content = self.reasoning_content;
        let details = (!self.reasoning_details.is_empty()).then(|| Value::from(self.reasoning_details).to_string());
        let reasoning =
            (content.is_some() || details.is_some()).then(|| Reasoning { origin: origin.clone(), content, details });
        let calls = if self.truncated { Vec::new() } else { self.calls.finish(origin) };
        Completion {
            message: Assistant { text: self.answer.into_text(), calls, reasoning },
            truncated: self.truncated,
            usage: self.usage,
        }
    }

    fn read_choice(&mut self, choice: Choice) -> Result<Progress, Failure> {
        if let Some(error) = choice.error {
            return Err(failure::from_stream(self.dialect.origin.provider, error.get()));
        }
        let native_failure = choice.native_finish_reason.filter(|reason| reason == "network_error");
        let finish_reason = native_failure.or(choice.finish_reason);
        if let Some(reason) = &finish_reason {
            self.read_finish_reason(reason)?;
        }
        Ok(match self.read_delta(choice.delta.unwrap_or_default())? {
            Progress::None if finish_reason.is_some() => Progress::Hidden,
            progress => progress,
        })
    }

    /// A reason that is not known here counts as a normal end.
    fn read_finish_reason(&mut self, reason: &str) -> Result<(), Error> {
        match reason {
            "length" | "model_context_window_exceeded" => self.truncated = true,
            "content_filter" | "sensitive" => return Err(Error::Filtered),
            "error" | "abort" | "network_error" | "insufficient_system_resource" => {
                return Err(Error::Unavailable(Detail::new(failure::STREAM_STATUS, Some(reason), None)));
            }
            _ => {}
        }
        self.has_finish_reason = true;
        Ok(())
    }

    fn read_delta(&mut self, delta: Delta) -> Result<Progress, Error> {
        let details = delta.reasoning_details.unwrap_or_default();
        let fragments = delta.tool_calls.unwrap_or_default();
        let is_reasoning = delta.reasoning.is_some() || delta.reasoning_content.is_some() || !details.is_empty();
        let text = delta.content.or(delta.refusal);
        if !is_reasoning && text.is_none() && fragments.is_empty() {
            return Ok(Progress::None);
        }
        if is_reasoning {
            self.answer.reasoning_is_separate();
        }
        // Plain `reasoning` is not kept: no server asks for it back.
        if let Some(piece) = delta.reasoning_content {
            self.reasoning_content.get_or_insert_default().push_str(&piece);
        }
        for piece in details {
            merge_detail(&mut self.reasoning_details, piece);
        }
        for fragment in fragments {
            self.calls.push(fragment)?;
        }
        Ok(text.and_then(|text| self.answer.push(text)).map_or(Progress::Hidden, Progress::Text))
    }
}

/// Joins the pieces of a text or summary block, whose signature may come last. Encrypted blocks arrive whole.
fn merge_detail(blocks: &mut Vec<Map<String, Value>>, piece: Map<String, Value>) {
    let is_prose = matches!(piece.get("type").and_then(Value::as_str), Some("reasoning.text" | "reasoning.summary"));
    let continues =
        |block: &Map<String, Value>| ["type", "index"].into_iter().all(|key| block.get(key) == piece.get(key));
    let Some(block) = blocks.last_mut().filter(|block| is_prose && continues(block)) else {
        return blocks.push(piece);
    };
    for (key, value) in piece {
        match (block.get_mut(&key), value) {
            (Some(Value::String(held)), Value::String(more)) if key == "text" || key == "summary" => {
                held.push_str(&more)
            }
            (_, value) if value.is_null() || value == "" => {}
            (_, value) => drop(block.insert(key, value)),
        }
    }
}
