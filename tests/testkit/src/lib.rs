//! What the tests share: throwaway databases, an HTTP client and a scripted model.
