//! Gift cards. Their balances are in this database, so money moves in the very transaction that records it: once.

use contract::{Money, PaymentStatus};
use diesel_async::AsyncPgConnection;

use super::{Provider, Work};
use crate::{
    customers,
    orders::{ledger::PaymentRecord, locked::LockedOrder},
    refunds::{self, RefundEvent, RefundRecord},
};

pub struct GiftCard;

impl Provider for GiftCard {
    fn collect<'a>(
        &'a self,
        conn: &'a mut AsyncPgConnection,
        locked: &'a mut LockedOrder<'_>,
        payment: &'a mut PaymentRecord,
    ) -> Work<'a> {
        Box::pin(async move {
            let debit = Money::ZERO.minus(payment.amount)?;
            customers::move_balance(conn, &mut locked.customer, &payment.method, debit).await?;
            payment.status = PaymentStatus::Collected;
            Ok(())
        })
    }

    fn pay_out<'a>(
        &'a self,
        conn: &'a mut AsyncPgConnection,
        locked: &'a mut LockedOrder<'_>,
        refund: &'a RefundRecord,
    ) -> Work<'a> {
        Box::pin(async move {
            customers::move_balance(conn, &mut locked.customer, &refund.method, refund.amount).await?;
            refunds::apply(conn, locked, refund.id, RefundEvent::Pay, None).await
        })
    }
}
