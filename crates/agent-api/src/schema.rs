//! The tables of `migrations/agent`, for Diesel.

diesel::table! {
    staff (id) {
        id -> Uuid,
        name -> Text,
        role -> Text,
        password_hash -> Nullable<Text>,
    }
}

diesel::table! {
    sessions (token_hash) {
        token_hash -> Bytea,
        staff_id -> Uuid,
        expires_at -> Timestamptz,
    }
}

diesel::table! {
    conversations (id) {
        id -> Uuid,
        customer_id -> Text,
        language -> Text,
        last_seq -> BigInt,
        asked_seq -> BigInt,
        answered_seq -> BigInt,
        fence -> Nullable<Uuid>,
        lease_until -> Nullable<Timestamptz>,
        takeovers -> Integer,
        ticket -> Nullable<Json>,
        ticket_revision -> BigInt,
        assignee -> Nullable<Uuid>,
        created_at -> Timestamptz,
        updated_at -> Timestamptz,
    }
}

diesel::table! {
    entries (conversation_id, seq) {
        conversation_id -> Uuid,
        seq -> BigInt,
        role -> Text,
        text -> Text,
        client_id -> Nullable<Text>,
        reply_to -> Nullable<BigInt>,
        detail -> Nullable<Json>,
        transcript -> Nullable<Json>,
        usage -> Nullable<Json>,
        created_at -> Timestamptz,
    }
}

diesel::table! {
    cards (draft_id) {
        draft_id -> Uuid,
        conversation_id -> Uuid,
        seq -> BigInt,
        kind -> Text,
        target -> Text,
        status -> Text,
        outcome -> Nullable<Json>,
    }
}

diesel::table! {
    audit (id) {
        id -> Uuid,
        at -> Timestamptz,
        conversation_id -> Nullable<Uuid>,
        actor -> Text,
        actor_id -> Nullable<Text>,
        actor_name -> Nullable<Text>,
        action -> Text,
        arguments -> Text,
        result -> Nullable<Text>,
        status -> Text,
        duration_ms -> Nullable<Double>,
        intent -> Nullable<Json>,
        retry_at -> Nullable<Timestamptz>,
    }
}

diesel::table! {
    feed_cursor (position) {
        position -> BigInt,
    }
}

diesel::joinable!(sessions -> staff (staff_id));
diesel::allow_tables_to_appear_in_same_query!(staff, sessions);
diesel::allow_tables_to_appear_in_same_query!(conversations, entries, cards);
