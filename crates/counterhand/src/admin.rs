//! The commands other than `up`. They use the environment's database and secrets where it has them, else those of a
//! running `up`, else the data folder's, starting its database for as long as they need it.

use std::path::Path;

use agent_api::Accounts;
use anyhow::{Context, ensure};
use contract::access::{Grant, service_keys};
use platform::settings::Source;

use crate::{
    Account, Holder,
    folder::{Access, Folder, Runtime},
    secrets::{self, Secrets},
    up,
};

pub async fn token(
    folder: &Folder,
    source: Source,
    holder: Holder,
    lifetime: chrono::Duration,
) -> anyhow::Result<String> {
    match holder {
        Holder::Internal => {
            let source = with_secret(folder, source, "SERVICE_TOKEN_SECRET").await?;
            Ok(service_keys(&source)?.sign(&Grant::internal(), lifetime)?)
        }
        Holder::Customer { id } => {
            let source = with_secret(folder, source, "CUSTOMER_JWT_SECRET").await?;
            Ok(agent_api::CustomerTokens::new(&source)?.sign(&id, lifetime)?)
        }
        Holder::Staff(Account { name, role }) => {
            check_exists(folder, &source, "DATABASE_URL")?;
            with_database(folder, source, async |source| {
                let accounts = Accounts::open(source).await?;
                Ok(accounts.issue_token(&accounts.ensure(&name, role).await?, lifetime).await?)
            })
            .await
        }
    }
}

pub async fn new_password(folder: &Folder, source: Source, account: &Account) -> anyhow::Result<String> {
    check_exists(folder, &source, "DATABASE_URL")?;
    with_database(folder, source, async |source| {
        let accounts = Accounts::open(source).await?;
        let password = secrets::password();
        accounts.set_password(&accounts.ensure(&account.name, account.role).await?, &password).await?;
        Ok(password)
    })
    .await
}

pub async fn import_store(folder: &Folder, source: Source, file: &Path) -> anyhow::Result<String> {
    let json = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    if check_exists(folder, &source, "DATABASE_URL").is_err() {
        eprintln!("There is no shop in {} yet, so this starts one there.", folder.path().display());
    }
    with_database(folder, source, async |source| {
        let report = commerce_api::import_store(source, &json).await;
        Ok(report.with_context(|| format!("nothing was imported from {}", file.display()))?.to_string())
    })
    .await
}

/// A mistyped `--data` must not yield a token or a login that works nowhere.
fn check_exists(folder: &Folder, source: &Source, variable: &str) -> anyhow::Result<()> {
    ensure!(
        source.get(variable).is_some() || folder.holds_shop(),
        "there is no shop in {}; run `counterhand up` first, name its folder with --data or --demo, or set {variable}",
        folder.path().display()
    );
    Ok(())
}

fn of_running(source: Source, runtime: Runtime) -> Source {
    source
        .or("DATABASE_URL", runtime.database_url)
        .or("SERVICE_TOKEN_SECRET", runtime.service_token_secret)
        .or("CUSTOMER_JWT_SECRET", runtime.customer_jwt_secret)
}

async fn with_secret(folder: &Folder, source: Source, variable: &str) -> anyhow::Result<Source> {
    if source.get(variable).is_some() {
        return Ok(source);
    }
    check_exists(folder, &source, variable)?;
    Ok(match folder.access().await? {
        Access::Running(runtime) => of_running(source, runtime),
        Access::Exclusive(lock) => Secrets::load_or_generate(&lock)?.supply(source),
    })
}

async fn with_database<T>(
    folder: &Folder,
    source: Source,
    work: impl AsyncFnOnce(&Source) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    if source.get("DATABASE_URL").is_some() {
        return work(&source).await;
    }
    let lock = match folder.access().await? {
        Access::Running(runtime) => return work(&of_running(source, runtime)).await,
        Access::Exclusive(lock) => lock,
    };
    let stop = platform::shutdown::requested()?;
    let (source, cluster) = up::with_database(&lock, &Secrets::load_or_generate(&lock)?, source).await?;
    let done = tokio::select! {
        done = work(&source) => done,
        () = stop => Err(anyhow::anyhow!("interrupted")),
    };
    up::stop_database(cluster).await.and(done)
}
