//! What the model may do. Every call is validated, run for the turn's own customer, audited, and answered, even a
//! call that makes no sense. No tool can confirm anything.

mod alerts;
mod catalog;
mod definition;
mod drafts;
mod person;
mod records;
mod work;

use anyhow::anyhow;
use contract::{ConversationId, CustomerId, Draft, DraftRequest, Language, client::Shopper};
use llm::ToolCall;
use platform::Problem;
use serde_json::{Value, json};
pub use work::{Proposal, Work};

use self::definition::{Definition, Effect, define};
use crate::{
    app::App,
    audit::{self, Actor, Record},
    cards,
};

const MAX_CALLS_PER_STEP: usize = 16;
const MAX_DRAFTS_PER_REPLY: usize = 8;

/// In the order in which the model is told of them.
const ALL: [Definition; 23] = [
    define::<catalog::SearchProducts>(),
    define::<catalog::GetInventory>(),
    define::<records::ListOrders>(),
    define::<records::GetOrder>(),
    define::<records::ListRefundRequests>(),
    define::<records::GetCustomer>(),
    define::<drafts::Purchase>(),
    define::<drafts::Cancel>(),
    define::<drafts::Redirect>(),
    define::<drafts::Move>(),
    define::<drafts::Repay>(),
    define::<drafts::Revise>(),
    define::<drafts::Refund>(),
    define::<drafts::DropRefund>(),
    define::<drafts::Return>(),
    define::<drafts::Exchange>(),
    define::<drafts::Replace>(),
    define::<drafts::Track>(),
    define::<drafts::DropReturn>(),
    define::<alerts::CreateAlert>(),
    define::<alerts::ListAlerts>(),
    define::<alerts::RemoveAlert>(),
    define::<person::HandoffToHuman>(),
];

/// Whom a turn's tools work for. It comes from the conversation, never from arguments.
pub struct Context<'a> {
    pub app: &'a App,
    pub conversation: ConversationId,
    pub language: Language,
    customer: &'a CustomerId,
    shopper: Shopper,
}

impl<'a> Context<'a> {
    pub fn new(app: &'a App, conversation: ConversationId, customer: &'a CustomerId, language: Language) -> Self {
        Self { app, conversation, language, customer, shopper: app.commerce.shopper(customer, language) }
    }
}

pub struct ToolResult {
    pub content: String,
    /// The call made a card or asked for a person, which needs no further words from the model.
    pub ends_the_turn: bool,
}

/// The tools that are enabled.
pub struct Toolbox {
    enabled: Vec<&'static Definition>,
    definitions: llm::Tools,
}

impl Toolbox {
    /// `names` has commas between. All are enabled without it, and `none` enables none.
    pub fn new(names: Option<&str>) -> anyhow::Result<Self> {
        let is_named = |name: &&str| !name.is_empty() && *name != "none";
        let wanted: Option<Vec<&str>> = names.map(|names| names.split(',').map(str::trim).filter(is_named).collect());
        if let Some(unknown) = wanted.iter().flatten().find(|name| find(&ALL, name).is_none()) {
            let known = ALL.map(|tool| tool.name).join(", ");
            return Err(anyhow!(
                "COUNTERHAND_TURN__TOOLS names {unknown:?}, which is not a tool; the tools are {known}"
            ));
        }
        let enabled: Vec<_> =
            ALL.iter().filter(|tool| wanted.as_ref().is_none_or(|names| names.contains(&tool.name))).collect();
        let definitions = llm::Tools::new(enabled.iter().map(|tool| tool.spec()).collect());
        Ok(Self { enabled, definitions })
    }

    pub fn definitions(&self) -> &llm::Tools {
        &self.definitions
    }

    /// What the prompt says of each tool.
    pub fn rules(&self) -> impl Iterator<Item = &'static str> {
        self.enabled.iter().filter_map(|tool| tool.rule)
    }

    pub fn makes_drafts(&self) -> bool {
        self.enabled.iter().any(|tool| tool.name.ends_with("_draft"))
    }

    /// Runs the model's call, the one at `position` in its step. `announce` is told when a real tool starts.
    pub async fn call(
        &self,
        call: &ToolCall,
        position: usize,
        context: &Context<'_>,
        work: &mut Work,
        announce: impl FnOnce(&str),
    ) -> ToolResult {
        let tool = match (find(self.enabled.iter().copied(), &call.name), &call.malformed) {
            _ if position >= MAX_CALLS_PER_STEP => Err(("too_many_calls", "Too many calls in one step.")),
            (None, _) => Err(("unknown_tool", "There is no such tool. Use only those that you were given.")),
            (_, Some(_)) => Err(("invalid_input", "The arguments are not a JSON object. Call it again.")),
            (Some(tool), None) => Ok(tool),
        };
        let tool = tool.inspect(|tool| announce(tool.name)).map_err(|(code, detail)| Problem::invalid(code, detail));
        let arguments = call.malformed.as_ref().map_or_else(|| call.arguments.clone(), audit::json);
        let record = Record::begin(Some(context.conversation), Actor::Model, &call.name, arguments);
        run(tool, &call.arguments, record, context, work).await.unwrap_or_else(|problem| {
            let mut facts = *problem.facts;
            facts.shift_remove("request_id");
            facts.extend([("error".to_owned(), problem.code.into()), ("detail".to_owned(), problem.detail.into())]);
            ToolResult { content: audit::json(&facts), ends_the_turn: false }
        })
    }

    /// Runs a tool for an answer that needs no model, whether or not the model may use it.
    pub async fn call_locally(
        name: &str,
        arguments: &str,
        context: &Context<'_>,
        work: &mut Work,
    ) -> Result<String, Problem> {
        let tool = find(&ALL, name).ok_or_else(|| Problem::internal(format!("no tool is called {name}")));
        let record = Record::begin(Some(context.conversation), Actor::Local, name, arguments.to_owned());
        Ok(run(tool, arguments, record, context, work).await?.content)
    }
}

fn find(tools: impl IntoIterator<Item = &'static Definition>, name: &str) -> Option<&'static Definition> {
    tools.into_iter().find(|tool| tool.name == name)
}

async fn run(
    tool: Result<&Definition, Problem>,
    arguments: &str,
    record: Record,
    context: &Context<'_>,
    work: &mut Work,
) -> Result<ToolResult, Problem> {
    // The record is kept before anything runs, so that a call which is cut off is audited too.
    let record = work.records.push_mut(record);
    let effect = async {
        let tool = tool?;
        if tool.writes {
            record.start(&context.app.db).await?;
        }
        (tool.run)(arguments, context).await
    };
    let effect = effect.await;
    let ends_the_turn = !matches!(effect, Ok(Effect::Show { .. }));
    let facts = match effect {
        Ok(Effect::Show { facts, cards }) => {
            work::add_cards(&mut work.cards, cards);
            Ok(facts)
        }
        Ok(Effect::Propose(request)) => propose(*request, context, &mut work.drafts).await,
        Ok(Effect::HandOff { summary }) => {
            // A handoff keeps its own record, which stays open until there is a ticket.
            work.records.pop();
            work.hand_off(context, Actor::Model, &summary);
            return Ok(ToolResult { content: json!({"handoff": "requested"}).to_string(), ends_the_turn });
        }
        Err(problem) => Err(problem),
    };
    record.finish(&facts);
    if facts.as_ref().is_err_and(Problem::is_refusal) {
        // A refusal may be the trace of an attack, so it does not wait for a commit that a crash could lose.
        record.save(&mut *context.app.db.conn().await?).await?;
    }
    Ok(ToolResult { content: audit::json(&facts?), ends_the_turn })
}

async fn propose(request: DraftRequest, context: &Context<'_>, drafts: &mut Vec<Proposal>) -> Result<Value, Problem> {
    let shown = |draft: &Draft| {
        let summary = cards::summary::of(draft, Language::En);
        json!({"card": draft.id, "state": "awaits the customer's button", "shows": summary})
    };
    if let Some(twin) = drafts.iter_mut().find(|earlier| earlier.request == request) {
        twin.is_known_to_the_model = false;
        return Ok(shown(&twin.draft));
    }
    if drafts.len() >= MAX_DRAFTS_PER_REPLY {
        return Err(Problem::invalid("too_many_drafts", "This reply has all the cards that it can hold."));
    }
    let draft = context.shopper.draft(&request).await?;
    let aim = |draft: &Draft| (draft.kind, cards::target(&draft.preview));
    drafts.retain(|earlier| !earlier.is_known_to_the_model || aim(&earlier.draft) != aim(&draft));
    Ok(shown(&drafts.push_mut(Proposal { request, draft, is_known_to_the_model: false }).draft))
}
