//! The right to answer a conversation. Taking it over, or a claim by staff, changes the fence, and a holder of the
//! old fence can commit nothing.

use std::time::Duration;

use contract::{ConversationId, CustomerId};
use diesel::{
    OptionalExtension,
    sql_types::{self, BigInt, Double, Integer, Text},
};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{Problem, db::statement};
use uuid::Uuid;

use crate::app::App;

#[derive(diesel::prelude::Queryable)]
pub struct Lease {
    pub conversation: ConversationId,
    pub customer: CustomerId,
    pub fence: Uuid,
    /// How many holders have lost this turn by letting the lease lapse.
    pub takeovers: i32,
}

impl Lease {
    /// It is held once its fence is in the conversation's row.
    pub fn new(conversation: ConversationId, customer: CustomerId) -> Self {
        Self { conversation, customer, fence: Uuid::new_v4(), takeovers: 0 }
    }

    /// The newest customer message, or None if the lease is lost.
    pub async fn renew(&self, app: &App) -> Result<Option<i64>, Problem> {
        const RENEW: &str = "
            UPDATE conversations SET lease_until = now() + make_interval(secs => $3)
            WHERE id = $1 AND fence = $2 RETURNING asked_seq";
        let renew = statement::<BigInt>(RENEW)
            .bind::<sql_types::Uuid, _>(self.conversation)
            .bind::<sql_types::Uuid, _>(self.fence)
            .bind::<Double, _>(app.lease_time().as_secs_f64());
        Ok(renew.get_result(&mut *app.db.conn().await?).await.optional()?)
    }
}

pub async fn take_lapsed(conn: &mut AsyncPgConnection, lease_time: Duration) -> Result<Vec<Lease>, Problem> {
    const TAKE: &str = "
        UPDATE conversations
        SET fence = gen_random_uuid(), lease_until = now() + make_interval(secs => $1), takeovers = takeovers + 1
        WHERE id IN (
            SELECT id FROM conversations WHERE lease_until < now()
            ORDER BY lease_until LIMIT 256 FOR NO KEY UPDATE SKIP LOCKED
        )
        RETURNING id, customer_id, fence, takeovers";
    let take = statement::<(sql_types::Uuid, Text, sql_types::Uuid, Integer)>(TAKE);
    Ok(take.bind::<Double, _>(lease_time.as_secs_f64()).load(conn).await?)
}
