//! Reads YAML within limits. It may come with any `git pull`, and is read in hooks.

use std::cell::Cell;
use std::fmt;

use anyhow::{Result, bail};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, VariantAccess, Visitor};

use super::text::limit_nesting;

/// How much aliases may add to a text, counting each value and each byte of a string.
const MAX_GROWTH: usize = 200_000;

/// Parses a text, unless it is past the limits.
pub fn parse<T: DeserializeOwned>(yaml: &str) -> Result<T> {
    limit(yaml)?;
    Ok(serde_yaml::from_str(yaml)?)
}

/// Refuses a text that would cost far more to parse than its size.
pub fn limit(yaml: &str) -> Result<()> {
    limit_nesting(yaml)?;
    if !yaml.contains('*') {
        return Ok(());
    }
    let left = Cell::new(2 * yaml.len() + MAX_GROWTH);
    // Any other error is the parser's to report.
    let _ = Budget(&left).deserialize(serde_yaml::Deserializer::from_str(yaml));
    if left.get() == 0 {
        bail!("its aliases expand to more than {MAX_GROWTH} values and characters");
    }
    Ok(())
}

/// Walks a document without keeping it, and stops when the count reaches zero.
#[derive(Clone, Copy)]
struct Budget<'a>(&'a Cell<usize>);

impl Budget<'_> {
    fn spend<E: de::Error>(self, amount: usize) -> Result<(), E> {
        self.0.set(self.0.get().saturating_sub(amount));
        match self.0.get() {
            0 => Err(E::custom("too large")),
            _ => Ok(()),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Budget<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.spend(1)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Budget<'_> {
    type Value = ();

    accept!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_i128(i128),
        visit_u128(u128),
        visit_f64(f64)
    );

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }

    /// A value with a tag.
    fn visit_enum<A: de::EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        let ((), value) = tagged.variant_seed(self)?;
        value.newtype_variant_seed(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_yaml::Value;

    use super::parse;

    #[test]
    fn a_few_aliases_are_read() {
        let value: Value = parse("a: &a [1, !tag x, ~, 0.5]\nb: *a").unwrap();
        assert_eq!(value["b"], value["a"]);
    }

    #[test]
    fn aliases_that_multiply_values_or_text_are_refused() {
        for anchored in [format!("[{}]", "1,".repeat(2000)), "x".repeat(2000)] {
            let yaml = format!("a: !tag &a {anchored}\nb: [{}]", "*a,".repeat(2000));
            assert!(
                parse::<Value>(&yaml)
                    .unwrap_err()
                    .to_string()
                    .contains("aliases")
            );
        }
    }
}
