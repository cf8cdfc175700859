//! The feed's events in words. Each says what its own event did, even if the order has moved on since.

use contract::{
    Alert, AlertKind, Fault, Language, Order, PaymentStatus, RefundStatus, Return, ReturnKind, ReturnStatus,
};

use super::Subject;
use crate::cards::summary;

/// The events that a customer is told of.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Shipped,
    ParcelDelivered,
    Delivered,
    Cancelled,
    Changed,
    Expired,
    PaymentLink,
    PaymentCollected,
    PaymentOverdue,
    Refund(RefundStatus),
    RefundStalled,
    Return(ReturnStatus),
    ReturnOverdue,
    Alert,
}

impl Topic {
    pub fn of(event: &str) -> Option<Self> {
        Some(match event.split_once('.')? {
            ("order", "shipped") => Self::Shipped,
            ("shipment", "delivered") => Self::ParcelDelivered,
            ("order", "delivered") => Self::Delivered,
            ("order", "cancelled") => Self::Cancelled,
            ("order", "changed") => Self::Changed,
            ("order", "expired") => Self::Expired,
            ("payment", "link_ready") => Self::PaymentLink,
            ("payment", "collected") => Self::PaymentCollected,
            ("payment", "overdue") => Self::PaymentOverdue,
            ("refund", "stalled") => Self::RefundStalled,
            ("return", "overdue") => Self::ReturnOverdue,
            ("refund", status) => Self::Refund(status.parse().ok()?),
            ("return", status) => Self::Return(status.parse().ok()?),
            ("alert", "fired") => Self::Alert,
            _ => return None,
        })
    }

    /// A confirmation's own notice says all else that it did.
    pub fn adds_to_a_confirmation(self) -> bool {
        self.needs_staff() || matches!(self, Self::PaymentLink | Self::Refund(RefundStatus::Refunded))
    }

    /// Nothing more will happen unless a person acts, so it opens a ticket.
    pub fn needs_staff(self) -> bool {
        let is_late = matches!(self, Self::PaymentOverdue | Self::RefundStalled | Self::ReturnOverdue);
        is_late || matches!(self, Self::Refund(RefundStatus::HandedOff | RefundStatus::Failed))
    }
}

/// None if there is nothing left to say, as for a link that has been used already. `new_order` is the one that a
/// completed exchange or replacement made.
pub fn order(
    topic: Topic,
    subject: &Subject,
    order: &Order,
    new_order: Option<&Order>,
    language: Language,
) -> Option<String> {
    let number = &order.number;
    let amount = subject.amount.map(|amount| subject.currency.unwrap_or(order.currency).format(amount));
    let (zh, en) = match topic {
        Topic::Shipped => (format!("订单 {number} 有包裹已发出。"), format!("A parcel of order {number} has shipped.")),
        Topic::ParcelDelivered => {
            (format!("订单 {number} 有包裹已送达。"), format!("A parcel of order {number} has been delivered."))
        }
        Topic::Delivered => (format!("订单 {number} 已送达。"), format!("Order {number} has been delivered.")),
        Topic::Cancelled => (format!("订单 {number} 已取消。"), format!("Order {number} has been cancelled.")),
        Topic::Changed => (format!("订单 {number} 已修改。"), format!("Order {number} has been changed.")),
        Topic::Expired => (
            format!("订单 {number} 因超时未支付已取消。"),
            format!("Order {number} was not paid in time, and has been cancelled."),
        ),
        Topic::PaymentLink => {
            let payment = order.payments.iter().find(|payment| Some(payment.id) == subject.payment)?;
            let (due, url) = (order.currency.format(payment.amount), payment.url.as_ref()?);
            (
                format!("请支付订单 {number} 的 {due}：{url}"),
                format!("You can pay {due} for order {number} here: {url}"),
            )
        }
        Topic::PaymentCollected => {
            let amount = amount?;
            (format!("已收到订单 {number} 的付款 {amount}。"), format!("We have received {amount} for order {number}."))
        }
        Topic::PaymentOverdue => {
            let due = (!order.due.is_zero()).then(|| order.currency.format(order.due))?;
            (
                format!("订单 {number} 仍有 {due} 未支付，将由人工客服跟进。"),
                format!("{due} for order {number} is overdue, so a member of our team will follow it up."),
            )
        }
        Topic::RefundStalled => (
            format!("订单 {number} 的退款迟迟未能完成，将由人工客服跟进。"),
            format!("A refund for order {number} is taking too long, so a member of our team will follow it up."),
        ),
        Topic::ReturnOverdue => (
            format!("订单 {number} 的退货仍未登记入库，将由人工客服跟进。"),
            format!("The return for order {number} has not been booked in, so a member of our team will follow it up."),
        ),
        Topic::Refund(status) => return refund(status, subject, order, language),
        Topic::Return(status) => {
            let sent_back = order.returns.iter().find(|it| Some(it.id) == subject.return_id)?;
            let news = return_progress(status, sent_back, new_order, language);
            return Some(with_note(news, sent_back.note.as_deref().filter(|_| subject.noted), language));
        }
        Topic::Alert => return None,
    };
    Some(language.pick(zh, en))
}

fn refund(status: RefundStatus, subject: &Subject, order: &Order, language: Language) -> Option<String> {
    let refund = order.refunds.iter().find(|refund| Some(refund.id) == subject.refund)?;
    let (zh, en) = match status {
        RefundStatus::PendingReview => ("正在等待审核", "is waiting for review"),
        RefundStatus::HandedOff => ("已转交人工客服处理", "has been passed to a member of our team"),
        RefundStatus::Approved => ("已批准，正在等待打款", "is approved, and waiting to be paid"),
        RefundStatus::Refunded => ("已退还", "has been paid"),
        RefundStatus::Rejected => ("未获批准", "was not approved"),
        RefundStatus::Failed => {
            ("打款失败，将由人工客服跟进", "could not be paid, so a member of our team will follow it up")
        }
        RefundStatus::Cancelled => ("已取消", "has been cancelled"),
    };
    let (number, amount) = (&order.number, refund.currency.format(refund.amount));
    let news = language.pick(
        format!("订单 {number} 的退款（{amount}）{zh}。"),
        format!("The refund of {amount} for order {number} {en}."),
    );
    Some(with_note(news, refund.note.as_deref().filter(|_| subject.noted), language))
}

fn return_progress(status: ReturnStatus, sent_back: &Return, new_order: Option<&Order>, language: Language) -> String {
    let kind = match sent_back.kind {
        ReturnKind::Return => language.pick("退货", "return"),
        ReturnKind::Exchange => language.pick("换货", "exchange"),
        ReturnKind::Replacement => language.pick("补发申请", "replacement"),
    };
    let (zh, en) = match status {
        ReturnStatus::PendingReview => ("正在等待审核", "is waiting for review"),
        ReturnStatus::Open => ("正在等待您寄回商品", "is waiting for you to send the goods back"),
        ReturnStatus::Completed if sent_back.fault == Some(Fault::Missing) => ("已批准", "is approved"),
        ReturnStatus::Completed if sent_back.keep_items => {
            ("已处理，商品无需寄回", "is settled, and nothing needs sending back")
        }
        ReturnStatus::Completed => ("已处理，我们已收到商品", "is settled: the goods have reached us"),
        ReturnStatus::Rejected => ("未获批准", "was not accepted"),
        ReturnStatus::Withdrawn => ("已撤回", "is withdrawn"),
        ReturnStatus::Expired => ("因超时未寄回已关闭", "has expired, because the goods were not sent in time"),
    };
    let number = &sent_back.order;
    let mut news =
        vec![language.pick(format!("订单 {number} 的{kind}{zh}。"), format!("The {kind} for order {number} {en}."))];
    let instructions = sent_back.instructions.as_ref().filter(|_| status == ReturnStatus::Open);
    news.extend(instructions.map(|how| summary::instructions(how, language)));
    if let Some(Order { number, due, currency, payments, .. }) = new_order {
        news.push(language.pick(format!("新商品的订单号是 {number}。"), format!("The new goods are order {number}.")));
        let paid = payments.iter().filter(|it| !it.carried && it.status == PaymentStatus::Collected);
        news.extend(
            paid.map(|it| currency.format(it.amount)).map(|paid| {
                language.pick(format!("差价 {paid} 已支付。"), format!("The difference of {paid} is paid."))
            }),
        );
        news.extend((!due.is_zero()).then(|| currency.format(*due)).map(|due| {
            language.pick(format!("支付差价 {due} 后发货。"), format!("It ships once the difference of {due} is paid."))
        }));
    }
    news.join(language.pick("", " "))
}

fn with_note(news: String, note: Option<&str>, language: Language) -> String {
    match note {
        Some(note) => language.pick(format!("{news}客服留言：{note}"), format!("{news} Our staff wrote: {note}")),
        None => news,
    }
}

pub fn alert(alert: &Alert, language: Language) -> String {
    let item = summary::variant(&alert.name, &alert.options);
    let price = alert.fired_price.map(|price| alert.currency.format(price)).unwrap_or_default();
    let (zh, en) = match (alert.kind, alert.region.as_ref().map(|region| &region.name)) {
        (AlertKind::BackInStock, Some(region)) => {
            (format!("{item} 在{region}有货了。"), format!("{item} is back in stock in {region}."))
        }
        (AlertKind::BackInStock, None) => (format!("{item} 有货了。"), format!("{item} is back in stock.")),
        (AlertKind::PriceBelow | AlertKind::BelowPaid, _) => {
            (format!("{item} 已降价至 {price}。"), format!("{item} is down to {price}."))
        }
    };
    language.pick(format!("您的提醒：{zh}"), format!("Your alert: {en}"))
}
