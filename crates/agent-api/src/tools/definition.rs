//! A tool is the type of its arguments. The schema that the model is sent and the check on its calls both come from it.

use contract::DraftRequest;
use futures_util::future::BoxFuture;
use platform::{Problem, http::parse_json};
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Context;
use crate::conversations::message::Card;

/// The type's doc comment is the tool's description, and its fields' are the parameters'.
pub trait Tool: DeserializeOwned + JsonSchema + Send {
    const NAME: &'static str;
    /// Whether its intent must be stored before it runs.
    const WRITES: bool = false;
    /// A line of the system prompt. It may name no other tool, since that one may be disabled.
    const RULE: Option<&'static str> = None;

    fn run(self, context: &Context<'_>) -> impl Future<Output = Result<Effect, Problem>> + Send;
}

pub enum Effect {
    /// Facts for the model, and cards for the customer.
    Show {
        facts: Value,
        cards: Vec<Card>,
    },
    Propose(Box<DraftRequest>),
    HandOff {
        summary: String,
    },
}

type Run = for<'a> fn(&'a str, &'a Context<'a>) -> BoxFuture<'a, Result<Effect, Problem>>;

pub struct Definition {
    pub name: &'static str,
    pub rule: Option<&'static str>,
    pub writes: bool,
    pub run: Run,
    schema: fn() -> Schema,
}

pub const fn define<T: Tool>() -> Definition {
    Definition {
        name: T::NAME,
        rule: T::RULE,
        writes: T::WRITES,
        run: |arguments, context| Box::pin(async move { parse_json::<T>(arguments.as_bytes())?.run(context).await }),
        schema: schema::<T>,
    }
}

impl Definition {
    pub fn spec(&self) -> llm::ToolSpec {
        let mut schema = (self.schema)();
        let description = schema.remove("description").and_then(|text| Some(text.as_str()?.replace('\n', " ")));
        schema.ensure_object().entry("properties").or_insert(json!({}));
        llm::ToolSpec {
            name: self.name.to_owned(),
            description: description.unwrap_or_default(),
            parameters: schema.into(),
        }
    }
}

fn schema<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(RecursiveTransform(simplify)).into_generator().into_root_schema_for::<T>()
}

/// Keeps to the part of JSON Schema that every provider accepts, which also saves tokens.
fn simplify(schema: &mut Schema) {
    for keyword in ["title", "format", "default", "additionalProperties"] {
        schema.remove(keyword);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(plain) = types.iter().find(|name| *name != "null").cloned()
    {
        schema.insert("type".to_owned(), plain);
    }
}
