//! One tool for each kind of draft. Each only names a request: the Commerce API checks it and computes its card.

use contract::{
    Address, CancelOrder, ChangeAddress, ChangeDefaultAddress, ChangeItems, ChangePayment, DraftRequest, ExchangeItems,
    Fault, MethodId, OrderNumber, PlaceOrder, RefundId, ReplaceItems, RequestRefund, ReturnId, ReturnItems, Swap,
    TrackReturn, Units, WithdrawRefund, WithdrawReturn,
};
use platform::Problem;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Context,
    definition::{Effect, Tool},
};

/// Declares a tool from its arguments, each with the request's field that it fills.
macro_rules! draft_tool {
    (
        $(#[$doc:meta])*
        $tool:ident($name:literal $(, $rule:literal)?) -> $kind:ident($request:ident) {
            $($(#[$about:meta])* $argument:ident: $type:ty => $field:ident),+ $(,)?
        }
    ) => {
        $(#[$doc])*
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $tool { $($(#[$about])* $argument: $type),+ }

        impl Tool for $tool {
            const NAME: &'static str = $name;
            const WRITES: bool = true;
            $(const RULE: Option<&'static str> = Some($rule);)?

            async fn run(self, _: &Context<'_>) -> Result<Effect, Problem> {
                Ok(Effect::Propose(Box::new(DraftRequest::$kind($request { $($field: self.$argument),+ }))))
            }
        }
    };
}

draft_tool! {
    /// Buy products.
    Purchase(
        "create_order_draft",
        "Put everything that the customer wants to buy on one card, as a new purchase card replaces the one before. \
         If the variant or the region is unclear, ask."
    ) -> PlaceOrder(PlaceOrder) {
        /// The region whose stock is bought.
        region: String => region,
        lines: Vec<Units> => lines,
        /// Only if not the customer's default.
        address: Option<Address> => address,
        /// A payment method's id, only if the customer chose one.
        method: Option<MethodId> => method,
    }
}

draft_tool! {
    /// Cancel a whole order that has not shipped.
    Cancel("create_cancel_order_draft") -> CancelOrder(CancelOrder) {
        order_id: OrderNumber => order,
        reason: String => reason,
    }
}

draft_tool! {
    /// Send an order that has not shipped to another address. Give the whole address.
    Redirect("create_change_address_draft") -> ChangeAddress(ChangeAddress) {
        order_id: OrderNumber => order,
        address: Address => address,
    }
}

draft_tool! {
    /// Change the address for the customer's future orders. Give the whole address.
    Move("create_change_default_address_draft") -> ChangeDefaultAddress(ChangeDefaultAddress) {
        address: Address => address,
    }
}

draft_tool! {
    /// Pay for an order that has not shipped with another of the customer's methods.
    Repay("create_change_payment_draft") -> ChangePayment(ChangePayment) {
        order_id: OrderNumber => order,
        /// A payment method's id.
        method: MethodId => method,
    }
}

draft_tool! {
    /// Swap lines of an order that has not shipped for other variants of the same products, at today's prices.
    Revise("create_change_items_draft") -> ChangeItems(ChangeItems) {
        order_id: OrderNumber => order,
        lines: Vec<Swap> => lines,
        /// A payment method's id for the difference, only if the customer chose one.
        method: Option<MethodId> => method,
    }
}

draft_tool! {
    /// Ask for money back without sending goods back. Staff review the request.
    Refund(
        "create_refund_draft",
        "Give a `reason` in the customer's own words and language. Never promise that a request will be approved, or when."
    ) -> Refund(RequestRefund) {
        order_id: OrderNumber => order,
        reason: String => reason,
        /// Only to refund part of the order.
        lines: Option<Vec<Units>> => lines,
        /// Only if the customer says that the goods are so. The time limit then does not apply.
        fault: Option<Fault> => fault,
    }
}

draft_tool! {
    /// Withdraw a refund request that is still under review.
    DropRefund("create_withdraw_refund_draft") -> WithdrawRefund(WithdrawRefund) {
        #[schemars(with = "String")]
        refund_id: RefundId => refund,
    }
}

draft_tool! {
    /// Send delivered goods back for their money. Put all the lines of one order on one card.
    Return("create_return_items_draft") -> ReturnItems(ReturnItems) {
        order_id: OrderNumber => order,
        lines: Vec<Units> => lines,
        /// The id of the method that paid or of a gift card, only if the customer chose one.
        method: Option<MethodId> => method,
        reason: Option<String> => reason,
    }
}

draft_tool! {
    /// Send delivered goods back for other variants of the same products. Put all the lines of one order on one card.
    Exchange("create_exchange_items_draft") -> ExchangeItems(ExchangeItems) {
        order_id: OrderNumber => order,
        lines: Vec<Swap> => lines,
        /// A payment method's id for the difference, only if the customer chose one.
        method: Option<MethodId> => method,
        reason: Option<String> => reason,
    }
}

draft_tool! {
    /// Ask for damaged, missing or wrong goods to be sent again, free and with no time limit. Staff review the request.
    Replace("create_replace_items_draft") -> ReplaceItems(ReplaceItems) {
        order_id: OrderNumber => order,
        lines: Vec<Units> => lines,
        fault: Fault => fault,
        reason: String => reason,
    }
}

draft_tool! {
    /// Record the tracking number of a parcel that the customer has sent back.
    Track("create_track_return_draft") -> TrackReturn(TrackReturn) {
        #[schemars(with = "String")]
        return_id: ReturnId => return_id,
        tracking: String => tracking,
        carrier: Option<String> => carrier,
    }
}

draft_tool! {
    /// Withdraw a return, exchange or replacement that is not complete.
    DropReturn("create_withdraw_return_draft") -> WithdrawReturn(WithdrawReturn) {
        #[schemars(with = "String")]
        return_id: ReturnId => return_id,
    }
}
