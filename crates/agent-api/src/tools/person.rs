//! The tool that asks for a person.

use platform::Problem;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Context,
    definition::{Effect, Tool},
};

/// Put the customer in the queue for a member of staff. This ends your turn.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HandoffToHuman {
    /// For staff: what the customer wants, the order concerned, and what has been tried.
    summary: String,
}

impl Tool for HandoffToHuman {
    const NAME: &'static str = "handoff_to_human";
    const RULE: Option<&'static str> = Some(
        "Use handoff_to_human when the customer asks for a person, or needs something that your tools cannot do. \
         Do not say how soon staff will answer.",
    );

    async fn run(self, _: &Context<'_>) -> Result<Effect, Problem> {
        Ok(Effect::HandOff { summary: self.summary })
    }
}
