//! An OpenAI-compatible server whose every call waits for the test to answer it, so no test needs to sleep.

use std::{convert::Infallible, net::TcpListener};

use actix_web::{App, HttpResponse, HttpServer, http::StatusCode, web};
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc, oneshot};

use super::{patiently, text};

pub struct Model {
    pub url: String,
    calls: Mutex<mpsc::UnboundedReceiver<Call>>,
}

pub struct Call {
    pub request: Value,
    status: Option<oneshot::Sender<u16>>,
    body: mpsc::UnboundedSender<Vec<u8>>,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (sender, calls) = mpsc::unbounded_channel();
        let app = move || {
            let sender = sender.clone();
            App::new().route("/v1/chat/completions", web::post().to(move |request| serve(sender.clone(), request)))
        };
        let server = HttpServer::new(app).workers(1).h1_allow_half_closed(false).disable_signals();
        tokio::spawn(server.listen(listener).unwrap().run());
        Self { url, calls: Mutex::new(calls) }
    }

    pub async fn next(&self) -> Call {
        patiently("a model call", self.calls.lock().await.recv()).await.unwrap()
    }

    pub async fn assert_idle(&self) {
        assert!(self.calls.lock().await.is_empty(), "the model was called");
    }
}

async fn serve(calls: mpsc::UnboundedSender<Call>, request: web::Json<Value>) -> HttpResponse {
    let (status, decided) = oneshot::channel();
    let (body, mut chunks) = mpsc::unbounded_channel();
    let _ = calls.send(Call { request: request.0, status: Some(status), body });
    let status = decided.await.unwrap_or(500);
    let chunks = futures_util::stream::poll_fn(move |context| {
        chunks.poll_recv(context).map(|chunk| chunk.map(|bytes| Ok::<_, Infallible>(web::Bytes::from(bytes))))
    });
    let content_type = if status == 200 { "text/event-stream" } else { "application/json" };
    HttpResponse::build(StatusCode::from_u16(status).unwrap()).content_type(content_type).streaming(chunks)
}

impl Call {
    pub fn messages(&self) -> &[Value] {
        self.request["messages"].as_array().unwrap()
    }

    /// Everything but the system prompt, as one text.
    pub fn history(&self) -> String {
        self.messages()[1..].iter().filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n")
    }

    pub fn last_text(&self) -> &str {
        text(&self.messages().last().unwrap()["content"])
    }

    pub fn tool_result(&self) -> Value {
        assert_eq!(self.messages().last().unwrap()["role"], "tool");
        serde_json::from_str(self.last_text()).unwrap()
    }

    /// Writes are dropped silently once the product has hung up, as a real provider's would be.
    fn write(&mut self, status: u16, bytes: &[u8]) {
        if let Some(undecided) = self.status.take() {
            let _ = undecided.send(status);
        }
        let _ = self.body.send(bytes.to_vec());
    }

    fn chunk(&mut self, choice: Value) {
        self.write(200, format!("data: {}\n\n", json!({"choices": [choice]})).as_bytes());
    }

    pub fn delta(&mut self, delta: Value) -> &mut Self {
        self.chunk(json!({"index": 0, "delta": delta}));
        self
    }

    pub fn words(&mut self, words: &str) -> &mut Self {
        self.delta(json!({"content": words}))
    }

    /// A string is sent as it is, so that it can be broken JSON.
    pub fn tool(&mut self, name: &str, arguments: Value) -> &mut Self {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        let id = format!("call_{}", rand::random::<u32>());
        self.delta(
            json!({"tool_calls": [{"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}]}),
        )
    }

    pub fn end_with(&mut self, reason: &str) {
        self.chunk(json!({"index": 0, "delta": {}, "finish_reason": reason}));
        self.write(
            200,
            b"data: {\"choices\":[],\"usage\":{\"prompt_tokens\":90,\"completion_tokens\":12}}\n\ndata: [DONE]\n\n",
        );
        self.body = mpsc::unbounded_channel().0;
    }

    pub fn end(&mut self) {
        self.end_with("stop");
    }

    pub fn says(mut self, words: &str) {
        self.words(words).end();
    }

    pub fn calls(mut self, name: &str, arguments: Value) {
        self.tool(name, arguments).end_with("tool_calls");
    }

    pub fn fails(mut self, status: u16, message: &str) {
        self.write(status, json!({"error": {"message": message}}).to_string().as_bytes());
    }

    pub async fn hung_up_after(self, cause: impl Future) {
        cause.await;
        patiently("the product to hang up on the model", self.body.closed()).await;
    }
}
