//! A turn answers everything that the customer has said and nobody has answered. It is durable work under a lease,
//! and outlives the request that started it.

mod commit;
pub mod history;
pub mod lease;
mod prompt;
mod reply;
mod route;
mod think;
mod voice;

use std::sync::Arc;

use platform::Problem;
use tracing::Instrument;

use self::{history::History, lease::Lease, reply::Reply, voice::Voice};
use crate::{
    app::App,
    audit,
    conversations::hub::{Listener, Topic},
    tools::{Context, Work},
};

/// A further message restarts a turn that has shown nothing, so that a burst gets one reply. The cap makes sure that
/// someone who never stops writing is still answered.
const MAX_RESTARTS: u8 = 6;
/// A turn that has outlived this many replicas may be what kills them, and goes to a person.
const MAX_TAKEOVERS: i32 = 3;

pub fn start(app: &Arc<App>, lease: Lease) {
    let span = tracing::info_span!("turn", conversation = %lease.conversation);
    // After a failure, which has been logged, the lease lapses and the sweep starts the turn again.
    app.tasks.spawn(run(Arc::clone(app), lease).instrument(span));
}

async fn run(app: Arc<App>, lease: Lease) -> Result<(), Problem> {
    let mut news = app.hub.listen(Topic::Turn(lease.conversation));
    let mut restarts = 0;
    let mut work = Work::default();
    while let Some(history) = History::load(&app, &lease).await? {
        let voice = Voice::new(&app.hub, lease.conversation, history.asked_seq);
        let may_restart = restarts < MAX_RESTARTS;
        let is_unheard = || may_restart && !voice.has_spoken();
        let reply = tokio::select! {
            biased;
            () = overtaken(&app, &lease, &mut news, history.asked_seq, &is_unheard) => None,
            reply = answer(&app, &lease, &history, &voice, &mut work) => Some(reply),
        };
        // Words that have shown are worth finishing, but not a card for what the customer may just have corrected.
        let yields_to_newer = is_unheard() || may_restart && !work.drafts.is_empty();
        let committed = match reply {
            Some(reply) => commit::commit(&app, &lease, &history, reply, &mut work, yields_to_newer).await?,
            None => None,
        };
        match committed {
            Some(commit::Next::Nothing) => return Ok(()),
            Some(commit::Next::MoreToAnswer) => restarts = 0,
            None => {
                restarts = restarts.saturating_add(1);
                work.abandon();
            }
        }
    }
    // Staff or another replica have the conversation. What the model did is on record all the same.
    if work.records.is_empty() { Ok(()) } else { audit::save(&mut *app.db.conn().await?, &work.records).await }
}

async fn answer(app: &App, lease: &Lease, history: &History, voice: &Voice<'_>, work: &mut Work) -> Reply {
    let context = Context::new(app, lease.conversation, &lease.customer, history.language);
    if lease.takeovers > MAX_TAKEOVERS {
        return route::give_up(&context, work).await;
    }
    let reply = match (route::by_phrase(history), &app.model) {
        (Some(request), _) => route::answer(request, &context, history, work).await,
        (None, Some(model)) => think::think(model, &context, history, voice, work).await,
        (None, None) => route::answer(route::Request::Search, &context, history, work).await,
    };
    for card in &mut work.cards {
        history.unanswered().for_each(|text| card.choose_region(text));
    }
    reply
}

/// Keeps the lease alive. Resolves when it is lost, or when a newer message should be answered along with `asked_seq`.
async fn overtaken(app: &App, lease: &Lease, news: &mut Listener, asked_seq: i64, may_restart: &impl Fn() -> bool) {
    loop {
        tokio::select! {
            Some(_) = news.next() => {}
            () = tokio::time::sleep(app.lease_time() / 3) => {}
        }
        match lease.renew(app).await {
            Ok(None) => return,
            Ok(Some(newest)) if newest > asked_seq && may_restart() => return,
            // The commit checks the fence whatever happens here.
            Ok(Some(_)) | Err(_) => {}
        }
    }
}
