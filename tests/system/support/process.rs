//! The real `counterhand` binary on a scratch folder.

use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Child, Command, ExitStatus, Output},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;

use super::{eventually, text};

pub struct Installation {
    scratch: tempfile::TempDir,
    pub data: PathBuf,
    pub variables: Vec<(String, String)>,
}

pub struct Up {
    child: Child,
    pub runtime: Value,
}

impl Installation {
    pub fn new(variables: &[(&str, &str)]) -> Self {
        // As root, PostgreSQL runs as another user, who must be able to reach the folder.
        let scratch =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o755)).tempdir_in("/tmp").unwrap();
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Self { data: scratch.path().join("data"), scratch, variables }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_counterhand"));
        let kept =
            ["PATH", "COUNTERHAND_POSTGRES__BIN_DIR"].map(|name| (name, std::env::var(name).unwrap_or_default()));
        command
            .env_clear()
            .envs(kept)
            .envs(self.variables.iter().cloned())
            .args(arguments)
            .arg("--data")
            .arg(&self.data);
        command
    }

    async fn output(&self, arguments: &[&str]) -> Output {
        let mut command = self.command(arguments);
        tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap()
    }

    /// Its stdout.
    pub async fn run(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments).await;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Its stderr.
    pub async fn refused(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments).await;
        assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Gives the file's path.
    pub fn file(&self, contents: &str) -> String {
        let path = self.scratch.path().join("store.json");
        fs::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn printed(&self) -> String {
        fs::read_to_string(self.scratch.path().join("up.log")).unwrap()
    }

    pub async fn up(&self, flags: &[&str]) -> Up {
        let log = File::create(self.scratch.path().join("up.log")).unwrap();
        let mut command = self.command(&[&["up", "--port", "0"], flags].concat());
        let mut up =
            Up { child: command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap(), runtime: Value::Null };
        eventually("`up` to be ready", async || {
            assert!(up.child.try_wait().unwrap().is_none(), "`up` ended: {}", self.printed());
            self.printed().contains("is ready").then_some(())
        })
        .await;
        up.runtime = serde_json::from_slice(&fs::read(self.data.join("runtime.json")).unwrap()).unwrap();
        up
    }
}

impl Up {
    pub fn url(&self, service: &str) -> &str {
        text(&self.runtime[format!("{service}_url")])
    }

    fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().try_into().unwrap()), signal).unwrap();
    }

    pub async fn end(mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        eventually("`up` to end", async || self.child.try_wait().unwrap()).await
    }
}

impl Drop for Up {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(Signal::SIGTERM);
            self.child.wait().unwrap();
        }
    }
}
