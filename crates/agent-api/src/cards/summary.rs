//! A draft's whole preview in words, for readers with no card to look at: channels, staff and the model.

use contract::{
    Address, Draft, DraftKind, Fault, Language, Line, Options, Payer, Preview, ReturnInstructions, Transfer,
};

pub fn variant(name: &str, options: &Options) -> String {
    let options = options.values().map(String::as_str).collect::<Vec<_>>().join(", ");
    if options.is_empty() { name.to_owned() } else { format!("{name} ({options})") }
}

pub fn line(line: &Line) -> String {
    format!("{} × {}", variant(&line.name, &line.options), line.quantity)
}

fn address(address: &Address) -> String {
    let Address { name, phone, line1, line2, city, state, postal_code, country } = address;
    let parts = name.iter().chain(phone).chain([line1, line2, city, state, postal_code, country]);
    parts.filter(|part| !part.is_empty()).map(String::as_str).collect::<Vec<_>>().join(", ")
}

fn title(kind: DraftKind) -> (&'static str, &'static str) {
    match kind {
        DraftKind::PlaceOrder => ("下单", "place an order"),
        DraftKind::CancelOrder => ("取消订单", "cancel the order"),
        DraftKind::ChangeAddress => ("修改收货地址", "change the delivery address"),
        DraftKind::ChangeDefaultAddress => ("修改默认地址", "change your default address"),
        DraftKind::ChangePayment => ("更换支付方式", "change the payment method"),
        DraftKind::ChangeItems => ("更换商品规格", "change items"),
        DraftKind::Refund => ("申请退款", "ask for a refund"),
        DraftKind::WithdrawRefund => ("撤回退款申请", "withdraw the refund request"),
        DraftKind::ReturnItems => ("退货", "return items"),
        DraftKind::ExchangeItems => ("换货", "exchange items"),
        DraftKind::ReplaceItems => ("申请免费补发", "ask for a free replacement"),
        DraftKind::TrackReturn => ("登记退货单号", "add the return's tracking number"),
        DraftKind::WithdrawReturn => ("撤回退换货", "withdraw the return"),
    }
}

pub fn instructions(instructions: &ReturnInstructions, language: Language) -> String {
    let days = instructions.within_days;
    let send = match &instructions.send_to {
        Some(place) => language.pick(
            format!("请在 {days} 天内将商品寄至：{place}。"),
            format!("Send the goods within {days} days to: {}. ", place.trim_end_matches('.')),
        ),
        None => language.pick(
            format!("请在 {days} 天内寄回商品，退货地址请向人工客服索取。"),
            format!("Send the goods back within {days} days, and ask our staff for the address. "),
        ),
    };
    send + match instructions.postage_paid_by {
        Payer::Customer => language.pick("运费由您承担。", "You pay the postage."),
        Payer::Shop => language.pick("运费由商家承担。", "The shop pays the postage."),
    }
}

pub fn of(draft: &Draft, language: Language) -> String {
    let preview @ Preview { currency, .. } = &draft.preview;
    let field = |(zh, en): (&str, &str), value: &str| language.pick(format!("{zh}：{value}"), format!("{en}: {value}"));
    let priced = |item: &Line| format!("{}  {}", line(item), currency.format(item.total));
    let money = |label, transfers: &[Transfer]| {
        let each =
            transfers.iter().map(|it| (currency.format(it.amount), it.label.as_deref().unwrap_or(it.method.as_ref())));
        each.map(|(amount, method)| field(label, &format!("{amount} ({method})"))).collect::<Vec<_>>()
    };
    let (pay, back) = match draft.kind {
        DraftKind::ReturnItems | DraftKind::ExchangeItems => (
            ("收到退货后需支付", "To pay once the goods are back"),
            ("收到退货后退还", "Paid back once the goods are back"),
        ),
        DraftKind::Refund => (("需支付", "To pay"), ("审核通过后退还", "Paid back if approved")),
        _ => (("需支付", "To pay"), ("将退还", "To be paid back")),
    };
    let fault = |fault| match fault {
        Fault::Damaged => language.pick("损坏", "damaged"),
        Fault::Missing => language.pick("缺失", "missing"),
        Fault::WrongItem => language.pick("发错", "wrong item"),
    };

    let (zh, en) = title(draft.kind);
    let mut rows = vec![field(("请确认", "Please confirm"), language.pick(zh, en))];
    rows.extend(preview.order.iter().map(|order| field(("订单", "Order"), order.as_ref())));
    rows.extend(preview.lines.iter().map(priced));
    rows.extend(preview.new_lines.iter().map(|item| field(("换为", "Instead"), &priced(item))));
    rows.extend((!preview.shipping.is_zero()).then(|| field(("运费", "Shipping"), &currency.format(preview.shipping))));
    rows.extend([money(pay, &preview.charges), money(back, &preview.refunds)].concat());
    rows.extend(money(("无需再支付", "No longer due"), &preview.voided));
    rows.extend(preview.previous_address.iter().map(|old| field(("原地址", "Old address"), &address(old))));
    rows.extend(preview.address.iter().map(|new| field(("收货地址", "Deliver to"), &address(new))));
    rows.extend(preview.tracking.iter().map(|parcel| field(("快递单号", "Tracking number"), &parcel.number)));
    rows.extend(preview.fault.map(|claimed| field(("问题", "Fault"), fault(claimed))));
    rows.extend(preview.reason.iter().map(|reason| field(("原因", "Reason"), reason)));
    rows.extend(preview.instructions.iter().map(|how| instructions(how, language)));
    rows.join("\n")
}
