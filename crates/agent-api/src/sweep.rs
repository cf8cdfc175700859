//! Finishes what a dead or stalled replica left: turns whose lease has lapsed, and writes whose intent is still open.

use std::{sync::Arc, time::Duration};

use platform::Problem;

use crate::{
    app::App,
    audit::{self, AuditStatus, Intent, Record},
    cards, desk,
    handoff::Handoff,
    turn,
};

const PERIOD: Duration = Duration::from_secs(1);

pub async fn run(app: Arc<App>) {
    while !app.tasks.is_closed() {
        // A failure has been logged, and the next round tries again.
        let _ = sweep(&app).await;
        tokio::time::sleep(PERIOD).await;
    }
}

async fn sweep(app: &Arc<App>) -> Result<(), Problem> {
    let conn = &mut *app.db.conn().await?;
    for lease in turn::lease::take_lapsed(conn, app.lease_time()).await? {
        turn::start(app, lease);
    }
    for record in audit::take_unfinished(conn).await? {
        app.tasks.spawn(finish(Arc::clone(app), record));
    }
    Ok(())
}

async fn finish(app: Arc<App>, mut record: Record) -> Result<(), Problem> {
    match record.intent.clone() {
        Some(Intent::Decide(choice)) => cards::decide::carry_out(&app, &choice, record).await.map(drop),
        Some(Intent::Handoff(ticket)) => Handoff::resume(ticket, record).carry_out(&app).await.map(drop),
        Some(Intent::Ticket { ticket, action, staff }) => {
            desk::actions::reconcile(&app, ticket, action, staff, record).await
        }
        Some(Intent::NothingToFinish) | None => {
            record.close(AuditStatus::Interrupted, None);
            record.save(&mut *app.db.conn().await?).await
        }
    }
}
