//! A TCP relay between the two services that can lose the answers.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

pub struct Link {
    pub url: String,
    loses_answers: Arc<AtomicBool>,
}

impl Link {
    pub async fn to(url: &str) -> Self {
        let target = url.trim_start_matches("http://").to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let link = Self { url: format!("http://{}", listener.local_addr().unwrap()), loses_answers: Arc::default() };
        let loses_answers = Arc::clone(&link.loses_answers);
        tokio::spawn(async move {
            while let Ok((caller, _)) = listener.accept().await {
                tokio::spawn(relay(caller, target.clone(), Arc::clone(&loses_answers)));
            }
        });
        link
    }

    /// While set, a write still reaches the Commerce API and takes effect, but its connection is cut in place of the answer.
    pub fn lose_answers_to_writes(&self, lose: bool) {
        self.loses_answers.store(lose, Ordering::SeqCst);
    }
}

async fn relay(mut caller: TcpStream, target: String, loses_answers: Arc<AtomicBool>) -> std::io::Result<()> {
    let mut service = TcpStream::connect(target).await?;
    let (mut request, mut answer) = (vec![0; 65_536], vec![0; 65_536]);
    let mut is_write = false;
    loop {
        tokio::select! {
            read = caller.read(&mut request) => match read? {
                0 => return Ok(()),
                length => {
                    is_write = request.starts_with(b"POST") || (is_write && !request.starts_with(b"GET"));
                    service.write_all(&request[..length]).await?;
                }
            },
            read = service.read(&mut answer) => match read? {
                length if length == 0 || (is_write && loses_answers.load(Ordering::SeqCst)) => return Ok(()),
                length => caller.write_all(&answer[..length]).await?,
            },
        }
    }
}
