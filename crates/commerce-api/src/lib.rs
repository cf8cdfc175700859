//! The Commerce API: products, stock, customers, orders, drafts and tickets.
