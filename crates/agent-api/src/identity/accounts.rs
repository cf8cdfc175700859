//! Staff accounts, their passwords and their sessions. Neither a password nor a token is stored as it is.

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use aws_lc_rs::digest::{SHA256, digest};
use chrono::Utc;
use contract::StaffId;
use diesel::{dsl::now, prelude::*, sql_types::Text};
use diesel_async::{AsyncConnection, RunQueryDsl};
use platform::{Problem, db::Database, settings::Source};
use tokio::sync::Semaphore;

use super::staff::{Role, Staff};
use crate::schema::{sessions, staff};

pub const MAX_NAME_CHARS: usize = 64;

/// Each hash takes 19 MiB and a core.
static HASHING: Semaphore = Semaphore::const_new(1);

define_sql_function!(fn lower(text: Text) -> Text);

pub struct Accounts {
    db: Database,
}

impl Accounts {
    /// For the command line, which reaches the database whether or not a server runs.
    pub async fn open(source: &Source) -> anyhow::Result<Self> {
        crate::migrate(source).await?;
        Ok(Self { db: crate::database(source)? })
    }

    pub(crate) fn on(db: &Database) -> Self {
        Self { db: db.clone() }
    }

    /// The account of that name, made if it is missing. A given `role` replaces the one that it had.
    pub async fn ensure(&self, name: &str, role: Option<Role>) -> Result<Staff, Problem> {
        let name = name.trim();
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(Problem::invalid(
                "invalid_name",
                format!("A name is 1 to {MAX_NAME_CHARS} characters on one line."),
            ));
        }
        let conn = &mut *self.db.conn().await?;
        let new = (staff::id.eq(StaffId::mint()), staff::name.eq(name), staff::role.eq(role.unwrap_or(Role::Agent)));
        diesel::insert_into(staff::table).values(new).on_conflict_do_nothing().execute(conn).await?;
        let named = staff::table.filter(lower(staff::name).eq(lower(name)));
        if let Some(role) = role {
            diesel::update(named).set(staff::role.eq(role)).execute(conn).await?;
        }
        Ok(named.select(Staff::as_select()).first(conn).await?)
    }

    /// Also ends the account's sessions and tokens, since a new password often means that the old one leaked.
    pub async fn set_password(&self, account: &Staff, password: &str) -> Result<(), Problem> {
        let password = password.to_owned();
        let hash = hashing(move || hash(&password)).await??;
        let conn = &mut *self.db.conn().await?;
        conn.transaction(async |conn| {
            diesel::update(staff::table.find(account.id)).set(staff::password_hash.eq(hash)).execute(conn).await?;
            diesel::delete(sessions::table.filter(sessions::staff_id.eq(account.id))).execute(conn).await?;
            Ok(())
        })
        .await
    }

    pub async fn check_password(&self, name: &str, password: &str) -> Result<Option<Staff>, Problem> {
        let named = staff::table.filter(lower(staff::name).eq(lower(name.trim())));
        let query = named.select((Staff::as_select(), staff::password_hash));
        let found: Option<(Staff, Option<String>)> = query.first(&mut *self.db.conn().await?).await.optional()?;
        let (account, stored) = found.unzip();
        let password = password.to_owned();
        let is_right = hashing(move || match stored.flatten().and_then(|stored| PasswordHash::new(&stored).ok()) {
            Some(stored) => Argon2::default().verify_password(password.as_bytes(), &stored).is_ok(),
            None => {
                // Takes as long, so that the time does not tell which names exist.
                drop(hash(&password));
                false
            }
        });
        let is_right = is_right.await?;
        Ok(account.filter(|_| is_right))
    }

    pub async fn issue_token(&self, account: &Staff, lifetime: chrono::Duration) -> Result<String, Problem> {
        let token = hex::encode(rand::random::<[u8; 32]>());
        let conn = &mut *self.db.conn().await?;
        diesel::delete(sessions::table.filter(sessions::expires_at.lt(now))).execute(conn).await?;
        let session = (
            sessions::token_hash.eq(token_hash(&token)),
            sessions::staff_id.eq(account.id),
            sessions::expires_at.eq(Utc::now() + lifetime),
        );
        diesel::insert_into(sessions::table).values(session).execute(conn).await?;
        Ok(token)
    }

    pub(crate) async fn holder_of(&self, token: &str) -> Result<Option<Staff>, Problem> {
        let live = sessions::table.find(token_hash(token)).filter(sessions::expires_at.gt(now));
        let holder = live.inner_join(staff::table).select(Staff::as_select());
        Ok(holder.first(&mut *self.db.conn().await?).await.optional()?)
    }

    pub(crate) async fn revoke(&self, token: &str) -> Result<(), Problem> {
        diesel::delete(sessions::table.find(token_hash(token))).execute(&mut *self.db.conn().await?).await?;
        Ok(())
    }
}

fn token_hash(token: &str) -> Vec<u8> {
    digest(&SHA256, token.as_bytes()).as_ref().to_vec()
}

fn hash(password: &str) -> Result<String, Problem> {
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(Problem::internal)?.to_string())
}

async fn hashing<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Problem> {
    let turn = HASHING.acquire().await.map_err(Problem::internal)?;
    let hashed = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    hashed.await.map_err(Problem::internal)
}
