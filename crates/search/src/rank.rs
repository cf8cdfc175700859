//! Decides which documents a query is about, and in what order.
//!
//! Scores are BM25 summed over weighted fields. A score alone does not make a hit: the query must *name* the document
//! (a word of its title, or a keyword that few others have) or be mostly *covered* by it. tantivy's queries cannot say
//! that, so this reads the postings itself, term by term, into one tally a document.
//!
//! Scores depend only on the live documents, so replicas agree whatever batches built them.

use std::{cmp::Reverse, collections::BinaryHeap};

use tantivy::{DocId, Searcher, SegmentReader, Term, schema::IndexRecordOption};

use crate::{
    Result,
    query::{Kind, Parts, Query, QueryTerm},
    schema::{Fields, ID, fingerprint},
};

/// Hits that score less than this share of the best are dropped.
const CUT_OFF: f64 = 0.45;
/// Two words in common cover a query of any length.
const ENOUGH_PARTS: u32 = 4;
/// A keyword names its documents if at most one in this many has it. Colours and sizes are more common than that.
const RARE_KEYWORD: u64 = 10;
/// The weight of what is not a word: a number, or a character that hints that 水杯 is close to 保温杯.
const HINT: f64 = 0.25;
/// BM25's k1.
const SATURATION: f64 = 1.2;

#[derive(Clone, Copy)]
struct Weighting {
    weight: f64,
    /// BM25's b.
    length_penalty: f64,
    /// In terms. Fixed, since tantivy's own average counts deleted documents.
    usual_length: f64,
}

const TITLE: Weighting = Weighting { weight: 5.0, length_penalty: 0.3, usual_length: 16.0 };
const KEYWORDS: Weighting = Weighting { weight: 2.5, length_penalty: 0.0, usual_length: 1.0 };
const BODY: Weighting = Weighting { weight: 1.0, length_penalty: 0.6, usual_length: 120.0 };

impl Weighting {
    fn score(self, frequency: u32, length: u32) -> f64 {
        let frequency = f64::from(frequency);
        let length = 1.0 - self.length_penalty + self.length_penalty * f64::from(length) / self.usual_length;
        self.weight * frequency * (SATURATION + 1.0) / (frequency + SATURATION * length)
    }
}

/// One term in one field, and what finding it there proves.
struct Probe {
    term: Term,
    weighting: Weighting,
    importance: f64,
    names: bool,
    covers: Parts,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    score: f64,
    covered: Parts,
    named: bool,
    /// The length of the longest key in the query, so that K-RED-XL comes before K-RED; 1 for the whole title.
    exact: u16,
}

impl Tally {
    fn is_hit(&self, query: &Query) -> bool {
        let enough = || ENOUGH_PARTS.min(query.content.count_ones() / 2 + 1);
        self.exact > 0 || self.named || (self.covered != 0 && self.covered.count_ones() >= enough())
    }

    /// It has all that was asked for, so it stays however far ahead the best hit is.
    fn is_certain(&self, query: &Query) -> bool {
        self.exact > 0 || (self.named && self.covered == query.content)
    }

    /// Scaled by coverage, so that all of 移动电源 in a body beats half of it in the title 移动硬盘.
    fn total(&self) -> f64 {
        self.score * f64::from(self.covered.count_ones())
    }

    fn rank(&self) -> Rank {
        (self.exact, self.total().to_bits())
    }
}

/// Greater is better. The bits of scores, which are never negative, order as the scores do.
type Rank = (u16, u64);

/// The lowest of the best `count` ranks so far.
struct Floor {
    count: usize,
    best: BinaryHeap<Reverse<Rank>>,
}

impl Floor {
    fn under(count: usize) -> Self {
        Self { count, best: BinaryHeap::new() }
    }

    /// A tie reaches it, since ids settle those later.
    fn is_reached_by(&self, rank: Rank) -> bool {
        self.best.len() < self.count || self.best.peek().is_some_and(|lowest| rank >= lowest.0)
    }

    fn admits(&mut self, rank: Rank) -> bool {
        let is_reached = self.is_reached_by(rank);
        if self.best.len() < self.count {
            self.best.push(Reverse(rank));
        } else if let Some(mut lowest) = self.best.peek_mut().filter(|lowest| rank > lowest.0) {
            *lowest = Reverse(rank);
        }
        is_reached
    }
}

pub(crate) fn best(searcher: &Searcher, fields: &Fields, query: &Query, count: usize) -> Result<Vec<String>> {
    if query.folded.is_empty() || count == 0 {
        return Ok(Vec::new());
    }
    let probes = plan(searcher, fields, query)?;
    let keys = query.possible_keys();
    let (mut candidates, mut tallies) = (Vec::new(), Vec::new());
    // What falls below `count` hits that are at least as sure to be kept cannot be on the page. A common word has tens
    // of thousands of hits, and this drops nearly all of them on sight.
    let (mut of_all, mut of_certain) = (Floor::under(count), Floor::under(count));
    let mut top_total = 0.0_f64;
    for segment in searcher.segment_readers() {
        tallies.clear();
        tallies.resize(index(segment.max_doc()), Tally::default());
        tally_terms(segment, &probes, &mut tallies)?;
        tally_exact(segment, fields, query, &keys, &mut tallies)?;
        let mut found = Vec::new();
        for (doc, tally) in (0..).zip(&tallies) {
            if tally.is_hit(query) && !segment.is_deleted(doc) {
                top_total = top_total.max(tally.total());
                if of_all.admits(tally.rank()) | (tally.is_certain(query) && of_certain.admits(tally.rank())) {
                    found.push((doc, *tally));
                }
            }
        }
        candidates.push((segment, found));
    }
    let mut of_kept = Floor::under(count);
    for (_, found) in &mut candidates {
        found.retain(|(_, tally)| {
            (tally.total() >= top_total * CUT_OFF || tally.is_certain(query)) && of_kept.admits(tally.rank())
        });
    }
    let mut hits = Vec::new();
    for (segment, found) in candidates {
        let ranked = found.into_iter().map(|(doc, tally)| (tally.rank(), doc));
        hits.extend(leaders(segment, ranked.filter(|(rank, _)| of_kept.is_reached_by(*rank)), count)?);
    }
    hits.sort_unstable();
    Ok(hits.into_iter().take(count).map(|(_, id)| id).collect())
}

/// Chooses where to look for each term and how much it counts.
fn plan(searcher: &Searcher, fields: &Fields, query: &Query) -> Result<Vec<Probe>> {
    let total = searcher.num_docs();
    let counted = query.terms.iter().map(|term| {
        let count = |field| live_count(searcher, &Term::from_field_text(field, &term.text));
        // Nearly every body has nearly every common character.
        let in_body = if term.kind == Kind::Character && !query.single { 0 } else { count(fields.body)? };
        Ok((term, [count(fields.title)?, count(fields.keywords)?, in_body]))
    });
    let counted: Vec<(&QueryTerm, [u32; 3])> = counted.collect::<Result<_>>()?;
    let in_known_words = counted
        .iter()
        .filter(|(term, [title, keywords, _])| term.kind == Kind::Word && title + keywords > 0)
        .fold(0, |parts, (term, _)| parts | term.parts);

    let mut probes = Vec::new();
    for (term, [in_title, in_keywords, in_body]) in counted {
        let is_word = match term.kind {
            Kind::Word => true,
            // A character is a word when only filler and known words surround it: 伞 in 有黑色伞吗, not 气 in 天气.
            Kind::Character => term.parts & !in_known_words != 0 && term.neighbours & !in_known_words == 0,
            Kind::Detail => query.single,
        };
        let importance = rarity(in_title.max(in_keywords).max(in_body), total) * if is_word { 1.0 } else { HINT };
        // A number alone in a sentence ("buy 2") covers nothing.
        let beside_more = term.kind == Kind::Detail && query.terms.len() > 1;
        let covers = if is_word || beside_more { term.parts } else { 0 };
        let rare_keyword = u64::from(in_keywords) <= (total / RARE_KEYWORD).max(1);
        let places = [
            (fields.title, TITLE, in_title, is_word),
            (fields.keywords, KEYWORDS, in_keywords, is_word && rare_keyword),
            (fields.body, BODY, in_body, false),
        ];
        probes.extend(places.into_iter().filter(|&(_, _, count, _)| count > 0).map(|(field, weighting, _, names)| {
            Probe { term: Term::from_field_text(field, &term.text), weighting, importance, names, covers }
        }));
    }
    Ok(probes)
}

/// BM25's inverse document frequency.
fn rarity(count: u32, total: u64) -> f64 {
    let (count, total) = (f64::from(count), f64::from(u32::try_from(total).unwrap_or(u32::MAX)));
    ((total - count + 0.5) / (count + 0.5)).ln_1p()
}

fn live_count(searcher: &Searcher, term: &Term) -> Result<u32> {
    let mut count = 0;
    for segment in searcher.segment_readers() {
        match segment.alive_bitset() {
            None => count += segment.inverted_index(term.field())?.doc_freq(term)?,
            Some(alive) => each_posting(segment, term, |doc, _| count += u32::from(alive.is_alive(doc)))?,
        }
    }
    Ok(count)
}

fn tally_terms(segment: &SegmentReader, probes: &[Probe], tallies: &mut [Tally]) -> Result<()> {
    for probe in probes {
        let lengths = segment.get_fieldnorms_reader(probe.term.field())?;
        each_posting(segment, &probe.term, |doc, frequency| {
            if let Some(tally) = tallies.get_mut(index(doc)) {
                tally.score += probe.importance * probe.weighting.score(frequency, lengths.fieldnorm(doc));
                tally.covered |= probe.covers;
                tally.named |= probe.names;
            }
        })?;
    }
    Ok(())
}

fn tally_exact(
    segment: &SegmentReader,
    fields: &Fields,
    query: &Query,
    keys: &[&str],
    tallies: &mut [Tally],
) -> Result<()> {
    let mut mark = |term: Term, exact: u16| {
        each_posting(segment, &term, |doc, _| {
            if let Some(tally) = tallies.get_mut(index(doc)) {
                tally.exact = tally.exact.max(exact);
            }
        })
    };
    mark(Term::from_field_u64(fields.whole_title, fingerprint(&query.folded)), 1)?;
    let known = segment.inverted_index(fields.keys)?;
    for key in keys {
        // Nearly all of these miss, and asking the dictionary allocates nothing.
        if known.terms().term_ord(key)?.is_some() {
            mark(Term::from_field_text(fields.keys, key), u16::try_from(key.len() + 1).unwrap_or(u16::MAX))?;
        }
    }
    Ok(())
}

/// Visits each document that has `term`, deleted ones too, with how often it does.
fn each_posting(segment: &SegmentReader, term: &Term, mut visit: impl FnMut(DocId, u32)) -> Result<()> {
    let postings = segment.inverted_index(term.field())?.read_block_postings(term, IndexRecordOption::WithFreqs)?;
    let Some(mut block) = postings else { return Ok(()) };
    while !block.docs().is_empty() {
        for (nth, &doc) in block.docs().iter().enumerate() {
            visit(doc, block.freq(nth));
        }
        block.advance();
    }
    Ok(())
}

/// The ids of a segment's best `count` hits.
fn leaders(
    segment: &SegmentReader,
    found: impl Iterator<Item = (Rank, DocId)>,
    count: usize,
) -> Result<Vec<(Reverse<Rank>, String)>> {
    let Some(ids) = segment.fast_fields().str(ID)? else { return Ok(Vec::new()) };
    // Ordinals sort as the ids do, so ties are settled without reading any.
    let mut found: Vec<_> = found.filter_map(|(rank, doc)| Some((Reverse(rank), ids.ords().first(doc)?))).collect();
    if found.len() > count {
        found.select_nth_unstable(count);
        found.truncate(count);
    }
    // In this order, each block of the dictionary is unpacked once.
    found.sort_unstable_by_key(|(_, ordinal)| *ordinal);
    let (ranks, ordinals): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let mut named = Vec::new();
    ids.dictionary().sorted_ords_to_term_cb(&ordinals, |id| named.push(String::from_utf8_lossy(id).into_owned()))?;
    Ok(ranks.into_iter().zip(named).collect())
}

fn index(doc: DocId) -> usize {
    usize::try_from(doc).unwrap_or(usize::MAX)
}
