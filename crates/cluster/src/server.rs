//! The running PostgreSQL: its port, its settings, and its life as our child process.

use std::ffi::OsString;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::process::Child;
use tokio::time::{sleep, timeout};

use crate::Settings;
use crate::binaries::Binaries;
use crate::folder::{Folder, set_mode};
use crate::log::Log;
use crate::pid_file::{self, SHUTDOWN_STEPS};

/// Given on the command line, where no configuration file can override them.
const FIXED_SETTINGS: [&str; 9] = [
    "--listen_addresses=127.0.0.1",
    "--synchronous_commit=on",
    "--full_page_writes=on",
    "--logging_collector=off",
    "--log_statement=none",
    "--log_min_error_statement=panic",
    "--log_parameter_max_length=0",
    "--log_error_verbosity=terse",
    "--lc_messages=C",
];

/// Failures that pass: another program took the port first, or the processes of a killed server are still ending.
const PASSING_FAILURES: [&str; 3] = ["Address already in use", "is still in use", "already exists"];
const ATTEMPTS: u32 = 40;
const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// The limit of macOS; Linux allows four more bytes.
const MAX_SOCKET_PATH: usize = 103;

pub struct Server {
    pub port: u16,
    pub socket_dir: Option<PathBuf>,
    child: Child,
    log: Log,
}

impl Server {
    pub async fn start(folder: &Folder, binaries: &Binaries, settings: &Settings) -> Result<Self> {
        let data = folder.data();
        let mut attempt = 1;
        loop {
            let stale_pid = pid_file::reclaim(&data).await?;
            let mut server = Self::spawn(folder, binaries, settings, stale_pid).context("cannot start PostgreSQL")?;
            let pid = server.pid().context("PostgreSQL has no process id")?;
            let status = tokio::select! {
                () = pid_file::ready(&data, pid) => return Ok(server),
                status = server.child.wait() => status?,
            };
            let log = server.log.quote().await;
            if attempt == ATTEMPTS || !PASSING_FAILURES.iter().any(|failure| log.contains(failure)) {
                bail!("PostgreSQL did not start ({status}). {log}");
            }
            attempt += 1;
            sleep(RETRY_PAUSE).await;
        }
    }

    fn spawn(folder: &Folder, binaries: &Binaries, settings: &Settings, stale_pid: Option<Pid>) -> Result<Self> {
        let data = folder.data();
        let port = choose_port(&folder.path().join("port"))?;
        let socket = data.join(format!(".s.PGSQL.{port}"));
        let socket_dir = data.to_str().filter(|_| socket.as_os_str().len() <= MAX_SOCKET_PATH);
        // The setting is a list, so a comma in the path needs quotes.
        let socket_list = socket_dir.map(|dir| format!("\"{}\"", dir.replace('"', "\"\""))).unwrap_or_default();
        let mut config_file = OsString::from("--config_file=");
        config_file.push(write_config(folder, binaries.major, settings)?);
        let (log, output) = Log::open(folder.path())?;

        let mut command = binaries.command("postgres");
        command.arg("-D").arg(&data).arg(pid_file::mark(&data)?).arg(config_file).args(FIXED_SETTINGS);
        command.arg(format!("--port={port}")).arg(format!("--unix_socket_directories={socket_list}"));
        command.arg(if settings.disposable { "--fsync=off" } else { "--fsync=on" });
        if let Some(pid) = stale_pid {
            // As pg_ctl does, name a pid that is not a rival server. Unlike removing the pid file, this keeps the
            // check that no process is still attached to the cluster's shared memory.
            command.env("PG_GRANDPARENT_PID", pid.to_string());
        }
        let child = command.stdout(output.try_clone()?).stderr(output).spawn()?;
        Ok(Self { port, socket_dir: socket_dir.map(PathBuf::from), child, log })
    }

    /// `None` once the child has been reaped, when its pid may be another's.
    fn pid(&self) -> Option<Pid> {
        Some(Pid::from_raw(self.child.id()?.try_into().ok()?))
    }

    pub async fn exited(&mut self) -> anyhow::Error {
        match self.child.wait().await {
            Ok(status) => anyhow!("PostgreSQL stopped unexpectedly ({status}). {}", self.log.quote().await),
            Err(error) => anyhow!(error).context("cannot watch PostgreSQL"),
        }
    }

    pub async fn stop(mut self) -> Result<()> {
        for (signal, patience) in SHUTDOWN_STEPS {
            let Some(pid) = self.pid() else { return Ok(()) };
            kill(pid, signal).context("cannot stop PostgreSQL")?;
            if let Ok(status) = timeout(patience, self.child.wait()).await {
                let status = status?;
                ensure!(status.success(), "PostgreSQL did not stop cleanly ({status}). {}", self.log.quote().await);
                return Ok(());
            }
        }
        bail!("PostgreSQL does not stop. {}", self.log.quote().await)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(pid) = self.pid() {
            kill(pid, Signal::SIGINT).ok();
        }
    }
}

/// The port that `record` names if it is free, or else any free one, which is recorded in its place.
fn choose_port(record: &Path) -> Result<u16> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let previous = fs::read_to_string(record).ok().and_then(|text| text.trim().parse().ok());
    let listener = bind(previous.unwrap_or(0)).or_else(|_| bind(0)).context("cannot listen on 127.0.0.1")?;
    let port = listener.local_addr()?.port();
    fs::write(record, format!("{port}\n")).with_context(|| format!("cannot write {}", record.display()))?;
    Ok(port)
}

fn write_config(folder: &Folder, major: u32, settings: &Settings) -> Result<PathBuf> {
    let mut config = include_str!("postgresql.conf").to_owned();
    if major >= 18 {
        config += "\n# Saves three processes that read ahead for long scans.\nio_method = sync\n";
    }
    if settings.disposable {
        config += "\n# Tests run side by side, each with its own pools.\nmax_connections = 500\n";
    }
    let path = folder.path().join("postgresql.conf");
    fs::write(&path, config)
        .and_then(|()| set_mode(&path, 0o644))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
