//! Brings a service's schema up to date. Replicas that start together take turns.

use anyhow::{anyhow, ensure};
use diesel::{connection::SimpleConnection, migration::MigrationSource, pg::Pg};
use diesel_async::{AsyncPgConnection, async_connection_wrapper::AsyncConnectionWrapper};
use diesel_migrations::{EmbeddedMigrations, MigrationHarness};

use super::Database;

pub async fn migrate(db: &Database, migrations: EmbeddedMigrations) -> anyhow::Result<()> {
    let schema = db.schema;
    let mut conn: AsyncConnectionWrapper<AsyncPgConnection> = db.dedicated().await?.into();
    tokio::task::spawn_blocking(move || {
        // The lock goes with the connection. A role that owns only its schema may not even try to create it.
        conn.batch_execute(&format!(
            "SELECT pg_advisory_lock(hashtext('migrate {schema}'));
             DO $$ BEGIN IF to_regnamespace('{schema}') IS NULL THEN CREATE SCHEMA {schema}; END IF; END $$"
        ))?;
        let failed = |error| anyhow!("cannot migrate the {schema} schema: {error}");
        let known = MigrationSource::<Pg>::migrations(&migrations).map_err(failed)?;
        for applied in conn.applied_migrations().map_err(failed)? {
            ensure!(
                known.iter().any(|migration| migration.name().version() == applied),
                "the {schema} schema was written by a newer Counterhand (migration {applied}); run that version"
            );
        }
        conn.run_pending_migrations(migrations).map_err(failed)?;
        Ok(())
    })
    .await?
}
