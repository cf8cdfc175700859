//! Which of the customer's methods money comes from or goes to.

use contract::{Currency, MethodId, Money, NextStep, Transfer};
use platform::Problem;

use super::{
    ledger::{Part, take},
    store::OrderRecord,
};
use crate::{
    customers::{CustomerRecord, MANUAL},
    drafts::{kind::Context, on_order::Scene},
    payments::{self, Movement, Payments},
    refusal::Refusal,
};

pub fn manual() -> Result<MethodId, Problem> {
    MANUAL.parse().map_err(Problem::internal)
}

fn is_known(customer: &CustomerRecord, method: &MethodId) -> bool {
    method.as_ref() == MANUAL || customer.methods().any(|known| known.id == *method)
}

pub fn can_pay(payments: &Payments, customer: &CustomerRecord, charge: &Transfer) -> bool {
    is_known(customer, &charge.method)
        && customer.gift_balance(&charge.method).is_none_or(|balance| balance >= charge.amount)
        && payments::supports(payments, charge, Movement::Charge)
}

/// Charges `given`. Failing that, the first that can pay of: the order's methods, latest first; the customer's; `manual`.
pub fn to_charge(
    context: &Context<'_>,
    given: Option<&MethodId>,
    order: Option<&OrderRecord>,
    amount: Money,
    currency: Currency,
) -> Result<Transfer, Problem> {
    let customer = &context.customer;
    let pays =
        |method: &MethodId| can_pay(context.actor.payments, customer, &customer.transfer(method.clone(), amount));
    let Some(given) = given else {
        let used = order.into_iter().flat_map(|order| order.ledger.0.payments.iter().rev()).map(|paid| &paid.method);
        let first = used.chain(customer.methods().map(|method| &method.id)).find(|method| pays(method));
        return Ok(customer.transfer(first.cloned().map_or_else(manual, Ok)?, amount));
    };
    if pays(given) {
        return Ok(customer.transfer(given.clone(), amount));
    }
    let refusal = match customer.gift_balance(given) {
        Some(balance) if balance < amount => {
            let (held, needed) = (currency.format(balance), currency.format(amount));
            let detail = format!("The gift card holds {held} and {needed} is to be paid. Pay another way.");
            let refusal = Problem::conflict("insufficient_balance", detail);
            refusal.with("balance", balance).with("total", amount).with("currency", currency)
        }
        _ => unusable(customer, given, "The shop cannot charge this method. Choose one of `methods`."),
    };
    Err(offer(refusal, customer, given, pays))
}

#[derive(Clone, Copy, PartialEq)]
pub enum PayBackTo {
    AnyMethod,
    /// No method but a gift card gets more than it paid: the rest goes back to the others that did.
    PayerOrGiftCard,
}

/// Where `amount`, which is at most what is refundable, goes: to `given`, or else back the way it was paid.
pub fn to_pay_back(
    scene: &Scene<'_>,
    given: Option<&MethodId>,
    amount: Money,
    to: PayBackTo,
) -> Result<Vec<Part>, Problem> {
    let (customer, ledger) = (&scene.context.customer, &scene.order.ledger.0);
    let Some(given) = given else { return Ok(ledger.route_back(amount)?) };
    let standing = ledger.standing()?;
    let route = |method: &MethodId| {
        let has_paid = standing.iter().any(|part| part.method == *method && !part.amount.is_zero());
        let takes_all =
            to == PayBackTo::AnyMethod && is_known(customer, method) || customer.gift_balance(method).is_some();
        let mut payers = if takes_all { vec![Part { method: method.clone(), amount }] } else { standing.clone() };
        payers.sort_by_key(|part| part.method != *method);
        let parts = take(&mut payers, amount);
        let supported = parts.first().is_none_or(|part| {
            let transfer = customer.transfer(part.method.clone(), part.amount);
            payments::supports(scene.context.actor.payments, &transfer, Movement::PayBack(scene.order))
        });
        ((takes_all || has_paid) && supported).then_some(parts)
    };
    route(given).ok_or_else(|| {
        let detail = "This money cannot go back to that method. Choose one of `methods`, or leave `method` out.";
        offer(unusable(customer, given, detail), customer, given, |method| route(method).is_some())
    })
}

fn unusable(customer: &CustomerRecord, given: &MethodId, detail: &str) -> Problem {
    if is_known(customer, given) {
        Problem::conflict("method_not_allowed", detail)
    } else {
        Problem::invalid("unknown_method", "The customer has no such method. Choose one of `methods`, or `manual`.")
    }
}

fn offer(refusal: Problem, customer: &CustomerRecord, given: &MethodId, fits: impl Fn(&MethodId) -> bool) -> Problem {
    let usable: Vec<_> = customer.methods().filter(|method| fits(&method.id)).collect();
    refusal.with("method", given).with("methods", usable).next(&[NextStep::ChooseMethod])
}
