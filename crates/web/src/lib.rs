//! The chat and desk pages, built and embedded.
