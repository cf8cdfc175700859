//! What can be done after a refusal.

platform::text_enum! {
    /// A refusal by the Commerce API lists these as `next`, the most useful first.
    pub enum NextStep {
        /// Correct what `detail` names and send the request again.
        FixRequest,
        SearchProducts,
        ChooseRegion,
        LowerQuantity,
        GiveAddress,
        ChooseMethod,
        ListOrders,
        ListAlerts,
        /// What the customer would wait for can be bought now.
        PlaceOrder,
        /// Name other lines of the order, or fewer units.
        ChooseLines,
        /// Ask again with `fault`, if the goods are damaged, missing or wrong.
        ReportFault,
        /// Offer one of the kinds of draft in the refusal's `allowed`.
        ChooseAction,
        Wait,
        /// Show the customer the refusal's `draft`.
        ReviewDraft,
        DraftAgain,
        /// Read the ticket, refund or return again.
        Reload,
        ClaimTicket,
        /// Offer a person.
        Handoff,
    }
}
