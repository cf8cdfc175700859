//! Single values as people type them. A spelling with one meaning is accepted, and any other is refused with its fix.

use std::{fmt, marker::PhantomData};

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use contract::{
    Currency, CustomerId, Language, MethodId, MethodKind, Money, OrderNumber, OrderStatus, Payer, PaymentStatus,
    ProductId, RefundStatus, RegionId, Sku,
};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, Visitor},
};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

/// Keeps sums of many amounts far from overflow, and every amount exact in JavaScript.
const MAX_AMOUNT: i64 = 1_000_000_000_000_000;
const MAX_COUNT: u32 = 1_000_000_000;

pub trait Loose: Sized {
    /// `value` is neither null nor blank.
    fn read(value: &Value) -> Result<Self, String>;
}

/// For `deserialize_with`, on a field that must have a value.
pub fn required<'de, D: Deserializer<'de>, T: Loose>(deserializer: D) -> Result<T, D::Error> {
    optional(deserializer)?.ok_or_else(|| D::Error::custom("it is empty, and needs a value"))
}

/// For `deserialize_with`. Null and blank text mean that there is no value.
pub fn optional<'de, D: Deserializer<'de>, T: Loose>(deserializer: D) -> Result<Option<T>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(None),
        Value::String(text) if text.trim().is_empty() => Ok(None),
        value => T::read(&value).map(Some).map_err(D::Error::custom),
    }
}

/// For `deserialize_with`, on a list or an object for which null means empty.
pub fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// A loose value inside a list or an object.
#[derive(Debug, Deserialize, Serialize)]
#[serde(bound(deserialize = "T: Loose"))]
pub struct One<T>(#[serde(deserialize_with = "required")] pub T);

/// An object whose keys the shop chose, sorted by key. A key that stands twice is refused, where a map would drop one.
#[derive(Debug, Serialize)]
pub struct Pairs<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, K: Loose + Ord + fmt::Display, V: Deserialize<'de>> Deserialize<'de> for Pairs<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<K, V>(PhantomData<(K, V)>);

        impl<'de, K: Loose + Ord + fmt::Display, V: Deserialize<'de>> Visitor<'de> for Entries<K, V> {
            type Value = Pairs<K, V>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut pairs = std::collections::BTreeMap::new();
                while let Some(key) = map.next_key::<String>()? {
                    let read = K::read(&Value::String(key.clone())).map_err(A::Error::custom)?;
                    if pairs.insert(read, map.next_value()?).is_some() {
                        return Err(A::Error::custom(format!("the key {key:?} stands twice; keep one")));
                    }
                }
                Ok(Pairs(pairs.into_iter().collect()))
            }
        }
        deserializer.deserialize_map(Entries(PhantomData))
    }
}

impl Loose for String {
    fn read(value: &Value) -> Result<Self, String> {
        match value {
            Value::String(text) if text.contains('\0') => Err("text may not hold the NUL character".to_owned()),
            Value::String(text) => Ok(text.trim().to_owned()),
            // Parsing may have changed the digits of a fraction or of a very long number.
            Value::Number(number) if number.is_f64() => Err(format!("{number} is meant as text; put it in quotes")),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err("expected a single value, not a list or an object".to_owned()),
        }
    }
}

/// The value as lower-case text of ordinary width.
fn folded(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.nfkc().collect());
    text.trim().to_lowercase()
}

macro_rules! parsed {
    ($($type:ty),+) => {$(
        impl Loose for $type {
            fn read(value: &Value) -> Result<Self, String> {
                String::read(value)?.parse::<Self>().map_err(|error| error.to_string())
            }
        }
    )+};
}
parsed!(Currency, CustomerId, MethodId, OrderNumber, ProductId, RegionId, Sku);

macro_rules! keywords {
    ($($type:ty),+) => {$(
        impl Loose for $type {
            fn read(value: &Value) -> Result<Self, String> {
                keyword(value, <Self as strum::VariantArray>::VARIANTS)
            }
        }
    )+};
}
keywords!(OrderStatus, Payer, PaymentStatus, RefundStatus);

fn keyword<T: Copy + AsRef<str>>(value: &Value, all: &[T]) -> Result<T, String> {
    let word = folded(value).replace([' ', '-', '_'], "").replace("canceled", "cancelled");
    all.iter()
        .copied()
        .find(|known| known.as_ref().replace('_', "") == word)
        .ok_or_else(|| format!("{value} is not one of {}", all.iter().map(T::as_ref).collect::<Vec<_>>().join(", ")))
}

impl Loose for MethodKind {
    fn read(value: &Value) -> Result<Self, String> {
        keyword(value, &[Self::Card, Self::Wallet, Self::GiftCard])
    }
}

impl Loose for Language {
    fn read(value: &Value) -> Result<Self, String> {
        let tag = folded(value);
        let language = tag.split(['-', '_']).next().and_then(|language| language.parse().ok());
        language.ok_or_else(|| format!("{value} is not one of the languages zh, en"))
    }
}

impl Loose for bool {
    fn read(value: &Value) -> Result<Self, String> {
        folded(value).parse().map_err(|_| format!("{value} is neither true nor false"))
    }
}

impl Loose for u32 {
    fn read(value: &Value) -> Result<Self, String> {
        let text = folded(value);
        let count = text.strip_suffix(".0").unwrap_or(&text).parse().ok().filter(|count| *count <= MAX_COUNT);
        count.ok_or_else(|| format!("{value} is not a whole number from 0 to {MAX_COUNT}"))
    }
}

impl Loose for Money {
    /// Even 49.0 is refused: whoever writes a point means major units.
    fn read(value: &Value) -> Result<Self, String> {
        match folded(value).parse() {
            Ok(amount @ 0..=MAX_AMOUNT) => Ok(Self(amount)),
            Ok(_) => Err(format!("{value} is not an amount from 0 to {MAX_AMOUNT}")),
            Err(_) => Err(format!(
                "{value} is not a whole number of minor units (cents, fen); write 49.99 as 4999, with no point or symbol"
            )),
        }
    }
}

/// A percentage, in parts per million.
#[derive(Clone, Copy, Debug)]
pub struct Rate(pub u32);

impl Loose for Rate {
    fn read(value: &Value) -> Result<Self, String> {
        let percent = folded(value).trim_end_matches('%').trim().parse::<f64>().ok();
        let parts = percent.and_then(|percent| format!("{:.0}", percent * 10_000.0).parse().ok());
        parts
            .filter(|parts| *parts <= 1_000_000)
            .map(Self)
            .ok_or_else(|| format!("{value} is not a percentage from 0 to 100"))
    }
}

/// A web address, or a path on the site that shows it. Any other scheme could run a script in a page.
#[derive(Clone, Debug, Serialize)]
pub struct Link(pub String);

impl Loose for Link {
    fn read(value: &Value) -> Result<Self, String> {
        let link = String::read(value)?;
        let is_safe =
            ["https://", "http://", "/", "data:image/"].iter().any(|start| link.to_lowercase().starts_with(start));
        is_safe.then_some(Self(link)).ok_or_else(|| format!("{value} is not a link; start it with https://"))
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(transparent)]
pub struct Time {
    pub at: DateTime<Utc>,
    /// The file named no zone, so UTC was assumed.
    #[serde(skip)]
    pub zoneless: bool,
}

impl Loose for Time {
    fn read(value: &Value) -> Result<Self, String> {
        let text =
            folded(value).replace(['/', '年', '月'], "-").replace('日', " ").replace("utc", "z").replace('t', " ");
        let zoned =
            ["%F %T%.f %#z", "%F %R %#z"].iter().find_map(|format| DateTime::parse_from_str(&text, format).ok());
        let local = || {
            let timed =
                ["%F %T%.f", "%F %R"].iter().find_map(|format| NaiveDateTime::parse_from_str(&text, format).ok());
            timed.or_else(|| Some(NaiveDate::parse_from_str(text.trim(), "%F").ok()?.and_time(NaiveTime::MIN)))
        };
        let at = zoned.map(|at| at.to_utc()).or_else(|| local().map(|at| at.and_utc()));
        // A short year would let 01/02/03 through, which has three readings.
        let at = at.filter(|at| (1970..=9999).contains(&at.year()));
        let wrong =
            || format!("{value} is not a date with the year first, such as 2026-12-20 or 2026-12-20T09:00:00+08:00");
        at.map(|at| Self { at, zoneless: zoned.is_none() }).ok_or_else(wrong)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_reads_the_same_however_it_is_spelled() {
        let read = |text: &str| Time::read(&text.into()).map(|time| (time.at.to_rfc3339(), time.zoneless));
        let zoned = [
            "2026-12-20T09:00:00Z",
            "2026-12-20t17:00:00.000+08:00",
            "2026-12-20 04:00:00 -0500",
            "2026-12-20 09:00 UTC",
        ];
        for text in zoned {
            assert_eq!(read(text), Ok(("2026-12-20T09:00:00+00:00".into(), false)), "{text}");
        }
        for text in ["2026-12-20T09:00:00", "2026/12/20 9:00", "2026年12月20日 09:00", "２０２６-12-20 09:00:00"]
        {
            assert_eq!(read(text), Ok(("2026-12-20T09:00:00+00:00".into(), true)), "{text}");
        }
        assert_eq!(read("2026-1-5"), Ok(("2026-01-05T00:00:00+00:00".into(), true)));
        for text in ["01/02/2026", "01/02/03", "2026-02-30", "yesterday", "1797757200"] {
            assert!(read(text).unwrap_err().contains("year first"), "{text}");
        }
    }
}
