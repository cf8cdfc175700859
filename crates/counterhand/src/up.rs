//! `counterhand up`: the database and both services, in one process until it is asked to stop.

use anyhow::bail;
use cluster::Cluster;
use platform::settings::Source;

use crate::{
    demo,
    folder::{Access, Folder, Lock, Runtime},
    secrets::Secrets,
};

pub async fn up(folder: &Folder, source: Source, port: u16, is_demo: bool) -> anyhow::Result<()> {
    let lock = match folder.access().await? {
        Access::Exclusive(lock) => lock,
        Access::Running(runtime) => {
            bail!("Counterhand is already running on {}, at {}", folder.path().display(), runtime.agent_url)
        }
    };
    let stop = platform::shutdown::requested()?;
    if is_demo {
        folder.mark_as_demo()?;
    }
    let secrets = Secrets::load_or_generate(&lock)?;
    let (source, mut cluster) = with_database(&lock, &secrets, source).await?;
    let database_url = match &cluster {
        Some(cluster) => cluster.url(),
        None => source.required("DATABASE_URL")?.to_owned(),
    };
    let ended = async {
        let database_died = async {
            match &mut cluster {
                Some(cluster) => cluster.exited().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = stop => Ok(()),
            error = database_died => Err(error),
        }
    };
    let demo_password = is_demo.then_some(secrets.demo_password.as_str());
    let served = serve(&lock, source, port, database_url, demo_password, ended).await;
    served.and(stop_database(cluster).await)
}

/// Completes `source` with the folder's secrets, and starts the private cluster unless there is a DATABASE_URL.
pub async fn with_database(
    lock: &Lock<'_>,
    secrets: &Secrets,
    source: Source,
) -> anyhow::Result<(Source, Option<Cluster>)> {
    let source = secrets.supply(source);
    if source.get("DATABASE_URL").is_some() {
        return Ok((source, None));
    }
    let cluster =
        Cluster::start(lock.folder().path(), &secrets.database_password, &source.section("postgres")?).await?;
    Ok((source.or("DATABASE_URL", cluster.local_url()), Some(cluster)))
}

pub async fn stop_database(cluster: Option<Cluster>) -> anyhow::Result<()> {
    match cluster {
        Some(cluster) => cluster.stop().await,
        None => Ok(()),
    }
}

async fn serve(
    lock: &Lock<'_>,
    source: Source,
    port: u16,
    database_url: String,
    demo_password: Option<&str>,
    ended: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    let source = source.or("COUNTERHAND_SEARCH__CACHE_DIR", lock.folder().path().join("cache").to_string_lossy());
    let commerce = commerce_api::start(&source, if port == 0 { 0 } else { port + 1 }).await?;
    let source = source.without("COMMERCE_URL").or("COMMERCE_URL", commerce.url());
    let served = async {
        let demo = match demo_password {
            Some(password) => Some(demo::prepare(&source, password).await?),
            None => None,
        };
        let agent = agent_api::start(&source, port, demo).await?;
        lock.publish(&Runtime {
            agent_url: agent.url(),
            commerce_url: commerce.url(),
            database_url,
            service_token_secret: source.required("SERVICE_TOKEN_SECRET")?.to_owned(),
            customer_jwt_secret: source.required("CUSTOMER_JWT_SECRET")?.to_owned(),
        })?;
        let login = match demo_password {
            Some(password) => format!("name {}, password {password}", demo::STAFF_NAME),
            None => "make one with `counterhand staff NAME --role admin`".to_owned(),
        };
        println!(
            "Counterhand is ready. Ctrl-C stops it.\n\n  Shop          {0}/\n  Desk          {0}/desk\n  \
             Desk login    {login}\n  Commerce API  {1}\n  Data          {2}\n  Model         {3}\n",
            agent.url(),
            commerce.url(),
            lock.folder().path().display(),
            agent.model_status(),
        );
        let ended = ended.await;
        lock.withdraw();
        agent.stop().await;
        ended
    };
    let served = served.await;
    commerce.stop().await;
    served
}
