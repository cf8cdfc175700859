//! The Commerce API's wire types and its typed client.
