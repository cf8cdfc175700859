//! The drafts that act on a return: adding its tracking number, and withdrawing it.

use contract::{DraftKind, Outcome, Preview, ReturnId, ReturnStatus, TrackReturn, Tracking, WithdrawReturn};
use diesel_async::AsyncPgConnection;
use platform::Problem;

use super::{ReturnRecord, change, transition::ReturnEvent};
use crate::{
    drafts::on_order::{OrderKind, Scene},
    orders::{lines, locked::LockedOrder, store::Target},
    refusal::{nothing_to_change, optional_words, words},
};

const MAX_TRACKING_CHARS: usize = 100;

fn about(scene: &Scene<'_>, sent: &ReturnRecord) -> Result<Preview, Problem> {
    Ok(Preview {
        lines: scene.show(scene.order.ledger.0.shares(Some(sent.hold)))?,
        return_id: Some(sent.id),
        ..scene.blank()
    })
}

impl OrderKind for TrackReturn {
    type Effect = ReturnId;

    fn target(&self) -> Target<'_> {
        Target::Return(self.return_id)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, ReturnId), Problem> {
        let tracking = Some(Tracking {
            number: words("tracking", &self.tracking, MAX_TRACKING_CHARS)?,
            carrier: optional_words("carrier", self.carrier.as_deref(), MAX_TRACKING_CHARS)?,
        });
        let sent = scene.order.ledger.0.sent_back(self.return_id)?;
        if sent.status != ReturnStatus::Open {
            return Err(change::wrong_status(sent));
        }
        scene.allow(DraftKind::TrackReturn, None)?;
        if tracking == sent.tracking {
            return Err(nothing_to_change("The return already has this tracking number."));
        }
        Ok((Preview { tracking, ..about(scene, sent)? }, sent.id))
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        preview: &Preview,
        id: ReturnId,
    ) -> Result<Outcome, Problem> {
        change::track(conn, locked, id, preview.tracking.clone()).await?;
        Ok(Outcome { return_id: Some(id), ..locked.outcome()? })
    }
}

impl OrderKind for WithdrawReturn {
    type Effect = ReturnId;

    fn target(&self) -> Target<'_> {
        Target::Return(self.return_id)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, ReturnId), Problem> {
        let sent = scene.order.ledger.0.sent_back(self.return_id)?;
        if !sent.is_unfinished() {
            return Err(change::wrong_status(sent));
        }
        scene.allow(DraftKind::WithdrawReturn, None)?;
        scene.order.ledger.0.require_withdrawable(Some(sent.hold))?;
        let new_lines = lines::show_all(&sent.new_lines, scene.context.language)?;
        Ok((Preview { new_lines, ..about(scene, sent)? }, sent.id))
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        _: &Preview,
        id: ReturnId,
    ) -> Result<Outcome, Problem> {
        change::apply(conn, locked, id, ReturnEvent::Withdraw, None).await?;
        Ok(Outcome { return_id: Some(id), ..locked.outcome()? })
    }
}
