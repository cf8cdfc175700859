//! Passes news to this replica's listeners, and hints to the other replicas.
//!
//! Nothing here is a source of truth. A listener that misses a signal reads the log, and one that falls too far behind
//! is dropped, so that it holds up nobody.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bytes::Bytes;
use contract::{ConversationId, TicketStatus};
use parking_lot::Mutex;
use platform::{
    bus::{Bus, Hint},
    db::Database,
};
use tokio::sync::mpsc;

use super::{
    message::{Message, Role},
    stream::frame,
};

const BACKLOG: usize = 256;
const HEARTBEAT: Duration = Duration::from_secs(20);
const QUEUE_HINT: &str = "queue";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Conversation(ConversationId),
    /// The turn under way, which needs to hear only that the log has grown.
    Turn(ConversationId),
    /// The desk's lists of tickets.
    Queue,
}

pub enum Signal {
    Stored(Stored),
    /// Part of a reply that is still being written.
    Live {
        reply_to: i64,
        delta_index: Option<u32>,
        frame: Bytes,
    },
    /// The turn that answered up to here has finished.
    Settled {
        answered_seq: i64,
    },
    /// Something may have changed: look in the database.
    Changed,
    Heartbeat,
}

/// A message, framed once for all its listeners.
pub struct Stored {
    pub seq: i64,
    /// What the assistant is answering with it.
    pub answers: Option<i64>,
    /// Whether staff hold the conversation from here on, if the message decides that.
    pub staff_hold: Option<bool>,
    pub frame: Bytes,
}

impl From<&Message> for Stored {
    fn from(message: &Message) -> Self {
        Self {
            seq: message.seq,
            answers: message.reply_to.filter(|_| message.role == Role::Assistant),
            staff_hold: message.detail.ticket.as_ref().map(|ticket| ticket.status == TicketStatus::Assigned),
            frame: frame("message", Some(message.seq), message),
        }
    }
}

type Listeners = Mutex<Option<HashMap<Topic, Vec<mpsc::Sender<Arc<Signal>>>>>>;

pub struct Hub {
    /// None once closed.
    listeners: Arc<Listeners>,
    bus: Bus,
}

impl Default for Hub {
    fn default() -> Self {
        Self { listeners: Arc::new(Mutex::new(Some(HashMap::new()))), bus: Bus::default() }
    }
}

pub struct Listener {
    topic: Topic,
    signals: mpsc::Receiver<Arc<Signal>>,
    listeners: Arc<Listeners>,
}

impl Listener {
    /// None once it has been dropped for falling behind, or the server is stopping.
    pub async fn next(&mut self) -> Option<Arc<Signal>> {
        self.signals.recv().await
    }

    /// A signal that has come already.
    pub fn waiting(&mut self) -> Option<Arc<Signal>> {
        self.signals.try_recv().ok()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.signals.close();
        keep(&self.listeners, self.topic, |sender| !sender.is_closed());
    }
}

fn keep(listeners: &Listeners, topic: Topic, wanted: impl FnMut(&mpsc::Sender<Arc<Signal>>) -> bool) {
    let mut listeners = listeners.lock();
    let Some(topics) = listeners.as_mut() else { return };
    let Some(senders) = topics.get_mut(&topic) else { return };
    senders.retain(wanted);
    if senders.is_empty() {
        topics.remove(&topic);
    }
}

impl Hub {
    pub fn listen(&self, topic: Topic) -> Listener {
        let (sender, signals) = mpsc::channel(BACKLOG);
        if let Some(topics) = self.listeners.lock().as_mut() {
            topics.entry(topic).or_default().push(sender);
        }
        Listener { topic, signals, listeners: Arc::clone(&self.listeners) }
    }

    /// Call it once the messages have been committed.
    pub fn stored<'a>(&self, conversation: ConversationId, messages: impl IntoIterator<Item = &'a Message>) {
        for message in messages {
            self.send(Topic::Conversation(conversation), Signal::Stored(message.into()));
        }
        self.send(Topic::Turn(conversation), Signal::Changed);
        self.bus.announce(conversation);
    }

    pub fn queue_changed(&self) {
        self.send(Topic::Queue, Signal::Changed);
        self.bus.announce(QUEUE_HINT);
    }

    /// Reaches this replica alone.
    pub fn send(&self, topic: Topic, signal: Signal) {
        let signal = Arc::new(signal);
        keep(&self.listeners, topic, |sender| sender.try_send(Arc::clone(&signal)).is_ok());
    }

    fn send_to_all(&self, signal: Signal) {
        let signal = Arc::new(signal);
        if let Some(topics) = self.listeners.lock().as_mut() {
            topics.retain(|_, senders| {
                senders.retain(|sender| sender.try_send(Arc::clone(&signal)).is_ok());
                !senders.is_empty()
            });
        }
    }

    /// Hears the other replicas and beats the heart, until dropped.
    pub async fn run(&self, db: &Database) {
        let hints = self.bus.run(db, "agent", |hint| match hint {
            Hint::Everything => self.send_to_all(Signal::Changed),
            Hint::Topic(QUEUE_HINT) => self.send(Topic::Queue, Signal::Changed),
            Hint::Topic(conversation) => {
                if let Ok(conversation) = conversation.parse() {
                    self.send(Topic::Conversation(conversation), Signal::Changed);
                    self.send(Topic::Turn(conversation), Signal::Changed);
                }
            }
        });
        let heartbeats = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                self.send_to_all(Signal::Heartbeat);
            }
        };
        tokio::join!(hints, heartbeats);
    }

    /// Ends every stream.
    pub fn close(&self) {
        self.listeners.lock().take();
    }
}
