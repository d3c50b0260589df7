//! Scores every tool that holds a term of the query, with field-weighted BM25.

use super::collection::{Collection, Shelf};
use super::plan::Plan;
use super::tune::w;
use crate::index::field;

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub shelf: u32,
    pub id: u32,
    /// Never negative.
    pub score: f32,
}

impl Candidate {
    pub fn key(&self) -> (u32, u32) {
        (self.shelf, self.id)
    }

    /// Sorts the best first, and equals by address.
    pub fn order(&self) -> (u32, u32, u32) {
        (!self.score.to_bits(), self.shelf, self.id)
    }
}

/// BM25's saturated term frequency, for each set of fields.
fn strengths() -> [f32; 256] {
    let weights = [
        (field::NAME, w("f_name", 1.0)),
        (field::GROUP, w("f_group", 0.6)),
        (field::SUMMARY, w("f_summary", 1.5)),
        (field::ROUTE, w("f_route", 0.8)),
        (field::LEAD, w("f_lead", 0.5)),
        (field::BODY, w("f_body", 0.25)),
        (field::INPUT, w("f_input", 0.3)),
        (field::OUTPUT, w("f_output", 0.15)),
    ];
    let saturation = w("k1", 1.0);
    std::array::from_fn(|fields| {
        let held = weights.iter().filter(|(field, _)| fields & usize::from(*field) != 0);
        let frequency: f32 = held.map(|(_, weight)| weight).sum();
        frequency / (frequency + saturation)
    })
}

#[derive(Clone, Copy, Default)]
struct Tally {
    total: f32,
    /// The concept last seen, and the best that any of its forms has earned.
    concept: u32,
    best: f32,
}

pub fn retrieve(plan: &Plan, collection: &Collection) -> Vec<Candidate> {
    let strengths = strengths();
    let (length, app_bonus, in_app) = (w("length", 0.02), w("app", 3.0), w("in_app", 0.3));
    let (other_effect, skill) = (w("effect1", 0.85), w("skill", 0.7));
    let mut candidates = Vec::new();
    let mut tallies = Vec::new();
    for (position, shelf) in collection.shelves.iter().enumerate() {
        tallies.clear();
        tallies.resize(shelf.index.len(), Tally::default());
        let mut naming = 0;
        for (number, concept) in (1..).zip(&plan.concepts) {
            // The app's name picks the app, and says little about which of its tools is meant.
            let names_app = shelf.names.contains(&concept.stem);
            naming += usize::from(names_app);
            for form in &concept.forms {
                let worth = concept.weight * form.confidence * form.rarity;
                let worth = if names_app { worth * in_app } else { worth };
                for (id, fields) in form.postings.get(position).cloned().into_iter().flatten() {
                    let Some(tally) = tallies.get_mut(id) else { break };
                    let earned = worth * strengths.get(usize::from(fields)).unwrap_or(&0.0);
                    let before = if tally.concept == number { tally.best } else { 0.0 };
                    let best = earned.max(before);
                    *tally = Tally { total: tally.total + best - before, concept: number, best };
                }
            }
        }

        let is_only_named = naming > 0 && naming == plan.concepts.len();
        let bonus = if naming > 0 { app_bonus } else { 0.0 };
        let Shelf { index, app, .. } = shelf;
        let traits = index.traits();
        for (id, tally) in tallies.iter().enumerate() {
            if tally.concept == 0 && !is_only_named {
                continue;
            }
            let traits = traits(id);
            let mut score = tally.total / (1.0 + length * f32::from(traits.heading_terms()));
            if app.is_none() {
                score *= skill;
            } else if plan.action.is_some_and(|action| action.effect() != traits.effect()) {
                score *= other_effect;
            }
            candidates.push(Candidate {
                shelf: position as u32,
                id: id as u32,
                score: score + bonus,
            });
        }
    }
    candidates
}
