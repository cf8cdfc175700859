//! The operator's request to stop.

use tokio::signal::unix::{SignalKind, signal};

/// Resolves on SIGTERM, SIGINT or SIGHUP. They are caught from this call on, even before the future is polled.
pub fn requested() -> std::io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
