//! Reads the names of the best candidates closely. BM25 asks whether a tool has the query's
//! words; this also asks whether the query has the tool's, in the same order, with a like verb.

use std::collections::HashMap;

use super::action::Action;
use super::collection::Collection;
use super::plan::{Plan, is_preposition};
use super::retrieve::Candidate;
use super::tune::w;
use crate::index::Index;
use crate::route::{Route, split_path};
use crate::text;

const WINDOW: usize = 50;

/// A word of a tool's name, summary or route, as the query sees it.
#[derive(Clone, Copy, Default)]
struct Word {
    /// The concepts that it expresses, one bit each, and how surely.
    concepts: u64,
    confidence: f32,
    is_verbatim: bool,
    is_stop_word: bool,
    is_preposition: bool,
    is_plural: bool,
    verb: Option<Action>,
}

struct Reader<'a> {
    plan: &'a Plan<'a>,
    words: HashMap<&'a str, Word>,
}

pub fn rerank<'a>(plan: &'a Plan, collection: &Collection<'a>, ranked: &mut [Candidate]) {
    let (window, rest) = ranked.split_at_mut(WINDOW.min(ranked.len()));
    let mut reader = Reader { plan, words: HashMap::new() };
    let mut least_factor = f32::MAX;
    for found in window.iter_mut() {
        let Some(shelf) = collection.shelf(found) else { continue };
        let signals = reader.signals(shelf.index, found.id as usize);
        let factor =
            signals.iter().map(|(name, weight, value)| w(name, *weight) * value).sum::<f32>().exp();
        found.score *= factor;
        least_factor = least_factor.min(factor);
    }
    window.sort_unstable_by_key(Candidate::order);
    // Scores keep falling past the window.
    rest.iter_mut().for_each(|found| found.score *= least_factor);
}

impl<'a> Reader<'a> {
    fn read(&mut self, words: impl Iterator<Item = &'a str>) -> Vec<Word> {
        let plan = self.plan;
        words.map(|word| *self.words.entry(word).or_insert_with(|| Word::new(word, plan))).collect()
    }

    fn signals(&mut self, index: &'a Index, id: usize) -> Vec<(&'static str, f32, f32)> {
        let (group, name) = split_path(index.paths().text(id));
        let route = Route::of(index.operation(id));
        let traits = index.traits()(id);
        let group = self.read(text::identifier_words(group));
        let name = self.read(text::identifier_words(name));
        let summary = self.read(text::prose_words(index.description(id)));
        let literals = self.read(route.literals().flat_map(text::identifier_words));
        let last_segment =
            route.literals().flat_map(|part| part.split('/')).filter(|s| !s.is_empty()).last();
        let resource = self.read(last_segment.into_iter().flat_map(text::identifier_words));
        let title = if summary.is_empty() { &name } else { &summary };
        let object = title.split(|word| word.is_preposition).next().unwrap_or_default();
        let object = object
            .split_first()
            .filter(|(first, rest)| first.verb.is_some() && !rest.is_empty())
            .map_or(object, |(_, rest)| rest);

        let verb = [title.first(), name.first(), name.last()]
            .into_iter()
            .flatten()
            .find_map(|word| word.verb);
        let does = Action::of_tool(verb, route, traits.effect());
        let asked = self.plan.action;
        let heading = [&group, &name, &summary, &literals].map(Vec::as_slice).concat();
        let flag = |holds: bool| f32::from(u8::from(holds));
        let is_read = |action: Action| action.effect() == edge_model::Effect::Read;
        let wants_many = self
            .plan
            .concepts
            .iter()
            .rfind(|c| c.is_object && !c.is_verb && !c.word.is_empty())
            .map(|c| is_plural(&c.word));
        let gives_many = !route.ends_in_placeholder()
            && (does == Action::List || object.last().is_some_and(|word| word.is_plural));
        vec![
            ("coverage", 0.3, self.coverage(&heading, |_| true)),
            (
                "object_coverage",
                0.2,
                self.coverage(&[object, &resource].concat(), |c| c.is_object && !c.is_verb),
            ),
            ("title", 0.3, precision(title)),
            ("object", 0.2, precision(object)),
            ("head", 0.0, object.last().map_or(0.0, |word| word.confidence)),
            ("name_p", 0.1, precision(&name)),
            ("route_p", 0.1, precision(&literals)),
            ("resource", 0.1, precision(&resource)),
            (
                "missing",
                -0.01,
                title.iter().filter(|word| !word.is_stop_word && word.concepts == 0).count().min(6)
                    as f32,
            ),
            ("phrase", 0.1, phrases(&summary).max(phrases(&name)).min(2) as f32),
            ("verbatim", 0.05, flag(object.last().is_some_and(|word| word.is_verbatim))),
            ("own_verb", 0.05, title.first().map_or(0.0, |word| word.confidence)),
            ("action", 0.15, flag(asked == Some(does))),
            ("effect", -0.15, flag(asked.is_some_and(|asked| asked.effect() != does.effect()))),
            (
                "unasked_write",
                -0.1,
                flag(
                    asked.is_none()
                        && !is_read(does)
                        && title.first().is_none_or(|word| word.concepts == 0),
                ),
            ),
            (
                "unasked_delete",
                -0.15,
                flag(
                    does == Action::Delete
                        && asked != Some(does)
                        && title.first().is_none_or(|word| word.concepts == 0),
                ),
            ),
            (
                "number",
                0.05,
                flag(is_read(does) && asked.is_none_or(is_read) && wants_many == Some(gives_many)),
            ),
            ("deprecated", -0.25, flag(traits.deprecated())),
        ]
    }

    /// The share of the chosen concepts' worth that these words express.
    fn coverage(&self, words: &[Word], chosen: impl Fn(&super::plan::Concept) -> bool) -> f32 {
        let (mut found, mut whole) = (0.0, f32::EPSILON);
        for (bit, concept) in (0..u64::BITS).zip(&self.plan.concepts).filter(|(_, c)| chosen(c)) {
            let expressing = words.iter().filter(|word| word.concepts >> bit & 1 == 1);
            found += concept.mass() * expressing.map(|word| word.confidence).fold(0.0, f32::max);
            whole += concept.mass();
        }
        found / whole
    }
}

impl Word {
    fn new(written: &str, plan: &Plan) -> Self {
        let lowercase = written.to_lowercase();
        let stem = text::stem(&lowercase);
        let mut word = Self {
            is_stop_word: text::is_stop_word(&lowercase),
            is_preposition: is_preposition(&lowercase),
            is_plural: is_plural(&lowercase),
            verb: Action::of_verb(&lowercase)
                .or_else(|| Action::of_verb(lowercase.strip_suffix('s')?)),
            ..Self::default()
        };
        for (bit, concept) in (0..u64::BITS).zip(&plan.concepts) {
            if let Some(form) = concept.forms.iter().find(|form| form.term == stem) {
                word.concepts |= 1 << bit;
                word.confidence = word.confidence.max(form.confidence);
                word.is_verbatim |= concept.word == lowercase;
            }
        }
        word
    }
}

fn is_plural(lowercase: &str) -> bool {
    lowercase.ends_with('s') && !["ss", "us", "is"].iter().any(|end| lowercase.ends_with(end))
}

/// The share of these words that the query asks for.
fn precision(words: &[Word]) -> f32 {
    let words = words.iter().filter(|word| !word.is_stop_word);
    let (found, count) = words.fold((0.0, 0.0), |(sum, n), word| (sum + word.confidence, n + 1.0));
    found / f32::max(count, 1.0)
}

/// How many pairs of neighbours are neighbours in the query too.
fn phrases(words: &[Word]) -> usize {
    let words = || words.iter().filter(|word| !word.is_stop_word);
    words().zip(words().skip(1)).filter(|(a, b)| a.concepts << 1 & b.concepts != 0).count()
}
