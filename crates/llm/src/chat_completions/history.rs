//! Turns stored messages into a list that every provider accepts, whatever state the conversation was left in.
//!
//! The list has at most one system message, first. It starts with the user and does not end with the assistant.
//! Neighbours differ in role, results excepted. Each call has a short, unique id and one result straight after it.
//! Text is borrowed unless it must change, and earlier turns keep their bytes as the conversation grows.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::message::Origin;
use crate::{Assistant, Message, Provider, Request, ToolCall};

const MAX_ID_BYTES: usize = 40;
const MAX_NAME_CHARS: usize = 64;
const NO_MESSAGE: &str = "(no message)";
const NO_RESULT: &str = r#"{"error":"The call was interrupted and has no result."}"#;
/// Gemini refuses an unsigned call, but takes this for one that it did not make.
const FOREIGN_SIGNATURE: &str = r#"{"google":{"thought_signature":"skip_thought_signature_validator"}}"#;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Serialize)]
pub(super) struct WireMessage<'a> {
    role: Role,
    /// Absent only beside calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_details: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<WireCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
struct WireCall<'a> {
    id: Cow<'a, str>,
    r#type: &'static str,
    function: WireFunction<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct WireFunction<'a> {
    name: Cow<'a, str>,
    arguments: &'a str,
}

pub(super) fn messages<'a>(request: &Request<'a>, origin: &Origin) -> Vec<WireMessage<'a>> {
    let mut list = List { origin, messages: Vec::with_capacity(request.messages.len() + 1), ids: HashSet::new() };
    list.say(Role::System, request.system);
    let mut rest = request.messages;
    while let Some((message, later)) = rest.split_first() {
        match message {
            Message::User(text) => list.say(Role::User, text),
            Message::Assistant(assistant) => list.add_assistant(assistant, later),
            // Written with its call; without one it would be refused.
            Message::Tool { .. } => {}
        }
        rest = later;
    }
    if !matches!(list.last_role(), Some(Role::User | Role::Tool)) {
        list.say(Role::User, NO_MESSAGE);
    }
    list.fit_reasoning(request.tools.chat_completions.is_some());
    list.messages
}

struct List<'a, 'o> {
    origin: &'o Origin,
    messages: Vec<WireMessage<'a>>,
    ids: HashSet<Cow<'a, str>>,
}

impl<'a> List<'a, '_> {
    fn last_role(&self) -> Option<Role> {
        self.messages.last().map(|message| message.role)
    }

    fn say(&mut self, role: Role, text: &'a str) {
        if !is_blank(text) {
            self.push(WireMessage::new(role, Some(text)));
        }
    }

    /// Merges a message into a neighbour of its role. That neighbour has no calls, or results would stand between.
    fn push(&mut self, mut message: WireMessage<'a>) {
        if let Some(earlier) = self.messages.pop_if(|last| last.role == message.role) {
            message.content = match (earlier.content, message.content) {
                (Some(first), Some(second)) => Some((first.into_owned() + "\n\n" + &second).into()),
                (first, second) => first.or(second),
            };
            message.reasoning_content = message.reasoning_content.or(earlier.reasoning_content);
            message.reasoning_details = message.reasoning_details.or(earlier.reasoning_details);
        }
        self.messages.push(message);
    }

    fn add_assistant(&mut self, assistant: &'a Assistant, later: &'a [Message]) {
        let text = Some(assistant.text.as_str()).filter(|text| !is_blank(text));
        if text.is_none() && assistant.calls.is_empty() {
            return;
        }
        if matches!(self.last_role(), None | Some(Role::System)) {
            self.say(Role::User, NO_MESSAGE);
        }
        let mut message = WireMessage::new(Role::Assistant, text);
        if let Some(reasoning) = assistant.reasoning.as_ref().filter(|reasoning| reasoning.origin == *self.origin) {
            message.reasoning_content = reasoning.content.as_deref();
            message.reasoning_details = reasoning.details.as_deref().and_then(raw);
        }
        let mut stored = if assistant.calls.is_empty() { Vec::new() } else { results_in(later) };
        let mut results = Vec::with_capacity(assistant.calls.len());
        for call in &assistant.calls {
            let wire = self.wire_call(call, message.tool_calls.is_empty());
            let content = stored.iter().position(|&(id, _)| id == call.id).map_or(NO_RESULT, |at| stored.remove(at).1);
            results.push(WireMessage {
                tool_call_id: Some(wire.id.clone()),
                ..WireMessage::new(Role::Tool, Some(content))
            });
            message.tool_calls.push(wire);
        }
        self.push(message);
        self.messages.append(&mut results);
    }

    fn wire_call(&mut self, call: &'a ToolCall, is_first: bool) -> WireCall<'a> {
        let own = call.signature.as_ref().filter(|signature| signature.origin == *self.origin);
        // Of parallel calls, only the first is signed.
        let stand_in = (is_first && self.origin.provider == Provider::Gemini).then_some(FOREIGN_SIGNATURE);
        WireCall {
            id: self.unique_id(&call.id),
            r#type: "function",
            function: WireFunction { name: safe_name(&call.name), arguments: &call.arguments },
            extra_content: own.map(|signature| signature.json.as_str()).or(stand_in).and_then(raw),
        }
    }

    fn unique_id(&mut self, stored: &'a str) -> Cow<'a, str> {
        let mut id = Cow::Borrowed(stored);
        let mut number = self.ids.len();
        while !(1..=MAX_ID_BYTES).contains(&id.len()) || !self.ids.insert(id.clone()) {
            id = format!("call_{number}").into();
            number += 1;
        }
        id
    }

    /// DeepSeek, given tools, wants the field on every assistant message; its old R1 refuses that of earlier turns.
    fn fit_reasoning(&mut self, has_tools: bool) {
        let model = self.origin.model.to_ascii_lowercase();
        if model.contains("deepseek-r1") {
            let earlier_turns = self.messages.iter_mut().rev().skip_while(|message| message.role != Role::User);
            earlier_turns.for_each(|message| message.reasoning_content = None);
        } else if has_tools && self.origin.provider == Provider::DeepSeek {
            for message in self.messages.iter_mut().filter(|message| message.role == Role::Assistant) {
                message.reasoning_content.get_or_insert("");
            }
        }
    }
}

impl<'a> WireMessage<'a> {
    fn new(role: Role, content: Option<&'a str>) -> Self {
        Self {
            role,
            content: content.map(Cow::Borrowed),
            reasoning_content: None,
            reasoning_details: None,
            tool_calls: Vec::new(),
            tool_call_id: None,
        }
    }
}

/// The results up to the next message with calls, which may use the same ids. People may have spoken in between.
fn results_in(later: &[Message]) -> Vec<(&str, &str)> {
    later
        .iter()
        .take_while(|message| !matches!(message, Message::Assistant(next) if !next.calls.is_empty()))
        .filter_map(|message| match message {
            Message::Tool { call_id, content } => Some((call_id.as_str(), content.as_str())),
            _ => None,
        })
        .collect()
}

/// One name that a model invented would otherwise get every later request of the conversation refused.
fn safe_name(name: &str) -> Cow<'_, str> {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if name.is_empty() {
        "unnamed".into()
    } else if name.len() <= MAX_NAME_CHARS && name.chars().all(is_safe) {
        name.into()
    } else {
        name.chars().take(MAX_NAME_CHARS).map(|c| if is_safe(c) { c } else { '_' }).collect()
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

fn raw(json: &str) -> Option<&RawValue> {
    serde_json::from_str(json).ok()
}
