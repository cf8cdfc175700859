//! A Chinese and English tokenizer and search index.
