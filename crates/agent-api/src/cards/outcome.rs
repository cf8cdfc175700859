//! What the customer is told when a card ends. It says what is owed either way, and never that money has moved.

use contract::{Draft, DraftKind, DraftStatus, Language, Money};
use platform::Problem;

use super::summary;

pub fn confirmed(draft: &Draft, language: Language) -> String {
    let preview = &draft.preview;
    let made = draft.outcome.as_ref().and_then(|outcome| outcome.order.as_ref());
    let order = made.or(preview.order.as_ref()).map_or("", AsRef::as_ref);
    let total = preview.currency.format(preview.total);
    let (zh, en) = match draft.kind {
        DraftKind::PlaceOrder => {
            (format!("订单 {order} 已创建，合计 {total}。"), format!("Order {order} is placed, for {total}."))
        }
        DraftKind::CancelOrder => (format!("订单 {order} 已取消。"), format!("Order {order} is cancelled.")),
        DraftKind::ChangeAddress => {
            (format!("订单 {order} 的收货地址已修改。"), format!("Order {order} will go to the new address."))
        }
        DraftKind::ChangeDefaultAddress => (
            "默认地址已修改，已下的订单不受影响。".to_owned(),
            "Your default address is changed. Orders already placed keep theirs.".to_owned(),
        ),
        DraftKind::ChangePayment => {
            (format!("订单 {order} 的支付方式已更换。"), format!("The payment method of order {order} is changed."))
        }
        DraftKind::ChangeItems => {
            (format!("订单 {order} 的商品已更换。"), format!("The items of order {order} are changed."))
        }
        DraftKind::Refund => (
            format!("订单 {order} 的退款申请（{total}）已提交，正在等待审核。"),
            format!("The refund request for order {order} ({total}) is waiting for review."),
        ),
        DraftKind::WithdrawRefund => {
            (format!("订单 {order} 的退款申请已撤回。"), format!("The refund request for order {order} is withdrawn."))
        }
        DraftKind::ReturnItems => (
            format!("订单 {order} 的退货已登记，收到商品后退还 {total}。"),
            format!("The return for order {order} is open. {total} will be paid back once the goods arrive."),
        ),
        DraftKind::ExchangeItems => (
            format!("订单 {order} 的换货已登记，收到商品后为您发出新商品。"),
            format!("The exchange for order {order} is open. The new goods will follow once yours arrive."),
        ),
        DraftKind::ReplaceItems => (
            format!("订单 {order} 的补发申请已提交，正在等待审核。"),
            format!("The replacement request for order {order} is waiting for review."),
        ),
        DraftKind::TrackReturn => (
            format!("订单 {order} 的退货单号已登记。"),
            format!("The tracking number is added to the return for order {order}."),
        ),
        DraftKind::WithdrawReturn => {
            (format!("订单 {order} 的退换货已撤回。"), format!("The return for order {order} is withdrawn."))
        }
    };
    let mut sentences = vec![language.pick(zh, en)];

    let is_owed_now = matches!(draft.kind, DraftKind::CancelOrder | DraftKind::ChangePayment | DraftKind::ChangeItems);
    let owed = Money::sum(preview.refunds.iter().map(|refund| refund.amount)).ok().filter(|_| is_owed_now);
    let spelt =
        |amount: Option<Money>| amount.filter(|amount| !amount.is_zero()).map(|amount| preview.currency.format(amount));
    sentences.extend(
        spelt(owed).map(|owed| language.pick(format!("将退还 {owed}。"), format!("{owed} will be paid back."))),
    );
    let due = spelt(draft.outcome.as_ref().map(|outcome| outcome.due));
    sentences.extend(due.map(|due| language.pick(format!("待支付 {due}。"), format!("{due} is still to be paid."))));
    if matches!(draft.kind, DraftKind::ReturnItems | DraftKind::ExchangeItems) {
        sentences.extend(preview.instructions.iter().map(|how| summary::instructions(how, language)));
    }
    sentences.join(language.pick("", " "))
}

/// Why a card ended with nothing done.
pub fn not_done(status: DraftStatus, refusal: Option<&Problem>, language: Language) -> String {
    let (zh, en) = match (status, refusal.map(|problem| problem.code.as_str())) {
        (DraftStatus::Declined, _) => ("已放弃此操作", "You declined this"),
        (DraftStatus::Expired, _) => ("此确认已过期", "This confirmation has expired"),
        (_, Some(contract::DRAFT_CHANGED)) => {
            ("价格或订单信息有变，请核对新的卡片", "The details have changed, so please check the new card")
        }
        (_, Some("out_of_stock")) => ("库存已不足", "There is no longer enough in stock"),
        (_, Some("insufficient_balance")) => ("礼品卡余额已不足", "The gift card no longer covers it"),
        _ => ("此操作已无法完成", "This can no longer be done"),
    };
    language.pick(format!("{zh}。未做任何更改。"), format!("{en}. Nothing was changed."))
}
