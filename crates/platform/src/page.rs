//! The shape of every list.

use std::{fmt::Display, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Problem;

const DEFAULT_LIMIT: u16 = 50;
const MAX_LIMIT: u16 = 200;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `after` for the next page. Null on the last one.
    #[schema(required)]
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many items at most: 50 unless given, and never more than 200.
    #[param(minimum = 1)]
    pub limit: Option<u32>,
    /// The `next` of the page before.
    pub after: Option<String>,
}

impl Paging {
    pub fn first(limit: u32) -> Self {
        Self { limit: Some(limit), after: None }
    }

    pub fn limit(&self) -> u16 {
        self.limit.map_or(DEFAULT_LIMIT, |asked| u16::try_from(asked).unwrap_or(MAX_LIMIT).clamp(1, MAX_LIMIT))
    }

    /// One more than the limit, which is how [`Paging::page`] learns that there is a next page.
    pub fn rows_to_fetch(&self) -> i64 {
        i64::from(self.limit()) + 1
    }

    pub fn cursor<C: FromStr>(&self) -> Result<Option<C>, Problem> {
        let invalid = |_| Problem::invalid("invalid_cursor", "`after` must be the `next` of an earlier page.");
        self.after.as_deref().map(str::parse).transpose().map_err(invalid)
    }

    pub fn page<T, C: Display>(&self, mut items: Vec<T>, cursor: impl FnOnce(&T) -> C) -> Page<T> {
        let limit = usize::from(self.limit());
        let has_more = items.len() > limit;
        items.truncate(limit);
        let next = items.last().filter(|_| has_more).map(|last| cursor(last).to_string());
        Page { items, next }
    }
}
