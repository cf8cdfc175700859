//! The Agent API: conversations, the model loop, streaming and handoff.
