//! The states of a return, and the only ways between them.

use contract::ReturnStatus;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum ReturnEvent {
    /// A claim is accepted, and the shop now waits for the goods.
    Approve,
    /// The goods are back.
    Receive,
    /// The shop does without the goods.
    Waive,
    Reject,
    Withdraw,
    Expire,
}

pub type Step = crate::refunds::Step<ReturnStatus>;

pub fn transition(status: ReturnStatus, event: ReturnEvent) -> Step {
    use {ReturnEvent::*, ReturnStatus::*};
    match (status, event) {
        (PendingReview, Approve) => Step::To(Open),
        (Open, Receive) | (PendingReview | Open, Waive) => Step::To(Completed),
        (PendingReview | Open, Reject) => Step::To(Rejected),
        (PendingReview | Open, Withdraw) => Step::To(Withdrawn),
        (Open, Expire) => Step::To(Expired),
        (Open | Completed, Approve)
        | (Completed, Receive | Waive)
        | (Rejected, Reject)
        | (Withdrawn, Withdraw)
        | (Expired, Expire) => Step::Repeat,
        _ => Step::Illegal,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_of_status_and_event() {
        let table = "
                           Approve Receive   Waive     Reject   Withdraw  Expire
            pending_review open    -         completed rejected withdrawn -
            open           =       completed completed rejected withdrawn expired
            completed      =       =         =         -        -         -
            rejected       -       -         -         =        -         -
            withdrawn      -       -         -         -        =         -
            expired        -       -         -         -        -         =";
        crate::refunds::assert_table(transition, table);
    }
}
