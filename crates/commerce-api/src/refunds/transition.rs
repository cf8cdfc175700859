//! The states of a refund, and the only ways between them.

use contract::RefundStatus;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum RefundEvent {
    HandOff,
    Approve,
    Reject,
    /// The customer no longer wants it.
    Withdraw,
    /// Staff give it up.
    Cancel,
    /// The money has moved.
    Pay,
    /// Paying it did not work.
    Fail,
    /// The provider says that it has failed, even if it had said that it was paid. No route sends this.
    ProviderFail,
    Retry,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step<Status = RefundStatus> {
    To(Status),
    /// The event has taken effect before.
    Repeat,
    Illegal,
}

pub fn transition(status: RefundStatus, event: RefundEvent) -> Step {
    use {RefundEvent::*, RefundStatus::*};
    match (status, event) {
        (PendingReview, HandOff) => Step::To(HandedOff),
        (PendingReview | HandedOff, Approve) | (Failed, Retry) => Step::To(Approved),
        (PendingReview | HandedOff, Reject) => Step::To(Rejected),
        (PendingReview | HandedOff, Withdraw | Cancel) | (Failed, Cancel) => Step::To(Cancelled),
        (Approved, Pay) => Step::To(Refunded),
        (Approved, Fail | ProviderFail) | (Refunded, ProviderFail) => Step::To(Failed),
        (HandedOff, HandOff)
        | (Approved | Refunded | Failed, Approve)
        | (Approved | Refunded, Retry)
        | (Rejected, Reject)
        | (Cancelled, Withdraw | Cancel)
        | (Refunded, Pay)
        | (Failed, Fail | ProviderFail) => Step::Repeat,
        _ => Step::Illegal,
    }
}

/// `table` has a column for each event and a row for each status, in which `=` is a repeat and `-` is illegal.
#[cfg(test)]
pub fn assert_table<S, E>(transition: fn(S, E) -> Step<S>, table: &str)
where
    S: strum::VariantArray + Copy + ToString,
    E: strum::VariantArray + Copy + std::fmt::Debug,
{
    let mut cells: Vec<_> = E::VARIANTS.iter().map(|event| format!("{event:?}")).collect();
    for &status in S::VARIANTS {
        cells.push(status.to_string());
        cells.extend(E::VARIANTS.iter().map(|&event| match transition(status, event) {
            Step::To(next) => next.to_string(),
            Step::Repeat => "=".to_owned(),
            Step::Illegal => "-".to_owned(),
        }));
    }
    assert_eq!(cells, table.split_whitespace().collect::<Vec<_>>());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_of_status_and_event() {
        let table = "
                           HandOff    Approve  Reject   Withdraw  Cancel    Pay      Fail   ProviderFail Retry
            pending_review handed_off approved rejected cancelled cancelled -        -      -            -
            handed_off     =          approved rejected cancelled cancelled -        -      -            -
            approved       -          =        -        -         -         refunded failed failed       =
            refunded       -          =        -        -         -         =        -      failed       =
            rejected       -          -        =        -         -         -        -      -            -
            failed         -          =        -        -         cancelled -        =      =            approved
            cancelled      -          -        -        =         =         -        -      -            -";
        assert_table(transition, table);
    }
}
