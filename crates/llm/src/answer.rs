//! Separates the answer from reasoning that a server left in the text between think tags.
//!
//! The result does not depend on where the text was split: what may be the start of a tag is held until it is decided.

/// Each tag, and whether it opens reasoning.
const TAGS: [(&str, bool); 6] = [
    ("<think>", true),
    ("</think>", false),
    ("<thinking>", true),
    ("</thinking>", false),
    ("<thought>", true),
    ("</thought>", false),
];

pub(crate) struct Answer {
    shown: String,
    held: String,
    in_reasoning: bool,
    is_untouched: bool,
}

impl Answer {
    pub fn new(starts_in_reasoning: bool) -> Self {
        Self { shown: String::new(), held: String::new(), in_reasoning: starts_in_reasoning, is_untouched: true }
    }

    /// The server sends reasoning in a field of its own, so text that has yet to begin will not start inside it.
    pub fn reasoning_is_separate(&mut self) {
        self.in_reasoning &= !self.is_untouched;
    }

    /// Takes the next piece of text and returns what can now be shown.
    pub fn push(&mut self, mut piece: String) -> Option<String> {
        self.is_untouched &= piece.is_empty();
        if self.in_reasoning || !self.held.is_empty() || piece.contains('<') {
            piece = self.without_reasoning(&piece);
        }
        self.show(piece)
    }

    /// Returns what was held as the start of a tag that never came.
    pub fn flush(&mut self) -> Option<String> {
        let held = std::mem::take(&mut self.held);
        if self.in_reasoning { None } else { self.show(held) }
    }

    pub fn into_text(self) -> String {
        self.shown
    }

    fn without_reasoning(&mut self, piece: &str) -> String {
        let mut visible = String::new();
        for c in piece.chars() {
            if c == '<' {
                self.release(&mut visible);
            }
            self.held.push(c);
            match TAGS.iter().find(|(tag, _)| tag.starts_with(&self.held)) {
                Some(&(tag, opens)) if tag == self.held => {
                    self.in_reasoning = opens;
                    self.held.clear();
                }
                Some(_) => {}
                None => self.release(&mut visible),
            }
        }
        visible
    }

    fn release(&mut self, visible: &mut String) {
        if !self.in_reasoning {
            visible.push_str(&self.held);
        }
        self.held.clear();
    }

    fn show(&mut self, mut text: String) -> Option<String> {
        if self.shown.is_empty() {
            text.drain(..text.len() - text.trim_start().len());
        }
        self.shown.push_str(&text);
        (!text.is_empty()).then_some(text)
    }
}
