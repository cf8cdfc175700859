//! Tests that drive both services over HTTP.
