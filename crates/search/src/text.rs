//! Turns text into terms. Chinese needs no dictionary: it is indexed as characters and overlapping pairs.
//!
//! Changing the terms of any text makes cached indexes stale, so raise `folder::FORMAT` with it.

use tantivy::tokenizer::{
    PreTokenizedStream, PreTokenizedString, RawTokenizer, Stemmer, Token, TokenFilter, TokenStream, Tokenizer,
};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer runs are hashes or noise, and their start is enough to find them.
const MAX_WORD_CHARS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Script {
    Cjk,
    Letters,
    Digits,
}

impl Script {
    pub fn of(c: char) -> Option<Self> {
        match c {
            _ if !c.is_alphanumeric() => None,
            '\u{3005}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{f900}'..='\u{faff}'
            | '\u{20000}'..='\u{3ffff}' => Some(Self::Cjk),
            _ if c.is_numeric() => Some(Self::Digits),
            _ => Some(Self::Letters),
        }
    }
}

/// A word, a number or one CJK character.
pub(crate) struct Unit {
    pub text: String,
    pub script: Script,
    /// This and the unit before it are CJK characters with nothing between them.
    pub joined: bool,
}

impl Unit {
    pub fn term(&self) -> String {
        if self.script != Script::Letters {
            return self.text.clone();
        }
        let mut stemmer = Stemmer::default().transform(RawTokenizer::default());
        stemmer.token_stream(&self.text).next().map_or_else(|| self.text.clone(), |stem| stem.text.clone())
    }

    pub fn pair_with(&self, next: &Self) -> Option<String> {
        next.joined.then(|| format!("{}{}", self.text, next.text))
    }
}

/// Removes differences of width, letter case and spacing.
pub(crate) fn fold(text: &str) -> String {
    // NFKC would spell these out and glue "tm" to the name before them.
    let text = text.chars().filter(|c| !matches!(c, '™' | '℠'));
    let folded: String = text.nfkc().flat_map(char::to_lowercase).collect();
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn units(folded: &str) -> Vec<Unit> {
    let mut units = Vec::new();
    let mut chars = folded.chars().peekable();
    let mut after_cjk = false;
    while let Some(first) = chars.next() {
        let script = Script::of(first);
        let cjk = script == Some(Script::Cjk);
        let joined = std::mem::replace(&mut after_cjk, cjk) && cjk;
        let Some(script) = script else { continue };
        let mut text = String::from(first);
        while !cjk && let Some(&c) = chars.peek() {
            let continues = |c| Script::of(c) == Some(script);
            let inside = || chars.clone().nth(1).is_some_and(continues);
            match (script, c) {
                // Dropping the apostrophe keeps "it's" and "I'm" from naming the sizes S and M.
                (Script::Letters, '\'' | '’') if inside() => {}
                (Script::Digits, '.') if inside() => text.push(c),
                _ if continues(c) || is_combining_mark(c) => text.push(c),
                _ => break,
            }
            chars.next();
        }
        if let Some((end, _)) = text.char_indices().nth(MAX_WORD_CHARS) {
            text.truncate(end);
        }
        units.push(Unit { text, script, joined });
    }
    units
}

/// The terms of `text` in order: stemmed words, numbers, CJK characters and pairs of neighbouring ones.
pub fn tokenize(text: &str) -> Vec<String> {
    let units = units(&fold(text));
    let mut terms = Vec::with_capacity(units.len() * 2);
    let mut units = units.iter().peekable();
    while let Some(unit) = units.next() {
        terms.push(unit.term());
        terms.extend(units.peek().and_then(|next| unit.pair_with(next)));
    }
    terms
}

/// [`tokenize`] as tantivy calls it. Positions and offsets are not indexed.
#[derive(Clone)]
pub(crate) struct Analyzer;

impl Tokenizer for Analyzer {
    type TokenStream<'a> = PreTokenizedStream;

    fn token_stream(&mut self, text: &str) -> PreTokenizedStream {
        let tokens = tokenize(text).into_iter().map(|text| Token { text, position: 0, ..Token::default() }).collect();
        PreTokenizedString { text: String::new(), tokens }.into()
    }
}
