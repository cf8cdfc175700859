//! The languages that customers are served in.

platform::text_enum! {
    /// With one of these in `Accept-Language`, the Commerce API puts the shop's translations in place of names,
    /// descriptions and options. Without, they come as they were imported.
    pub enum Language { Zh, En }
}

impl Language {
    pub fn pick<T>(self, zh: T, en: T) -> T {
        match self {
            Self::Zh => zh,
            Self::En => en,
        }
    }

    /// The first of ours in an `Accept-Language` header.
    pub fn from_header(accept_language: &str) -> Option<Self> {
        accept_language.split(',').find_map(|tag| tag.trim().get(..2)?.to_ascii_lowercase().parse().ok())
    }
}
