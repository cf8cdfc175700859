//! The demo shop's store file. Its times are written as days from today and a time of day in China, such as
//! "-3d 14:20", so that its orders are in the same states on whatever day it is imported.

use anyhow::Context;
use chrono::{DateTime, NaiveTime, TimeDelta, Utc};
use serde_json::Value;

const STORE: &str = include_str!("store.json");
const CHINA_AHEAD_OF_UTC: TimeDelta = TimeDelta::hours(8);

/// The same bytes all through one day in China.
pub fn store_file(today: DateTime<Utc>) -> anyhow::Result<Vec<u8>> {
    let mut store = serde_json::from_str(STORE)?;
    fix_times(&mut store, today)?;
    Ok(serde_json::to_vec(&store)?)
}

fn fix_times(value: &mut Value, today: DateTime<Utc>) -> anyhow::Result<()> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| fix_times(item, today)),
        Value::Object(fields) => fields.iter_mut().try_for_each(|(key, field)| match field {
            Value::String(text) if key.ends_with("_at") => {
                let time =
                    resolve(text, today).with_context(|| format!("{key}: {text:?} is not like \"-3d 14:20\""))?;
                *text = time.to_rfc3339();
                Ok(())
            }
            _ => fix_times(field, today),
        }),
        _ => Ok(()),
    }
}

fn resolve(relative: &str, today: DateTime<Utc>) -> Option<DateTime<Utc>> {
    let (days, time) = relative.split_once("d ")?;
    let day = (today + CHINA_AHEAD_OF_UTC).date_naive() + TimeDelta::try_days(days.parse().ok()?)?;
    Some(day.and_time(NaiveTime::parse_from_str(time, "%H:%M").ok()?).and_utc() - CHINA_AHEAD_OF_UTC)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> DateTime<Utc> {
        time.parse().unwrap()
    }

    #[test]
    fn days_are_counted_in_china() {
        let early_on_the_first = at("2027-02-28T17:00:00Z");
        assert_eq!(resolve("-1d 19:06", early_on_the_first), Some(at("2027-02-28T11:06:00Z")));
        assert_eq!(resolve("+2d 06:00", early_on_the_first), Some(at("2027-03-02T22:00:00Z")));
        assert_eq!(store_file(early_on_the_first).unwrap(), store_file(at("2027-03-01T15:59:00Z")).unwrap());
    }

    #[test]
    fn the_guide_offers_every_customer_of_the_store() {
        let ids = |json: &str| -> Vec<Value> {
            let file: Value = serde_json::from_str(json).unwrap();
            file["customers"].as_array().unwrap().iter().map(|customer| customer["id"].clone()).collect()
        };
        assert_eq!(ids(include_str!("guide.json")), ids(STORE));
    }
}
