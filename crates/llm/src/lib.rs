//! A streaming client for chat models.
