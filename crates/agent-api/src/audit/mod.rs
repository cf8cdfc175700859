//! The audit trail of tool calls, confirmations and staff actions, refusals too.
//!
//! A write is saved as `started`, with its [`Intent`], before it begins, and saved again with its result. If the
//! process dies in between, the sweep finds the intent and finishes it.

pub mod trail;

use chrono::{DateTime, Utc};
use contract::{ConversationId, CustomerId, OpenTicket, StaffId, TicketAction, TicketId, client::CALL_TIMEOUT};
use diesel::sql_types;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Database, Json, statement},
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{cards::decide::Choice, identity::staff::Staff};

/// Longer than any call that the writer may still have in flight.
pub const RETRY_AFTER: std::time::Duration = CALL_TIMEOUT.saturating_add(std::time::Duration::from_secs(2));
const MAX_ACTION_CHARS: usize = 64;

/// SQL that saves the records in the JSON array `$param`, so that they can ride in another statement's commit.
macro_rules! save_sql {
    ($param:literal, $condition:literal) => {
        concat!(
            "INSERT INTO audit SELECT * FROM json_populate_recordset(NULL::audit, ",
            $param,
            ") ",
            $condition,
            " ON CONFLICT (id) DO UPDATE SET status = excluded.status, result = excluded.result,
                duration_ms = excluded.duration_ms, intent = excluded.intent, retry_at = excluded.retry_at
              WHERE audit.status IN ('started', 'interrupted')"
        )
    };
}
pub(crate) use save_sql;

platform::text_enum! {
    /// `local` is the assistant when it answers with no model.
    pub enum ActorKind { Model, Local, Customer, Staff }
}

platform::text_enum! {
    /// `interrupted`: cut off before its result was known, and not carried on.
    pub enum AuditStatus { Started, Ok, Refused, Failed, Interrupted }
}

#[derive(Clone, Copy)]
pub enum Actor<'a> {
    Model,
    Local,
    Customer(&'a CustomerId),
    Staff(&'a Staff),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// A write that is whole once it has reached the Commerce API, such as a draft or an alert.
    NothingToFinish,
    Decide(Choice),
    Handoff(OpenTicket),
    Ticket {
        ticket: TicketId,
        action: TicketAction,
        staff: StaffId,
    },
}

/// One row of the `audit` table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    id: Uuid,
    at: DateTime<Utc>,
    pub conversation_id: Option<ConversationId>,
    actor: ActorKind,
    actor_id: Option<String>,
    actor_name: Option<String>,
    action: String,
    arguments: String,
    result: Option<String>,
    status: AuditStatus,
    duration_ms: Option<f64>,
    pub intent: Option<Intent>,
    retry_at: Option<DateTime<Utc>>,
}

impl Record {
    /// Counts as interrupted until it is given an intent or a result. `arguments` is JSON.
    pub fn begin(conversation: Option<ConversationId>, actor: Actor<'_>, action: &str, arguments: String) -> Self {
        let (actor, actor_id, actor_name) = match actor {
            Actor::Model => (ActorKind::Model, None, None),
            Actor::Local => (ActorKind::Local, None, None),
            Actor::Customer(id) => (ActorKind::Customer, Some(id.to_string()), None),
            Actor::Staff(staff) => (ActorKind::Staff, Some(staff.id.to_string()), Some(staff.name.clone())),
        };
        Self {
            id: Uuid::now_v7(),
            at: Utc::now(),
            conversation_id: conversation,
            actor,
            actor_id,
            actor_name,
            // A model can invent any name.
            action: action.chars().filter(|c| !c.is_control()).take(MAX_ACTION_CHARS).collect(),
            arguments,
            result: None,
            status: AuditStatus::Interrupted,
            duration_ms: None,
            intent: None,
            retry_at: None,
        }
    }

    pub fn intend(&mut self, intent: Intent) {
        self.status = AuditStatus::Started;
        self.intent = Some(intent);
        self.retry_at = Some(Utc::now() + RETRY_AFTER);
    }

    /// Stores the intent of a write that leaves nothing to finish.
    pub async fn start(&mut self, db: &Database) -> Result<(), Problem> {
        self.intend(Intent::NothingToFinish);
        self.save(&mut *db.conn().await?).await
    }

    /// Closes the record with `result`, which is JSON.
    pub fn close(&mut self, status: AuditStatus, result: Option<String>) {
        self.status = status;
        self.result = result;
        self.duration_ms = (Utc::now() - self.at).to_std().ok().map(|took| took.as_secs_f64() * 1000.0);
        self.intent = None;
        self.retry_at = None;
    }

    /// Closes the record, unless the outcome is unknown and there is an intent to finish later.
    pub fn finish<T: Serialize>(&mut self, outcome: &Result<T, Problem>) {
        match outcome {
            Ok(result) => self.close(AuditStatus::Ok, Some(json(result))),
            Err(problem) if problem.is_refusal() => self.close(AuditStatus::Refused, Some(json(problem))),
            Err(problem) if matches!(self.intent, None | Some(Intent::NothingToFinish)) => {
                self.close(AuditStatus::Failed, Some(json(problem)));
            }
            Err(_) => {}
        }
    }

    /// Finishes and saves the record, and passes `outcome` on.
    pub async fn conclude<T: Serialize>(mut self, db: &Database, outcome: Result<T, Problem>) -> Result<T, Problem> {
        self.finish(&outcome);
        self.save(&mut *db.conn().await?).await?;
        outcome
    }

    /// Records an action that did not start, and passes `problem` on.
    pub async fn refuse(mut self, db: &Database, problem: Problem) -> Problem {
        self.intent = None;
        self.conclude(db, Err::<(), _>(problem.clone())).await.err().unwrap_or(problem)
    }

    pub async fn save(&self, conn: &mut AsyncPgConnection) -> Result<(), Problem> {
        save(conn, std::slice::from_ref(self)).await
    }
}

pub async fn save(conn: &mut AsyncPgConnection, records: &[Record]) -> Result<(), Problem> {
    statement::<()>(save_sql!("$1", "")).bind::<sql_types::Json, _>(Json(records)).execute(conn).await?;
    Ok(())
}

/// Takes the intents whose writers have gone quiet. They come round again unless they are closed.
pub async fn take_unfinished(conn: &mut AsyncPgConnection) -> Result<Vec<Record>, Problem> {
    const TAKE: &str = "
        UPDATE audit SET retry_at = now() + make_interval(secs => $1)
        WHERE id IN (SELECT id FROM audit WHERE retry_at < now() ORDER BY retry_at LIMIT 32 FOR UPDATE SKIP LOCKED)
        RETURNING to_json(audit)";
    let take = statement::<sql_types::Json>(TAKE).bind::<sql_types::Double, _>(RETRY_AFTER.as_secs_f64());
    Ok(take.load::<Json<Record>>(conn).await?.into_iter().map(|row| row.0).collect())
}

/// Our own types always serialise.
pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|_| "null".to_owned())
}
