//! Tells what a machine drew at random from the names that people give to things.

/// Letters in one case, or after one capital; or digits.
fn pieces(value: &str) -> impl Iterator<Item = &[u8]> {
    let continues = |one: &u8, next: &u8| match one {
        b'a'..=b'z' => next.is_ascii_lowercase(),
        b'A'..=b'Z' => next.is_ascii_alphabetic(),
        b'0'..=b'9' => next.is_ascii_digit(),
        _ => false,
    };
    value
        .as_bytes()
        .chunk_by(continues)
        .filter(|piece| piece[0].is_ascii_alphanumeric())
}

fn can_be_spoken(letters: &[u8]) -> bool {
    let is_vowel = |letter: &u8| b"aeiouy".contains(&letter.to_ascii_lowercase());
    let vowels = letters.iter().filter(|letter| is_vowel(letter)).count();
    let capitals = letters
        .iter()
        .filter(|letter| letter.is_ascii_uppercase())
        .count();
    let rare = letters
        .iter()
        .filter(|letter| b"jqxz".contains(&letter.to_ascii_lowercase()))
        .count();
    letters.len() >= 3
        && vowels * 6 >= letters.len()
        && rare * 4 <= letters.len()
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 4)
        // `HTTPServer` is a name, and `KQa` is none.
        && (capitals <= 1 || capitals == letters.len() || letters.len() - capitals >= 3)
}

/// Tells whether a value is mostly not words. `Utf8Token` and `x25519_key` are names.
pub(super) fn looks_generated(value: &str) -> bool {
    let (mut numbers, mut digits, mut spoken, mut unspoken) = (0, 0, 0, 0);
    for piece in pieces(value) {
        if piece[0].is_ascii_digit() {
            numbers += 1;
            digits += piece.len();
        } else if can_be_spoken(piece) {
            spoken += piece.len();
        } else {
            unspoken += piece.len();
        }
    }
    // Abbreviations such as `CPPFLAGS` cannot be spoken either, so without a digit it takes more.
    let least = if numbers > 0 {
        5
    } else if pieces(value).count() > 4 {
        8
    } else {
        16
    };
    let is_jumbled = unspoken >= least && unspoken * 3 >= spoken * 2;
    let is_interleaved = numbers >= 3 && unspoken >= 2 && (unspoken + digits) * 3 >= spoken * 2;
    let is_hex =
        value.len() >= 12 && numbers >= 2 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_jumbled || is_interleaved || is_hex) && !is_made_by_hand(value)
}

/// Tests and examples count up, or repeat one character.
fn is_made_by_hand(value: &str) -> bool {
    let pairs = value.as_bytes().windows(2);
    let runs_on = pairs
        .filter(|pair| pair[1].wrapping_sub(pair[0]) <= 1)
        .count();
    runs_on * 2 > value.len()
}
