//! Confirming and declining. The first decision ends the draft, under its lock and in the transaction of its effect.
//! Every answer is then read off the ended draft, so a repeat gets the same one, be it a success or a refusal.

use actix_web::http::StatusCode;
use contract::{CustomerId, DRAFT_CHANGED, DRAFT_EXPIRED, Draft, DraftId, DraftStatus, NextStep};
use diesel_async::{AsyncConnection, AsyncPgConnection};
use platform::{Problem, db::Json};

use super::{
    changes,
    kind::{Context, Kind, with_kind},
    not_found,
    store::{self, DraftRecord, Ending},
};
use crate::{customers, orders::locked::Actor, refusal::Refusal};

#[derive(Clone, Copy)]
enum Decision {
    Confirm,
    Decline,
}

pub async fn confirm(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    id: DraftId,
    by: Actor<'_>,
) -> Result<Draft, Problem> {
    let draft = end(conn, customer, id, by, Decision::Confirm).await?;
    if let Some(Json(refusal)) = draft.refusal {
        return Err(refusal);
    }
    let refusal = match draft.status {
        DraftStatus::Confirmed => return Ok(draft.show()),
        DraftStatus::Declined => Problem::conflict("draft_declined", "This draft was declined. Make a new one."),
        _ => Problem::conflict(DRAFT_EXPIRED, "This draft has expired, and nothing was done. Make a new one.")
            .with("expired_at", draft.expires_at),
    };
    Err(refusal.next(&[NextStep::DraftAgain]))
}

/// A draft that has expired or is outdated will never run either, so declining it succeeds and leaves it as it is.
pub async fn decline(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    id: DraftId,
    by: Actor<'_>,
) -> Result<Draft, Problem> {
    let draft = end(conn, customer, id, by, Decision::Decline).await?.show();
    if draft.status == DraftStatus::Confirmed {
        let detail = "This draft was confirmed and has been carried out. A person can help to undo it.";
        return Err(Problem::conflict("draft_confirmed", detail).with("draft", draft).next(&[NextStep::Handoff]));
    }
    Ok(draft)
}

async fn end(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    id: DraftId,
    by: Actor<'_>,
    decision: Decision,
) -> Result<DraftRecord, Problem> {
    conn.transaction(async |conn| {
        let draft = store::lock(conn, customer, id).await?.ok_or_else(not_found)?;
        let ending = match decision {
            _ if draft.status != DraftStatus::Pending => return Ok(draft),
            _ if draft.overdue => Ending::Expired,
            Decision::Decline => Ending::Declined,
            Decision::Confirm => {
                with_kind!(&draft.request.0, |kind| carry_out(conn, customer, by, &draft, kind).await?)
            }
        };
        Ok(store::end(conn, id, by.name, ending).await?)
    })
    .await
}

/// Locks, plans again, and applies only a plan that still equals the preview.
async fn carry_out(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    by: Actor<'_>,
    draft: &DraftRecord,
    kind: &impl Kind,
) -> Result<Ending, Problem> {
    customers::lock(conn, customer).await?;
    let context = Context::load(conn, Actor { draft: Some(draft.id), ..by }, customer, draft.language).await?;
    // Last, because rivals for one SKU queue here until this transaction ends.
    kind.lock(conn, &context).await?;
    let (preview, effect) = match kind.plan(conn, &context).await {
        Ok(plan) => plan,
        Err(refusal) if refusal.is_refusal() => {
            return Ok(Ending::Outdated(Problem { status: StatusCode::CONFLICT.as_u16(), ..refusal }));
        }
        Err(failure) => return Err(failure),
    };
    if preview == draft.preview.0 {
        return kind.apply(conn, &context, &preview, effect).await.map(Ending::Confirmed);
    }
    let changes = changes::between(&draft.preview.0, &preview);
    let successor = store::insert(conn, &context, &draft.request.0, &preview, &changes).await?.show();
    let detail =
        "Something has changed since this draft was made, so nothing was done. Review `draft` and confirm that.";
    Ok(Ending::Outdated(
        Problem::conflict(DRAFT_CHANGED, detail).with("draft", successor).next(&[NextStep::ReviewDraft]),
    ))
}
