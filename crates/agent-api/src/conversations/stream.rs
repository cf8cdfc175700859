//! Server-sent events: a conversation's lasting stream, and the stream of one turn.
//!
//! A stream that fails simply ends. Its reader reconnects with `Last-Event-ID` and loses nothing.

use std::{convert::Infallible, io::Write, sync::Arc};

use actix_web::{HttpRequest, HttpResponse, http::header};
use async_stream::stream;
use bytes::Bytes;
use chrono::{DateTime, Utc};
use contract::ConversationId;
use futures_util::{Stream, StreamExt};
use platform::Problem;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Head,
    accept::Accepted,
    hub::{Listener, Signal, Stored},
    log,
};
use crate::app::App;

pub const HEARTBEAT: Bytes = Bytes::from_static(b": alive\n\n");
const CATCH_UP_BATCH: u8 = 100;

/// The data of the events that are not messages.
#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(Delta, Activity)))]
pub struct Events;

/// The event `delta`: more text of a reply. It is not stored, and the `message` that follows replaces it.
#[derive(Serialize, ToSchema)]
pub struct Delta<'a> {
    pub reply_to: i64,
    /// Counts from 0, which starts the text afresh.
    pub index: u32,
    pub text: &'a str,
}

/// The event `activity`: the tool that the assistant is using.
#[derive(Serialize, ToSchema)]
pub struct Activity<'a> {
    pub reply_to: i64,
    pub tool: &'a str,
}

pub fn frame(event: &str, id: Option<i64>, data: &impl Serialize) -> Bytes {
    let mut frame = Vec::with_capacity(256);
    // Neither writing to memory nor serialising our own types can fail, and JSON holds no line break.
    if let Some(id) = id {
        let _ = writeln!(frame, "id: {id}");
    }
    let _ = write!(frame, "event: {event}\ndata: ");
    let _ = serde_json::to_writer(&mut frame, data);
    frame.extend_from_slice(b"\n\n");
    frame.into()
}

pub fn respond(frames: impl Stream<Item = Bytes> + 'static) -> HttpResponse {
    HttpResponse::Ok()
        .content_type("text/event-stream")
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .insert_header(("x-accel-buffering", "no"))
        .streaming(frames.map(Ok::<_, Infallible>))
}

pub fn resume_after(request: &HttpRequest) -> Result<i64, Problem> {
    let Some(id) = request.headers().get("last-event-id").filter(|id| !id.is_empty()) else { return Ok(0) };
    let seq = id.to_str().ok().and_then(|id| id.parse().ok()).filter(|seq| *seq >= 0);
    seq.ok_or_else(|| Problem::invalid("invalid_cursor", "`Last-Event-ID` must be the `id` of an earlier event."))
}

/// Lets through only the deltas of a reply whose start was heard, so that nobody is shown half of one.
#[derive(Default)]
struct WholeReplies {
    next_index: u32,
}

impl WholeReplies {
    fn admits(&mut self, delta_index: Option<u32>) -> bool {
        let Some(index) = delta_index else { return true };
        let follows = index == 0 || index == self.next_index;
        self.next_index = if follows { index + 1 } else { 0 };
        follows
    }
}

/// Every message after `sent`, in order and once, until the reader's right to it runs out at `until`.
/// `listener` must have been made before `head` was read.
pub fn lasting(
    app: Arc<App>,
    mut listener: Listener,
    head: &Head,
    sent: i64,
    until: DateTime<Utc>,
) -> impl Stream<Item = Bytes> + use<> {
    let conversation = head.id;
    let mut sent = sent.min(head.last_seq);
    let mut is_behind = sent < head.last_seq;
    let mut staff_hold = head.assignee.is_some();
    let mut answered = None;
    let mut replies = WholeReplies::default();
    stream! {
        yield HEARTBEAT;
        loop {
            while is_behind {
                // Boxed, because its size would otherwise be paid by every idle stream.
                let Ok(missed) = Box::pin(read_after(&app, conversation, sent)).await else { return };
                is_behind = missed.len() == usize::from(CATCH_UP_BATCH);
                for message in missed {
                    (sent, staff_hold) = (message.seq, message.staff_hold.unwrap_or(staff_hold));
                    answered = answered.max(message.answers);
                    yield message.frame;
                }
            }
            let Some(signal) = listener.next().await.filter(|_| Utc::now() < until) else { return };
            match &*signal {
                Signal::Stored(message) if message.seq == sent + 1 => {
                    (sent, staff_hold) = (message.seq, message.staff_hold.unwrap_or(staff_hold));
                    yield message.frame.clone();
                }
                Signal::Stored(message) => is_behind = message.seq > sent,
                Signal::Changed => is_behind = true,
                // A catch-up has overtaken these with the finished reply.
                Signal::Live { reply_to, .. } if Some(*reply_to) <= answered => {}
                Signal::Live { delta_index, frame, .. } if !staff_hold && replies.admits(*delta_index) => yield frame.clone(),
                Signal::Heartbeat => yield HEARTBEAT,
                Signal::Live { .. } | Signal::Settled { .. } => {}
            }
        }
    }
}

async fn read_after(app: &App, conversation: ConversationId, seq: i64) -> Result<Vec<Stored>, Problem> {
    let messages = log::after(&mut *app.db.conn().await?, conversation, seq, CATCH_UP_BATCH.into()).await?;
    Ok(messages.iter().map(Stored::from).collect())
}

/// The reply to one message, then `done`. While staff hold the conversation there is only `done`.
/// `listener` must have been made before the message was stored.
pub fn of_turn(
    app: Arc<App>,
    mut listener: Listener,
    conversation: ConversationId,
    accepted: &Accepted,
) -> impl Stream<Item = Bytes> + use<> {
    let asked = accepted.message.seq;
    let mut sent = asked;
    let mut must_look = !accepted.reply_is_coming;
    let mut replies = WholeReplies::default();
    stream! {
        loop {
            if std::mem::take(&mut must_look) {
                let Ok(answer) = Box::pin(stored_answer(&app, conversation, asked)).await else { return };
                if let Some(answer) = answer {
                    // The database can be ahead of the listener, whose deltas must still add up to the reply.
                    let answers = answer.first().and_then(|reply| reply.answers);
                    while let Some(signal) = listener.waiting() {
                        if let Signal::Live { reply_to, delta_index, frame } = &*signal
                            && Some(*reply_to) == answers
                            && replies.admits(*delta_index)
                        {
                            yield frame.clone();
                        }
                    }
                    for message in answer.into_iter().filter(|message| message.seq > sent) {
                        yield message.frame;
                    }
                    break;
                }
            }
            let Some(signal) = listener.next().await else { return };
            match &*signal {
                Signal::Stored(message) if message.answers >= Some(asked) && message.seq > sent => {
                    sent = message.seq;
                    yield message.frame.clone();
                }
                Signal::Stored(message) => must_look = message.staff_hold.is_some() && message.seq > asked,
                Signal::Live { reply_to, delta_index, frame } if *reply_to >= asked && replies.admits(*delta_index) => {
                    yield frame.clone();
                }
                Signal::Settled { answered_seq } if *answered_seq >= asked => break,
                Signal::Changed => must_look = true,
                Signal::Heartbeat => {
                    must_look = true;
                    yield HEARTBEAT;
                }
                Signal::Live { .. } | Signal::Settled { .. } => {}
            }
        }
        yield Bytes::from_static(b"event: done\ndata: {}\n\n");
    }
}

/// None while the assistant still owes the answer.
async fn stored_answer(app: &App, conversation: ConversationId, asked: i64) -> Result<Option<Vec<Stored>>, Problem> {
    let conn = &mut *app.db.conn().await?;
    let head = super::head(conn, conversation).await?;
    if head.answered_seq < asked && head.assignee.is_none() {
        return Ok(None);
    }
    Ok(Some(log::answer_to(conn, conversation, asked).await?.iter().map(Stored::from).collect()))
}
