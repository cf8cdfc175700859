//! Every refusal says what can be done next, in a form that a model and a page can both use.

use contract::NextStep;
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

pub fn check_length(field: &str, text: &str, max_chars: usize) -> Result<(), Problem> {
    if text.chars().count() > max_chars {
        return Err(invalid_field(field, format!("is longer than {max_chars} characters; shorten it")));
    }
    Ok(())
}
