//! Every refusal says what can be done next, in a form that a model and a page can both use.

use contract::{Decision, NextStep};
use platform::Problem;

/// For a customer's reason and for staff's note.
pub const MAX_REASON_CHARS: usize = 4_000;

pub trait Refusal {
    fn next(self, steps: &[NextStep]) -> Self;
}

impl Refusal for Problem {
    fn next(self, steps: &[NextStep]) -> Self {
        self.with("next", steps)
    }
}

pub fn invalid_field(field: &str, cause: impl std::fmt::Display) -> Problem {
    Problem::invalid("invalid_input", format!("`{field}` {cause}.")).with("field", field).next(&[NextStep::FixRequest])
}

/// Something that a person wrote: trimmed, and neither empty nor too long.
pub fn words(field: &str, text: &str, max_chars: usize) -> Result<String, Problem> {
    check_length(field, text, max_chars)?;
    match text.trim() {
        "" => Err(invalid_field(field, "is empty; fill it in")),
        text => Ok(text.to_owned()),
    }
}

/// Blank counts as not given.
pub fn optional_words(field: &str, text: Option<&str>, max_chars: usize) -> Result<Option<String>, Problem> {
    text.filter(|text| !text.trim().is_empty()).map(|text| words(field, text, max_chars)).transpose()
}

pub fn decision_note(decision: &Decision, rejects: bool) -> Result<Option<String>, Problem> {
    match optional_words("note", decision.note.as_deref(), MAX_REASON_CHARS)? {
        None if rejects => Err(invalid_field("note", "is missing; tell the customer why")),
        note => Ok(note),
    }
}

pub fn nothing_to_change(detail: &str) -> Problem {
    Problem::conflict("nothing_to_change", detail).next(&[NextStep::FixRequest])
}

pub fn check_length(field: &str, text: &str, max_chars: usize) -> Result<(), Problem> {
    if text.chars().count() > max_chars {
        return Err(invalid_field(field, format!("is longer than {max_chars} characters; shorten it")));
    }
    Ok(())
}
