//! The operator's request to stop.

use std::io::IsTerminal;

use tokio::signal::unix::{SignalKind, signal};

/// Resolves on SIGTERM, SIGINT or the closing of our terminal. They are caught from this call on, even before the future is polled.
pub fn requested() -> std::io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    // `nohup` takes our output off the terminal, and a handler would undo its ignoring of the signal.
    let mut hangup = std::io::stdout().is_terminal().then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            Some(()) = async { hangup.as_mut()?.recv().await } => {}
        }
    })
}
