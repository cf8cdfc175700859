//! Drafts and their outcomes in words, for readers with no card to look at: channels, staff and the model.

use contract::{Address, Draft, DraftKind, DraftStatus, Language, Line, Preview};
use platform::Problem;

pub fn line(line: &Line) -> String {
    let options = line.options.values().map(String::as_str).collect::<Vec<_>>().join(", ");
    let options = if options.is_empty() { options } else { format!(" ({options})") };
    format!("{}{options} × {}", line.name, line.quantity)
}

pub fn address(address: &Address) -> String {
    let Address { name, phone, line1, line2, city, state, postal_code, country } = address;
    let parts = name.iter().chain(phone).chain([line1, line2, city, state, postal_code, country]);
    parts.filter(|part| !part.is_empty()).map(String::as_str).collect::<Vec<_>>().join(", ")
}

fn order_of(draft: &Draft) -> &str {
    let made = draft.outcome.as_ref().and_then(|outcome| outcome.order.as_ref());
    made.or(draft.preview.order.as_ref()).map_or("", AsRef::as_ref)
}

pub fn summary(draft: &Draft, language: Language) -> String {
    let Preview { currency, lines, shipping, total, .. } = &draft.preview;
    let order = order_of(draft);
    let title = match draft.kind {
        DraftKind::PlaceOrder => language.pick("请确认订单", "Order to confirm").to_owned(),
        DraftKind::Refund => language
            .pick(format!("请确认订单 {order} 的退款申请"), format!("Refund request to confirm, for order {order}")),
    };
    let field = |zh: &str, en: &str, value: &str| language.pick(format!("{zh}：{value}"), format!("{en}: {value}"));
    let mut rows = vec![title];
    rows.extend(lines.iter().map(|item| format!("{}  {}", line(item), currency.format(item.total))));
    rows.extend((!shipping.is_zero()).then(|| field("运费", "Shipping", &currency.format(*shipping))));
    rows.push(field("合计", "Total", &currency.format(*total)));
    rows.extend(draft.preview.address.as_ref().map(|to| field("收货地址", "Deliver to", &address(to))));
    rows.extend(draft.preview.reason.as_ref().map(|reason| field("原因", "Reason", reason)));
    rows.join("\n")
}

pub fn confirmed(draft: &Draft, language: Language) -> String {
    let (order, currency) = (order_of(draft), draft.preview.currency);
    let total = currency.format(draft.preview.total);
    let done = match draft.kind {
        DraftKind::PlaceOrder => language
            .pick(format!("订单 {order} 已创建，合计 {total}。"), format!("Order {order} is placed, for {total}.")),
        DraftKind::Refund => language.pick(
            format!("订单 {order} 的退款申请（{total}）已提交，正在等待审核。"),
            format!("The refund request for order {order} ({total}) is waiting for review."),
        ),
    };
    match draft.outcome.as_ref().filter(|outcome| !outcome.due.is_zero()).map(|outcome| currency.format(outcome.due)) {
        Some(due) => language.pick(format!("{done}待支付 {due}。"), format!("{done} {due} is still to be paid.")),
        None => done,
    }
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
        _ => ("此操作已无法完成", "This can no longer be done"),
    };
    language.pick(format!("{zh}。未做任何更改。"), format!("{en}. Nothing was changed."))
}
