//! What a turn's tools have produced, held back until the reply commits.

use contract::{Draft, DraftRequest};

use super::{Context, definition::Tool, person::HandoffToHuman};
use crate::{
    audit::{self, Actor, AuditStatus, Record},
    conversations::message::Card,
    handoff::Handoff,
};

const MAX_CARDS: usize = 6;

pub struct Proposal {
    pub request: DraftRequest,
    pub draft: Draft,
    /// The model has seen its result, so another of its kind and target is a correction.
    pub is_known_to_the_model: bool,
}

#[derive(Default)]
pub struct Work {
    pub records: Vec<Record>,
    pub cards: Vec<Card>,
    pub drafts: Vec<Proposal>,
    pub handoff: Option<Handoff>,
}

impl Work {
    /// The ticket is opened after the reply has committed, so that staff cannot claim it from under the reply.
    pub fn hand_off(&mut self, context: &Context<'_>, actor: Actor<'_>, summary: &str) {
        self.withdraw_handoff();
        let arguments = audit::json(&serde_json::json!({"summary": summary}));
        let record = Record::begin(Some(context.conversation), actor, HandoffToHuman::NAME, arguments);
        self.handoff = Some(Handoff::new(context.conversation, context.customer, summary, record));
    }

    /// Forgets all but the audit records of an attempt that will not be shown.
    pub fn abandon(&mut self) {
        self.cards.clear();
        self.drafts.clear();
        self.withdraw_handoff();
    }

    fn withdraw_handoff(&mut self) {
        if let Some(Handoff { mut record, .. }) = self.handoff.take() {
            record.close(AuditStatus::Interrupted, None);
            self.records.push(record);
        }
    }
}

/// A later look-up is nearer to what the reply is about, so the earliest cards make room.
pub(super) fn add_cards(cards: &mut Vec<Card>, found: Vec<Card>) {
    for card in found.into_iter().take(MAX_CARDS) {
        match cards.iter_mut().find(|shown| shown.shows_the_same_as(&card)) {
            // A product's first card has all its variants, and a later look-up only one.
            Some(Card::Product { .. }) => {}
            Some(shown) => *shown = card,
            None => cards.push(card),
        }
    }
    cards.drain(..cards.len().saturating_sub(MAX_CARDS));
}
