//! Reads `postmaster.pid`, and stops a server that outlived its owner.
//!
//! A pid can be reused and a folder can be copied, so a process is signalled only if its command line carries the mark
//! of this very folder.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::time::{Instant, sleep};

const FILE: &str = "postmaster.pid";
const POLL: Duration = Duration::from_millis(10);

/// A fast shutdown, then an immediate one, after which the next start replays the write-ahead log. Neither loses a commit.
pub const SHUTDOWN_STEPS: [(Signal, Duration); 2] =
    [(Signal::SIGINT, Duration::from_secs(60)), (Signal::SIGQUIT, Duration::from_secs(15))];

pub struct PidFile {
    pub pid: Pid,
    ready: bool,
}

impl PidFile {
    pub fn read(data: &Path) -> Option<Self> {
        let bytes = fs::read(data.join(FILE)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        // A server in single-user mode writes its pid negated.
        let pid = text.lines().next()?.parse::<i32>().ok()?.checked_abs().filter(|pid| *pid > 0)?;
        let ready = text.lines().nth(7).is_some_and(|status| status.trim() == "ready");
        Some(Self { pid: Pid::from_raw(pid), ready })
    }
}

/// Resolves once the server `pid` accepts connections. There is no deadline: recovery after a crash takes what it takes.
pub async fn ready(data: &Path, pid: Pid) {
    while !PidFile::read(data).is_some_and(|file| file.pid == pid && file.ready) {
        sleep(POLL).await;
    }
}

/// The argument that marks a server as this folder's. It follows a renamed folder, and not a copy.
pub fn mark(data: &Path) -> Result<String> {
    let folder = data.metadata()?;
    Ok(format!("--cluster_name=counterhand-{}-{}", folder.dev(), folder.ino()))
}

/// Stops this folder's server if one is running. Returns the pid that the file named, which is now known to be stale.
pub async fn reclaim(data: &Path) -> Result<Option<Pid>> {
    let Some(PidFile { pid, .. }) = PidFile::read(data) else {
        // A power cut can leave the file empty, and PostgreSQL will not start over that.
        let path = data.join(FILE);
        if path.exists() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        return Ok(None);
    };
    let mark = mark(data)?;
    for (signal, patience) in SHUTDOWN_STEPS {
        if !carries(pid, &mark).await {
            return Ok(Some(pid));
        }
        tracing::info!(%pid, "stopping the PostgreSQL that an earlier run left behind");
        match kill(pid, signal) {
            Ok(()) | Err(Errno::ESRCH) => {}
            Err(error) => bail!("cannot stop the PostgreSQL that an earlier run left behind (pid {pid}): {error}"),
        }
        let deadline = Instant::now() + patience;
        while Instant::now() < deadline {
            if !carries(pid, &mark).await {
                return Ok(Some(pid));
            }
            sleep(POLL).await;
        }
    }
    bail!("the PostgreSQL that an earlier run left behind (pid {pid}) does not stop. End it, then start again")
}

/// False for a process that has ended, even if nothing has reaped it.
async fn carries(pid: Pid, mark: &str) -> bool {
    let command_line = if cfg!(target_os = "linux") {
        fs::read(format!("/proc/{pid}/cmdline"))
    } else {
        let mut ps = tokio::process::Command::new("/bin/ps");
        ps.args(["-ww", "-o", "command=", "-p", &pid.to_string()]).output().await.map(|output| output.stdout)
    };
    command_line.is_ok_and(|line| line.split(|byte| b"\0 \n".contains(byte)).any(|word| word == mark.as_bytes()))
}
