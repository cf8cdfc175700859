//! Reads what a person typed: which terms to look up, and which parts of the question each one answers.

use std::collections::HashSet;

use crate::{
    filler,
    text::{Script, Unit, fold, tokenize, units},
};

/// The rest of a query is ignored.
const MAX_QUERY_CHARS: usize = 256;
/// A longer key is found only by a query that holds nothing else.
const MAX_CONTAINED_KEY_BYTES: usize = 64;

/// Parts of a query, one bit each. A CJK character is one part and a word two, since most Chinese words have two
/// characters. Content that no longer fits is ignored, which bounds the terms of a query.
pub(crate) type Parts = u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A word or a pair of characters.
    Word,
    Character,
    /// A number, a letter or a vague word, which refines a match ("65 W", "size M") but names nothing.
    Detail,
}

pub(crate) struct QueryTerm {
    pub text: String,
    pub kind: Kind,
    pub parts: Parts,
    /// The characters directly before and after a `Character`, filler aside.
    pub neighbours: Parts,
}

pub(crate) struct Query {
    pub folded: String,
    pub terms: Vec<QueryTerm>,
    /// Every part that is not filler.
    pub content: Parts,
    /// The query is a single word, number or character, which is therefore meant wherever it is found.
    pub single: bool,
}

/// The part of `text` that a query keeps, folded.
pub(crate) fn capped(text: &str) -> String {
    // NFKC can turn one character into eighteen, so cut on both sides of it.
    let cut = |text: &str| text.trim_start().chars().take(MAX_QUERY_CHARS).collect::<String>();
    cut(&fold(&cut(text)))
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let folded = capped(text);
        let units = units(&folded);
        let placed = place(&units);
        let mut query = Self { folded, terms: Vec::new(), content: 0, single: units.len() == 1 };
        let mut before = 0;
        let mut placed = placed.iter().peekable();
        while let Some(&(unit, parts)) = placed.next() {
            let next = placed.peek().filter(|(next, _)| next.joined);
            let after = next.map_or(0, |(_, parts)| *parts);
            let kind = match unit.script {
                Script::Cjk => Kind::Character,
                _ if is_detail(unit) => Kind::Detail,
                _ => Kind::Word,
            };
            query.add(unit.term(), kind, parts, before | after);
            if let Some(pair) = next.and_then(|(next, _)| unit.pair_with(next)) {
                query.add(pair, Kind::Word, parts | after, 0);
            }
            before = if next.is_some() { parts } else { 0 };
        }
        query
    }

    fn add(&mut self, text: String, kind: Kind, parts: Parts, neighbours: Parts) {
        if parts == 0 {
            return;
        }
        self.content |= parts;
        match self.terms.iter_mut().find(|term| term.text == text) {
            Some(repeated) => repeated.parts |= parts,
            None => self.terms.push(QueryTerm { text, kind, parts, neighbours }),
        }
    }

    /// The stretches of the query that could be an exact key: all of it, and those that cut no word or number.
    pub fn possible_keys(&self) -> Vec<&str> {
        let text = self.folded.as_str();
        let in_word = |c| matches!(Script::of(c), Some(Script::Letters | Script::Digits));
        let mut edges = Vec::new();
        let mut previous = ' ';
        for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
            if !(in_word(previous) && in_word(c)) {
                edges.push(at);
            }
            previous = c;
        }
        let stretches = edges.iter().enumerate().flat_map(|(nth, &start)| {
            let ends = edges.iter().skip(nth + 1).take_while(move |&&end| end - start <= MAX_CONTAINED_KEY_BYTES);
            ends.filter_map(move |&end| text.get(start..end))
        });
        stretches.filter(|stretch| is_distinctive(stretch)).chain([text]).collect()
    }
}

/// Gives each unit its parts; filler gets none.
fn place(units: &[Unit]) -> Vec<(&Unit, Parts)> {
    let mut used = 0;
    let placed = units.iter().zip(filler::mark(units)).map_while(|(unit, filler)| {
        if filler {
            return Some((unit, 0));
        }
        let parts: Parts = if unit.script == Script::Cjk || is_detail(unit) { 0b1 } else { 0b11 };
        let start = used;
        used += parts.count_ones();
        (used <= Parts::BITS).then(|| (unit, parts << start))
    });
    placed.collect()
}

fn is_detail(unit: &Unit) -> bool {
    unit.script == Script::Digits || unit.text.len() == 1 || filler::is_vague(&unit.text)
}

/// Whether a stretch of a sentence is unlikely to equal a key by chance, as the 2 of "buy 2" would.
fn is_distinctive(stretch: &str) -> bool {
    stretch.len() >= 3 || (stretch.contains(char::is_alphabetic) && stretch.contains(char::is_numeric))
}

/// Scores short texts, such as the option values of a product's variants, against one query.
pub struct Matcher {
    terms: HashSet<String>,
}

impl Matcher {
    /// Filler is kept, since "left" and "A" can be options.
    pub fn new(query: &str) -> Self {
        Self { terms: tokenize(&capped(query)).into_iter().collect() }
    }

    /// Higher is better, and 0 means that they share nothing. The number of shared terms decides; among equals, the
    /// text with the least else in it wins.
    pub fn score(&self, text: &str) -> u32 {
        const PER_SHARED_TERM: u32 = 1000;
        let terms: HashSet<String> = tokenize(text).into_iter().collect();
        let (shared, other) = terms.iter().fold((0, 0), |(shared, other), term| {
            if self.terms.contains(term) { (shared + 1, other) } else { (shared, other + 1) }
        });
        (shared * PER_SHARED_TERM).saturating_sub(other.min(PER_SHARED_TERM - 1))
    }
}
