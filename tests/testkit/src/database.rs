//! An empty database for each test, on one cluster for the whole test process.
//!
//! Each test has a runtime that ends with it, so the cluster and its connections live on a runtime of their own.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::LazyLock;

use cluster::{Cluster, Settings};
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::sync::OnceCell;
use tokio_postgres::{Client, NoTls};
use uuid::Uuid;

/// Statics are never dropped and a killed process runs no code, so another process cleans up. Its input closes when
/// this one ends, however it ends.
const JANITOR: &str = r#"
read -r _
pid_file="$0/postgres/data/postmaster.pid"
kill -QUIT "$(head -n 1 "$pid_file")"
for _ in 1 2 3 4 5 6 7 8 9 10; do
    sleep 1
    [ -e "$pid_file" ] || { rm -rf "$0" && exit; }
done
rm -rf "$0"
"#;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("start a runtime")
});

/// A failure is kept, so that every test reports its cause.
static SHARED: OnceCell<Result<Shared, String>> = OnceCell::const_new();

struct Shared {
    cluster: Cluster,
    creator: Client,
    /// Dropping a database waits for a checkpoint, which must not hold up the next test.
    dropper: Client,
    _janitor_input: ChildStdin,
}

impl Shared {
    async fn get() -> &'static Self {
        let shared = RUNTIME.spawn(SHARED.get_or_init(Self::start)).await.expect("start the test cluster");
        shared.as_ref().unwrap_or_else(|error| panic!("cannot start the test cluster: {error}"))
    }

    async fn start() -> Result<Self, String> {
        // Not TMPDIR: under root, PostgreSQL's user may be unable to reach that.
        let folder = tempfile::Builder::new().prefix("counterhand-test-").tempdir_in("/tmp").expect("make a folder");
        let folder = folder.keep();
        let janitor_input = spawn_janitor(&folder);
        fs::set_permissions(&folder, Permissions::from_mode(0o711)).expect("open the folder to PostgreSQL");
        let bin_dir = std::env::var_os("COUNTERHAND_POSTGRES__BIN_DIR").map(PathBuf::from);
        let settings = Settings { bin_dir, disposable: true, ..Settings::default() };
        let password = Uuid::new_v4().simple().to_string();
        let cluster = Cluster::start(&folder, &password, &settings).await.map_err(|error| format!("{error:#}"))?;
        let (creator, dropper) = (connect(cluster.url()).await, connect(cluster.url()).await);
        Ok(Self { cluster, creator, dropper, _janitor_input: janitor_input })
    }
}

fn spawn_janitor(folder: &Path) -> ChildStdin {
    let mut shell = Command::new("/bin/sh");
    // In a group of its own, it survives Ctrl-C.
    shell.args(["-c", JANITOR]).arg(folder).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().map(|janitor| janitor.stdin).expect("start the janitor").expect("its input is a pipe")
}

async fn connect(url: String) -> Client {
    let connecting = RUNTIME.spawn(async move { tokio_postgres::connect(&url, NoTls).await });
    let (client, connection) = connecting.await.expect("run the task").expect("connect to the test cluster");
    RUNTIME.spawn(connection);
    client
}

/// Dropping it drops the database, along with any connection still open to it.
pub struct TestDatabase {
    name: String,
    url: String,
    client: OnceCell<Client>,
    shared: &'static Shared,
}

impl TestDatabase {
    pub async fn new() -> Self {
        let shared = Shared::get().await;
        let name = format!("test_{}", Uuid::new_v4().simple());
        let create = format!("CREATE DATABASE {name} TEMPLATE template0 STRATEGY file_copy");
        shared.creator.batch_execute(&create).await.expect("create a database");
        let cluster_url = shared.cluster.url();
        let (server, _) = cluster_url.rsplit_once('/').expect("the URL ends with a database");
        Self { url: format!("{server}/{name}"), name, client: OnceCell::new(), shared }
    }

    /// Over TCP, as a superuser.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Runs one or more statements. All calls share a session, so a `BEGIN` lasts until a later `COMMIT`.
    pub async fn execute(&self, sql: &str) {
        self.client().await.batch_execute(sql).await.unwrap_or_else(|error| panic!("{sql}\nfailed: {error:?}"));
    }

    /// The rows of a query, or of a write with `RETURNING`, as JSON objects.
    pub async fn query_json(&self, sql: &str) -> Vec<Value> {
        let query = sql.trim_end().trim_end_matches(';');
        let wrapped = format!("WITH found AS ({query}\n) SELECT row_to_json(found.*)::text FROM found");
        let rows = self.client().await.query(&wrapped, &[]).await;
        let rows = rows.unwrap_or_else(|error| panic!("{sql}\nfailed: {error:?}"));
        rows.iter().map(|row| serde_json::from_str(row.get(0)).expect("PostgreSQL writes valid JSON")).collect()
    }

    async fn client(&self) -> &Client {
        self.client.get_or_init(|| connect(self.url.clone())).await
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        let (shared, statement) = (self.shared, format!("DROP DATABASE {} WITH (FORCE)", self.name));
        RUNTIME.spawn(async move { shared.dropper.batch_execute(&statement).await });
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use serde_json::json;

    use super::*;
    use crate::eventually;

    #[tokio::test]
    async fn databases_are_separate_and_rows_come_back_as_json() {
        let (first, second) = tokio::join!(TestDatabase::new(), TestDatabase::new());
        first.execute("CREATE TABLE stock (region text, found int); INSERT INTO stock VALUES ('北京', 2)").await;

        let inserted = first.query_json("INSERT INTO stock VALUES ('上海', NULL) RETURNING found;").await;
        assert_eq!(inserted, [json!({"found": null})]);
        let rows = first.query_json("SELECT * FROM stock ORDER BY found").await;
        assert_eq!(rows, [json!({"region": "北京", "found": 2}), json!({"region": "上海", "found": null})]);
        assert_eq!(second.query_json("SELECT to_regclass('stock') AS stock").await, [json!({"stock": null})]);
    }

    #[tokio::test]
    async fn a_database_is_dropped_even_while_connected() {
        let (observer, database) = tokio::join!(TestDatabase::new(), TestDatabase::new());
        let _straggler = connect(database.url().to_owned()).await;
        let listed = format!("SELECT 1 FROM pg_database WHERE datname = '{}'", database.name);
        assert_eq!(observer.query_json(&listed).await.len(), 1);

        drop(database);
        eventually("the drop", async || observer.query_json(&listed).await.is_empty().then_some(())).await;
    }

    /// Runs itself as a child process, which reports its cluster and waits to be killed.
    #[tokio::test]
    async fn a_killed_test_process_leaves_nothing_behind() {
        if std::env::var_os("TESTKIT_VICTIM").is_some() {
            let database = TestDatabase::new().await;
            let sql = "SELECT current_setting('data_directory') AS data, inet_server_port() AS port";
            println!("\n{}", database.query_json(sql).await[0]);
            return tokio::time::sleep(crate::PATIENCE).await;
        }
        let mut victim = Command::new(std::env::current_exe().unwrap());
        victim.args(["a_killed_test_process", "--nocapture"]).env("TESTKIT_VICTIM", "1");
        let mut victim = victim.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(victim.stdout.take().unwrap()).lines();
        let report: Value = lines.find_map(|line| serde_json::from_str(&line.unwrap()).ok()).unwrap();
        let folder = Path::new(report["data"].as_str().unwrap()).ancestors().nth(2).unwrap();
        let listening = || std::net::TcpStream::connect(format!("127.0.0.1:{}", report["port"])).is_ok();
        assert!(folder.exists() && listening());

        victim.kill().unwrap();
        victim.wait().unwrap();
        eventually("the clean-up", async || (!folder.exists() && !listening()).then_some(())).await;
    }
}
