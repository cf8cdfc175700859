//! Reads server-sent events.

use futures_util::{StreamExt, stream::BoxStream};
use serde_json::Value;
use sse_stream::SseByteStream;

use super::{patiently, text};

#[derive(Debug)]
pub struct Event {
    pub name: String,
    pub id: Option<i64>,
    pub data: Value,
}

pub struct Events(BoxStream<'static, Event>);

/// All that one turn's stream held.
#[derive(Debug, Default)]
pub struct Turn {
    pub streamed: String,
    pub tools: Vec<String>,
    pub messages: Vec<Value>,
}

impl Events {
    pub async fn open(request: reqwest::RequestBuilder) -> Self {
        let response = request.header("accept", "text/event-stream").send().await.unwrap();
        assert_eq!(response.status(), 200, "{:?}", response.text().await);
        let events = SseByteStream::new(response.bytes_stream())
            .take_while(|event| std::future::ready(event.is_ok()))
            .map(|event| {
                let event = event.unwrap();
                let data = serde_json::from_str(&event.data.unwrap()).unwrap();
                Event { name: event.event.unwrap(), id: event.id.map(|id| id.parse().unwrap()), data }
            });
        Self(events.boxed())
    }

    pub async fn try_next(&mut self) -> Option<Event> {
        patiently("an event", self.0.next()).await
    }

    pub async fn next(&mut self) -> Event {
        self.try_next().await.expect("the stream ended")
    }

    /// Skips events of other names.
    pub async fn next_named(&mut self, name: &str) -> Event {
        loop {
            let event = self.next().await;
            if event.name == name {
                return event;
            }
        }
    }

    /// Reads a turn's stream to its `done`.
    pub async fn finish(mut self) -> Turn {
        let mut turn = Turn::default();
        loop {
            let Event { name, data, .. } = self.next().await;
            match name.as_str() {
                "delta" => turn.streamed.push_str(text(&data["text"])),
                "activity" => turn.tools.push(text(&data["tool"]).to_owned()),
                "message" => turn.messages.push(data),
                _ => {
                    assert_eq!(name, "done");
                    assert!(self.try_next().await.is_none());
                    return turn;
                }
            }
        }
    }
}

impl Turn {
    pub fn reply(&self) -> &Value {
        &self.messages[0]
    }

    pub fn draft(&self) -> &Value {
        &self.messages.last().unwrap()["draft"]
    }
}
