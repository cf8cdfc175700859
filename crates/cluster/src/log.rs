//! Keeps PostgreSQL's output in `server.log` and `server.log.old`, each of a bounded size, and free of statements.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::watch;

pub const MAX_FILE_BYTES: u64 = 1 << 20;
const TAIL_LINES: usize = 15;

pub struct Log {
    path: PathBuf,
    /// Kept in memory so that it shows this run only, and shows it even when the disk is full.
    tail: watch::Receiver<VecDeque<String>>,
}

impl Log {
    /// Returns the log and the pipe that feeds it.
    pub fn open(folder: &Path) -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let (sender, tail) = watch::channel(VecDeque::new());
        let path = folder.join("server.log");
        let log = Self { path: path.clone(), tail };
        std::thread::Builder::new().name("postgres-log".to_owned()).spawn(move || {
            for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                // No setting stops a PANIC from quoting its statement, whose further lines start with a tab.
                if line.contains(" STATEMENT:  ") || line.starts_with('\t') {
                    continue;
                }
                // Reading must go on whatever happens to the file, or PostgreSQL would block on the pipe.
                append(&path, &line).ok();
                sender.send_modify(|tail| {
                    if tail.len() == TAIL_LINES {
                        tail.pop_front();
                    }
                    tail.push_back(line.into_owned());
                });
            }
        })?;
        Ok((log, writer))
    }

    /// The last lines of a server that has ended, for an error message.
    pub async fn quote(&mut self) -> String {
        // The pipe closes with the last process, and a busy one can outlive a killed server.
        tokio::time::timeout(Duration::from_secs(2), self.tail.wait_for(|_| false)).await.ok();
        let lines: String = self.tail.borrow().iter().map(|line| format!("\n  {line}")).collect();
        format!("The end of {}:{lines}", self.path.display())
    }
}

fn append(path: &Path, line: &str) -> io::Result<()> {
    if path.metadata().is_ok_and(|file| file.len() >= MAX_FILE_BYTES) {
        fs::rename(path, path.with_extension("log.old"))?;
    }
    File::options().append(true).create(true).mode(0o600).open(path)?.write_all(format!("{line}\n").as_bytes())
}
