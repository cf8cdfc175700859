//! One type for each kind of id.

const MAX_ID_BYTES: usize = 200;

#[derive(Debug, thiserror::Error)]
#[error("an id must be 1 to {MAX_ID_BYTES} bytes long, hold no control character, and not be `.` or `..`")]
pub struct InvalidId;

/// Dots alone are refused because no URL can carry them as a path segment.
fn check(id: &str) -> Result<(), InvalidId> {
    let fits = (1..=MAX_ID_BYTES).contains(&id.len()) && !id.contains(char::is_control) && id != "." && id != "..";
    if fits { Ok(()) } else { Err(InvalidId) }
}

/// An id that the shop chose.
macro_rules! shop_id {
    ($($name:ident),+) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema, schemars::JsonSchema)]
        #[derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)]
        #[serde(try_from = "String")]
        #[schemars(inline)]
        #[diesel(sql_type = diesel::sql_types::Text)]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = InvalidId;

            fn try_from(id: String) -> Result<Self, InvalidId> {
                check(&id).map(|()| Self(id))
            }
        }

        impl std::str::FromStr for $name {
            type Err = InvalidId;

            fn from_str(id: &str) -> Result<Self, InvalidId> {
                id.to_owned().try_into()
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        platform::stored_as_text!($name);
    )+};
}

shop_id!(CustomerId, MethodId, OrderNumber, ProductId, RegionId, Sku);

platform::uuid_id!(ConversationId);
platform::uuid_id!(CreditId);
platform::uuid_id!(DraftId);
platform::uuid_id!(EventId);
platform::uuid_id!(PaymentId);
platform::uuid_id!(RefundId);
platform::uuid_id!(ReturnId);
platform::uuid_id!(StaffId);
platform::uuid_id!(TicketId);
