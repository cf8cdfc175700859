//! Assembles tool calls from fragments. Servers omit, repeat and reuse both `index` and `id`, so neither is trusted alone.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::chunk::{self, Fragment};
use crate::message::Origin;
use crate::{Error, Signature, ToolCall};

const MAX_CALLS: usize = 32;
const MAX_ARGUMENT_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Calls(Vec<Partial>);

#[derive(Default)]
struct Partial {
    index: Option<i64>,
    id: Option<String>,
    name: Option<String>,
    arguments: String,
    extra_content: Option<String>,
}

impl Calls {
    pub fn push(&mut self, fragment: Fragment) -> Result<(), Error> {
        let piece = Partial::read(fragment)?;
        if piece.is_empty() {
            return Ok(());
        }
        match self.owner_of(&piece).filter(|call| !call.is_followed_by(&piece)) {
            Some(call) => call.extend(piece),
            None => self.0.push(piece),
        }
        if self.0.len() > MAX_CALLS || self.0.iter().any(|call| call.arguments.len() > MAX_ARGUMENT_BYTES) {
            return Err(Error::TooLarge);
        }
        Ok(())
    }

    pub fn finish(self, origin: &Origin) -> Vec<ToolCall> {
        let mut calls: Vec<ToolCall> = Vec::with_capacity(self.0.len());
        for partial in self.0 {
            let id = partial.id.filter(|id| calls.iter().all(|call| call.id != *id));
            let (arguments, malformed) = match partial.arguments {
                text if text.trim().is_empty() => ("{}".to_owned(), None),
                text if serde_json::from_str::<Map<String, Value>>(&text).is_ok() => (text, None),
                text => ("{}".to_owned(), Some(text)),
            };
            calls.push(ToolCall {
                id: id.unwrap_or_else(|| format!("call_{:032x}", rand::random::<u128>())),
                name: partial.name.unwrap_or_default(),
                arguments,
                malformed,
                signature: partial.extra_content.map(|json| Signature { origin: origin.clone(), json }),
            });
        }
        calls
    }

    /// The latest of the calls that match best: by id and index, else by id, else by index.
    fn owner_of(&mut self, piece: &Partial) -> Option<&mut Partial> {
        let likeness = |call: &Partial| {
            (piece.id.is_some() && call.id == piece.id, piece.index.is_none() || call.index == piece.index)
        };
        self.0.iter_mut().filter(|call| likeness(call) != (false, false)).max_by_key(|call| likeness(call))
    }
}

impl Partial {
    fn read(fragment: Fragment) -> Result<Self, Error> {
        let function = fragment.function.unwrap_or_default();
        let arguments = match function.arguments {
            Some(raw) if raw.get().starts_with('"') => chunk::text(raw).map_err(|_| Error::Malformed)?,
            whole => whole.map(|raw| raw.get().to_owned()),
        };
        Ok(Self {
            index: fragment.index,
            id: fragment.id,
            name: function.name,
            arguments: arguments.unwrap_or_default(),
            extra_content: fragment.extra_content.map(|raw| raw.get().to_owned()),
        })
    }

    fn is_empty(&self) -> bool {
        self.id.is_none() && self.name.is_none() && self.arguments.is_empty() && self.extra_content.is_none()
    }

    /// Whether `piece` opens another call instead of continuing this one.
    fn is_followed_by(&self, piece: &Self) -> bool {
        if piece.name.is_none() || self.name.is_none() {
            return false;
        }
        match &piece.id {
            None => piece.name != self.name || self.has_whole_arguments(),
            Some(_) if piece.id != self.id => true,
            // One id for several calls.
            Some(_) => {
                piece.index.is_some_and(|index| self.index != Some(index))
                    || (!piece.arguments.trim().is_empty() && self.has_whole_arguments())
            }
        }
    }

    fn has_whole_arguments(&self) -> bool {
        self.arguments.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    fn extend(&mut self, piece: Self) {
        self.id = self.id.take().or(piece.id);
        self.name = self.name.take().or(piece.name);
        self.arguments.push_str(&piece.arguments);
        self.extra_content = piece.extra_content.or(self.extra_content.take());
    }
}
