//! Hides secrets that an upstream repeats, as they are or escaped for JSON, a URL or HTML.

const MASK: &[u8] = b"[redacted]";

/// The ways to write one character, longest first.
struct Spellings {
    /// Compared without case, for their hexadecimal digits.
    escaped: Vec<String>,
    plain: String,
}

impl Spellings {
    fn of(character: char) -> Self {
        let plain = character.to_string();
        let mut escaped = Vec::new();
        // No encoder escapes letters or digits, and most secrets hold little else.
        if !character.is_ascii_alphanumeric() {
            let units = character.encode_utf16(&mut [0; 2]).to_vec();
            escaped = vec![
                units.iter().map(|unit| format!("\\u{unit:04x}")).collect(),
                plain.bytes().map(|byte| format!("%25{byte:02x}")).collect(),
                plain.bytes().map(|byte| format!("%{byte:02x}")).collect(),
                format!("&#{};", u32::from(character)),
                format!("&#x{:x};", u32::from(character)),
                format!("\\{character}"),
            ];
            let named = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), (' ', "+")];
            escaped.extend(named.iter().filter(|(c, _)| *c == character).map(|(_, s)| (*s).into()));
        }
        Self { escaped, plain }
    }
}

enum Match {
    Whole(usize),
    /// The text ended while it could still match.
    SoFar,
    No,
}

struct Secret {
    plain: String,
    characters: Vec<Spellings>,
}

impl Secret {
    /// The bytes that can stand first and second in it, each with its place.
    fn first_bytes(&self) -> Vec<(usize, u8)> {
        let spellings = |at| {
            self.characters
                .get(at)
                .into_iter()
                .flat_map(|it: &Spellings| it.escaped.iter().chain([&it.plain]))
        };
        let mut bytes: Vec<_> =
            spellings(0).flat_map(|it| it.bytes().take(2).enumerate()).collect();
        match self.characters.len() {
            1 => bytes.extend((0..=u8::MAX).map(|any| (1, any))),
            _ => bytes.extend(spellings(1).filter_map(|it| Some((1, it.bytes().next()?)))),
        }
        bytes
    }

    /// With `last`, no more text follows.
    fn at(&self, text: &[u8], last: bool) -> Match {
        // First, since a secret may itself hold what looks like an escape.
        if text.starts_with(self.plain.as_bytes()) {
            return Match::Whole(self.plain.len());
        }
        if !last && self.plain.as_bytes().starts_with(text) {
            return Match::SoFar;
        }
        let mut rest = text;
        for character in &self.characters {
            let escaped = character.escaped.iter().map(|spelling| (spelling.as_bytes(), true));
            let mut length = None;
            for (spelling, any_case) in escaped.chain([(character.plain.as_bytes(), false)]) {
                let same = |(a, b): (&u8, &u8)| a == b || (any_case && a.eq_ignore_ascii_case(b));
                if !rest.iter().zip(spelling).all(same) {
                    continue;
                }
                if rest.len() >= spelling.len() {
                    length = Some(spelling.len());
                    break;
                }
                if !last {
                    return Match::SoFar;
                }
            }
            match length.and_then(|length| rest.get(length..)) {
                Some(after) => rest = after,
                None => return Match::No,
            }
        }
        Match::Whole(text.len() - rest.len())
    }
}

pub(crate) struct Mask {
    secrets: Vec<Secret>,
    /// For each byte, a bit for each place at the start of a secret's spelling where it can stand.
    /// Most text is passed over with this alone.
    places: [u8; 256],
}

impl Mask {
    pub fn new(secrets: Vec<String>) -> Self {
        let secret = |plain: String| Secret {
            characters: plain.chars().map(Spellings::of).collect(),
            plain,
        };
        let secrets: Vec<_> = secrets.into_iter().map(secret).collect();
        let mut places = [0; 256];
        for (place, byte) in secrets.iter().flat_map(Secret::first_bytes) {
            for byte in [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()] {
                if let Some(bits) = places.get_mut(usize::from(byte)) {
                    *bits |= 1 << place;
                }
            }
        }
        Self { secrets, places }
    }

    /// How much of `text` cannot be the start of a secret.
    fn clear(&self, text: &[u8]) -> usize {
        let fits = |byte: u8, place: usize| {
            self.places.get(usize::from(byte)).is_some_and(|bits| bits & 1 << place != 0)
        };
        let may_start = |pair: &[u8]| matches!(*pair, [a, b] if fits(a, 0) & fits(b, 1));
        text.windows(2).position(may_start).unwrap_or(text.len().saturating_sub(1))
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    pub fn bytes(&self, text: &[u8]) -> Vec<u8> {
        self.scan(text, true).0
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    /// Masks a piece of a stream. The second part is a tail that may be the start of a secret,
    /// and has to be scanned again in front of the next piece.
    pub fn scan<'a>(&self, mut text: &'a [u8], last: bool) -> (Vec<u8>, &'a [u8]) {
        let mut masked = Vec::with_capacity(text.len());
        loop {
            let (before, candidate) = text.split_at(self.clear(text));
            masked.extend_from_slice(before);
            let Some((first, after_first)) = candidate.split_first() else {
                return (masked, candidate);
            };
            let mut matches = self.secrets.iter().map(|secret| secret.at(candidate, last));
            text = match matches.find(|found| !matches!(found, Match::No)) {
                Some(Match::SoFar) => return (masked, candidate),
                Some(Match::Whole(length)) => {
                    masked.extend_from_slice(MASK);
                    candidate.get(length..).unwrap_or_default()
                }
                _ => {
                    masked.push(*first);
                    after_first
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{ProptestConfig, prop_assert, prop_assert_eq, proptest};
    use proptest::test_runner::RngSeed;

    use super::Mask;

    #[test]
    fn every_common_escaping_is_masked() {
        let mask = Mask::new(vec!["k/y+é&1".into()]);
        for echo in [
            "k/y+é&1",
            r"k\/y+\u00e9\u00261",
            r"k/y\u002Bé&1",
            "k%2Fy%2b%C3%A9%261",
            "k%252Fy%252B%25C3%25A9%25261",
            "k&#x2F;y&#43;é&amp;1",
        ] {
            assert_eq!(mask.text(&format!("<{echo}> k/y")), "<[redacted]> k/y");
        }
    }

    #[test]
    fn a_finished_event_is_not_held_back() {
        let (masked, tail) = Mask::new(vec!["secret".into()]).scan(b"data: sec\n\n", false);
        assert_eq!((&masked[..], tail), (&b"data: sec\n\n"[..], &b""[..]));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn how_a_stream_is_cut_changes_nothing(
            secret in r"[ab%\\25/]{6,9}", before in r"[ab%\\25/]{0,9}", size in 1usize..9,
        ) {
            let mask = Mask::new(vec![secret.clone()]);
            let text = format!("{before}{secret}{before}");
            let (mut streamed, mut held) = (Vec::new(), Vec::new());
            for piece in text.as_bytes().chunks(size) {
                let input = [&held, piece].concat();
                let (masked, tail) = mask.scan(&input, false);
                streamed.extend(masked);
                held = tail.to_vec();
            }
            streamed.extend(mask.bytes(&held));
            prop_assert_eq!(&streamed, &mask.bytes(text.as_bytes()));
            prop_assert!(!mask.text(&text).contains(&secret));
        }
    }
}
