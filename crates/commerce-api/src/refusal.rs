//! Every refusal says what can be done next, in a form that a model and a page can both use.

use contract::NextStep;
use platform::Problem;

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

pub fn check_length(field: &str, text: &str, max_chars: usize) -> Result<(), Problem> {
    if text.chars().count() > max_chars {
        return Err(invalid_field(field, format!("is longer than {max_chars} characters; shorten it")));
    }
    Ok(())
}
