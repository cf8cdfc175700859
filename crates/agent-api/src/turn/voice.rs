//! What the customer sees while a reply is being written.

use std::time::Duration;

use contract::ConversationId;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::conversations::{
    hub::{Hub, Signal, Topic},
    stream::{Activity, Delta, frame},
};

/// Text that comes faster than this is sent together: no reader can tell, and each write is a system call.
const PACE: Duration = Duration::from_millis(50);

pub struct Voice<'a> {
    hub: &'a Hub,
    conversation: ConversationId,
    reply_to: i64,
    speech: Mutex<Speech>,
}

#[derive(Default)]
struct Speech {
    text: String,
    sent_bytes: usize,
    deltas: u32,
    quiet_until: Option<Instant>,
    starts_a_paragraph: bool,
}

impl<'a> Voice<'a> {
    pub fn new(hub: &'a Hub, conversation: ConversationId, reply_to: i64) -> Self {
        Self { hub, conversation, reply_to, speech: Mutex::default() }
    }

    pub fn has_spoken(&self) -> bool {
        self.speech.lock().deltas > 0
    }

    /// Gives the time at which to [`Voice::flush`], if the text has to wait.
    pub fn say(&self, text: &str) -> Option<Instant> {
        let mut speech = self.speech.lock();
        if std::mem::take(&mut speech.starts_a_paragraph) {
            speech.text.push_str("\n\n");
        }
        speech.text.push_str(text);
        let wait = speech.quiet_until.filter(|until| Instant::now() < *until);
        if wait.is_none() {
            self.send(&mut speech);
        }
        wait
    }

    pub fn flush(&self) {
        self.send(&mut self.speech.lock());
    }

    /// Whatever is said next comes from another model call.
    pub fn end_paragraph(&self) {
        let mut speech = self.speech.lock();
        self.send(&mut speech);
        speech.starts_a_paragraph = !speech.text.is_empty();
    }

    pub fn using(&self, tool: &str) {
        self.publish(None, frame("activity", None, &Activity { reply_to: self.reply_to, tool }));
    }

    pub fn text(&self) -> String {
        self.speech.lock().text.clone()
    }

    fn send(&self, speech: &mut Speech) {
        let Some(text) = speech.text.get(speech.sent_bytes..).filter(|text| !text.is_empty()) else { return };
        let index = speech.deltas;
        self.publish(Some(index), frame("delta", None, &Delta { reply_to: self.reply_to, index, text }));
        speech.sent_bytes = speech.text.len();
        speech.deltas += 1;
        speech.quiet_until = Some(Instant::now() + PACE);
    }

    fn publish(&self, delta_index: Option<u32>, frame: bytes::Bytes) {
        self.hub
            .send(Topic::Conversation(self.conversation), Signal::Live { reply_to: self.reply_to, delta_index, frame });
    }
}
