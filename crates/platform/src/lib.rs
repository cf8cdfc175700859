//! What both services need: settings, telemetry, database, tokens and problem responses.
