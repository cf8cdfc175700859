//! Money is integer minor units. Arithmetic is checked, so there are no operators.

use diesel::{
    deserialize::{self, FromSql, FromSqlRow},
    expression::AsExpression,
    pg::{Pg, PgValue},
    serialize::{self, Output, ToSql},
    sql_types::{BigInt, Text},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Minor units (fen, cents) of the `currency` that stands beside it.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    AsExpression,
    FromSqlRow,
)]
#[diesel(sql_type = BigInt)]
pub struct Money(pub i64);

#[derive(Debug, thiserror::Error)]
#[error("the amount is too large")]
pub struct Overflow;

impl From<Overflow> for platform::Problem {
    fn from(_: Overflow) -> Self {
        Self::invalid("amount_too_large", "The amount is too large to be paid. Lower the quantity.")
    }
}

impl Money {
    pub const ZERO: Self = Self(0);

    pub fn plus(self, other: Self) -> Result<Self, Overflow> {
        self.0.checked_add(other.0).map(Self).ok_or(Overflow)
    }

    pub fn minus(self, other: Self) -> Result<Self, Overflow> {
        self.0.checked_sub(other.0).map(Self).ok_or(Overflow)
    }

    pub fn times(self, quantity: u32) -> Result<Self, Overflow> {
        self.0.checked_mul(quantity.into()).map(Self).ok_or(Overflow)
    }

    pub fn sum(amounts: impl IntoIterator<Item = Self>) -> Result<Self, Overflow> {
        amounts.into_iter().try_fold(Self::ZERO, Self::plus)
    }

    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO
    }
}

impl ToSql<BigInt, Pg> for Money {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
        ToSql::<BigInt, Pg>::to_sql(&self.0, out)
    }
}

impl FromSql<BigInt, Pg> for Money {
    fn from_sql(value: PgValue<'_>) -> deserialize::Result<Self> {
        FromSql::<BigInt, Pg>::from_sql(value).map(Self)
    }
}

/// An ISO 4217 code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, AsExpression, FromSqlRow)]
#[serde(try_from = "String", into = "&'static str")]
#[schema(value_type = String, example = "CNY")]
#[diesel(sql_type = Text)]
pub struct Currency(iso_currency::Currency);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a currency code such as CNY or USD")]
pub struct UnknownCurrency(String);

impl Currency {
    /// How many digits of an amount stand after the point.
    pub fn decimals(self) -> u16 {
        self.0.exponent().unwrap_or(0)
    }

    /// Reads an amount in major units, such as `799.5`. None if it is not one that this currency can express.
    pub fn parse(self, amount: &str) -> Option<Money> {
        let decimals = usize::from(self.0.exponent().unwrap_or(0));
        let (whole, part) = amount.split_once('.').unwrap_or((amount, ""));
        let part = Some(part.trim_end_matches('0')).filter(|part| part.len() <= decimals)?;
        format!("{whole}{part:0<decimals$}").parse().ok().map(Money)
    }

    /// The amount as people read it, such as `¥1,299.00` or `49.99 CAD`.
    pub fn format(self, amount: Money) -> String {
        let decimals = self.decimals();
        let unit = 10_u64.pow(decimals.into());
        let (whole, part) = (amount.0.unsigned_abs() / unit, amount.0.unsigned_abs() % unit);
        let width = usize::from(decimals);
        let digits = whole.to_string();
        let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
        let whole = groups.collect::<Vec<_>>().join(",");
        let number = if decimals == 0 { whole } else { format!("{whole}.{part:0width$}") };
        let sign = if amount < Money::ZERO { "-" } else { "" };
        // Most symbols are shared by several currencies, so only these are safe alone.
        match self.0.code() {
            "CNY" | "EUR" | "GBP" | "USD" => format!("{sign}{}{number}", self.0.symbol()),
            code => format!("{sign}{number} {code}"),
        }
    }
}

impl std::str::FromStr for Currency {
    type Err = UnknownCurrency;

    fn from_str(code: &str) -> Result<Self, UnknownCurrency> {
        let known = iso_currency::Currency::from_code(&code.trim().to_uppercase());
        known.map(Self).ok_or_else(|| UnknownCurrency(code.to_owned()))
    }
}

impl TryFrom<String> for Currency {
    type Error = UnknownCurrency;

    fn try_from(code: String) -> Result<Self, UnknownCurrency> {
        code.parse()
    }
}

impl From<Currency> for &'static str {
    fn from(currency: Currency) -> Self {
        currency.0.code()
    }
}

impl AsRef<str> for Currency {
    fn as_ref(&self) -> &str {
        self.0.code()
    }
}

platform::stored_as_text!(Currency);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn major_units_are_read_exactly_or_not_at_all() {
        let parse = |code: &str, amount| code.parse::<Currency>().unwrap().parse(amount).map(|money| money.0);
        assert_eq!(
            [parse("CNY", "799.5"), parse("CNY", "800"), parse("JPY", "500.0")],
            [Some(79_950), Some(80_000), Some(500)]
        );
        assert_eq!([parse("CNY", "0.001"), parse("JPY", "0.5"), parse("CNY", "1e30")], [None; 3]);
    }

    #[test]
    fn amounts_read_with_their_currency_s_decimals() {
        let cases = [
            ("cny", 129_900, "¥1,299.00"),
            ("USD", -5, "-$0.05"),
            ("JPY", 500, "500 JPY"),
            ("KWD", 1_050, "1.050 KWD"),
        ];
        for (code, amount, text) in cases {
            assert_eq!(code.parse::<Currency>().unwrap().format(Money(amount)), text);
        }
    }
}
