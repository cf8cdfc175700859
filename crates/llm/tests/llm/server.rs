//! A scripted HTTP/1.1 server. It writes to the socket itself, so that a test decides every byte, pause and cut.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

/// One response. Each piece is an HTTP chunk, which the client is handed by itself.
#[derive(Clone)]
pub struct Script {
    status: u16,
    headers: Vec<(&'static str, String)>,
    pieces: Vec<Vec<u8>>,
    pause: Duration,
    ending: Ending,
}

#[derive(Clone)]
pub enum Ending {
    Proper,
    Cut,
    Stall,
    /// Sends this again and again.
    Repeat(String),
    /// Never sends even the status line.
    Mute,
}

impl Script {
    pub fn pieces<P: Into<Vec<u8>>>(pieces: impl IntoIterator<Item = P>) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type", "text/event-stream".into())],
            pieces: pieces.into_iter().map(Into::into).collect(),
            pause: Duration::ZERO,
            ending: Ending::Proper,
        }
    }

    /// These events and nothing after them.
    pub fn unfinished(events: &[Value]) -> Self {
        Self::pieces(events.iter().map(|event| format!("data: {event}\n\n")))
    }

    /// These events, then `[DONE]`.
    pub fn events(events: &[Value]) -> Self {
        let mut script = Self::unfinished(events);
        script.pieces.push(b"data: [DONE]\n\n".into());
        script
    }

    pub fn document(status: u16, content_type: &str, body: impl ToString) -> Self {
        Self { status, headers: vec![("content-type", content_type.into())], ..Self::pieces([body.to_string()]) }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::document(status, "application/json", body)
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn paced(self, pause_ms: u64) -> Self {
        Self { pause: Duration::from_millis(pause_ms), ..self }
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    /// The same bytes, in pieces of the sizes that `size` gives.
    pub fn split(self, mut size: impl FnMut() -> usize) -> Self {
        let mut bytes = self.pieces.concat().into_iter();
        let pieces = std::iter::repeat_with(|| bytes.by_ref().take(size()).collect::<Vec<_>>());
        Self { pieces: pieces.take_while(|piece| !piece.is_empty()).collect(), ..self }
    }
}

#[derive(Clone)]
pub struct Received {
    pub target: String,
    pub headers: HashMap<String, String>,
    pub text: String,
    pub body: Value,
    pub connection: usize,
}

#[derive(Default)]
struct State {
    scripts: Mutex<VecDeque<Script>>,
    received: Mutex<Vec<Received>>,
    hung_up: Notify,
}

pub struct Server {
    pub url: String,
    state: Arc<State>,
}

impl Server {
    /// Answers with the scripts in order, repeating the last.
    pub async fn start(scripts: impl IntoIterator<Item = Script>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let state = Arc::new(State { scripts: Mutex::new(scripts.into_iter().collect()), ..State::default() });
        let shared = state.clone();
        tokio::spawn(async move {
            for connection in 0.. {
                let (socket, _) = listener.accept().await.unwrap();
                let state = shared.clone();
                tokio::spawn(async move {
                    let _ = serve(socket, connection, &state).await;
                    state.hung_up.notify_one();
                });
            }
        });
        Self { url, state }
    }

    pub fn received(&self) -> Vec<Received> {
        self.state.received.lock().unwrap().clone()
    }

    pub async fn hung_up(&self) {
        self.state.hung_up.notified().await;
    }
}

async fn serve(socket: TcpStream, connection: usize, state: &State) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    loop {
        let request = read_request(&mut socket, connection).await?;
        state.received.lock().unwrap().push(request);
        let script = {
            let mut scripts = state.scripts.lock().unwrap();
            if scripts.len() > 1 { scripts.pop_front().unwrap() } else { scripts[0].clone() }
        };
        if let Ending::Mute = script.ending {
            continue;
        }
        let headers: String = script.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("HTTP/1.1 {} Scripted\r\ntransfer-encoding: chunked\r\n{headers}\r\n", script.status);
        socket.write_all(head.as_bytes()).await?;
        for piece in &script.pieces {
            write_chunk(&mut socket, piece, script.pause).await?;
        }
        match script.ending {
            Ending::Proper => write_chunk(&mut socket, b"", Duration::ZERO).await?,
            Ending::Cut => return Ok(()),
            Ending::Stall | Ending::Mute => {}
            Ending::Repeat(piece) => loop {
                write_chunk(&mut socket, piece.as_bytes(), script.pause).await?;
            },
        }
    }
}

async fn write_chunk(socket: &mut BufReader<TcpStream>, piece: &[u8], pause: Duration) -> io::Result<()> {
    socket.write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat()).await?;
    if !pause.is_zero() {
        tokio::time::sleep(pause).await;
    }
    Ok(())
}

async fn read_request(socket: &mut BufReader<TcpStream>, connection: usize) -> io::Result<Received> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if socket.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let fields = head.lines().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut bytes = vec![0; headers["content-length"].parse().unwrap()];
    socket.read_exact(&mut bytes).await?;
    let text = String::from_utf8(bytes).unwrap();
    let target = head.split(' ').nth(1).unwrap().to_owned();
    Ok(Received { target, headers, body: serde_json::from_str(&text).unwrap(), text, connection })
}
