//! The weights of the ranking, by name.

#[inline]
pub fn w(_name: &str, weight: f32) -> f32 {
    weight
}
