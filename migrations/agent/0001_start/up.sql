CREATE TABLE staff (
    id            uuid PRIMARY KEY,
    name          text NOT NULL,
    role          text NOT NULL,
    -- Null for an account that only has API tokens.
    password_hash text
);
CREATE UNIQUE INDEX staff_name ON staff (lower(name));

CREATE TABLE sessions (
    token_hash bytea PRIMARY KEY,
    staff_id   uuid NOT NULL REFERENCES staff,
    expires_at timestamptz NOT NULL
);

CREATE TABLE conversations (
    id              uuid PRIMARY KEY,
    customer_id     text NOT NULL,
    language        text NOT NULL,
    last_seq        bigint NOT NULL DEFAULT 0,
    -- The newest customer message, and the newest that has been answered.
    asked_seq       bigint NOT NULL DEFAULT 0,
    answered_seq    bigint NOT NULL DEFAULT 0,
    -- The lease of the turn under way. Only a commit that shows this fence counts.
    fence           uuid,
    lease_until     timestamptz,
    takeovers       integer NOT NULL DEFAULT 0,
    -- A copy of the newest ticket, which the Commerce API owns.
    ticket          json,
    ticket_revision bigint NOT NULL DEFAULT 0,
    assignee        uuid,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT no_message_is_stranded CHECK ((fence IS NOT NULL) = (asked_seq > answered_seq AND assignee IS NULL)),
    CONSTRAINT every_lease_ends CHECK ((fence IS NULL) = (lease_until IS NULL))
);
CREATE INDEX conversations_of_customer ON conversations (customer_id, id);
CREATE INDEX conversations_leased ON conversations (lease_until) WHERE lease_until IS NOT NULL;

-- Append-only. Personal content is in text, detail and transcript, which can be blanked without breaking the sequence.
CREATE TABLE entries (
    conversation_id uuid NOT NULL REFERENCES conversations,
    seq             bigint NOT NULL,
    role            text NOT NULL,
    text            text NOT NULL,
    client_id       text,
    reply_to        bigint,
    detail          json,
    -- How the model sees this entry, with tool calls and reasoning. No route serves it.
    transcript      json,
    usage           json,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (conversation_id, seq)
);
CREATE UNIQUE INDEX entries_sent_once ON entries (conversation_id, role, client_id) WHERE client_id IS NOT NULL;

-- The drafts that a customer has been shown, which are the only ones that they can confirm.
CREATE TABLE cards (
    draft_id        uuid PRIMARY KEY,
    conversation_id uuid NOT NULL,
    seq             bigint NOT NULL,
    kind            text NOT NULL,
    target          text NOT NULL,
    status          text NOT NULL,
    outcome         json,
    UNIQUE (conversation_id, seq),
    FOREIGN KEY (conversation_id, seq) REFERENCES entries
);

CREATE TABLE audit (
    id              uuid PRIMARY KEY,
    at              timestamptz NOT NULL,
    conversation_id uuid,
    actor           text NOT NULL,
    actor_id        text,
    actor_name      text,
    action          text NOT NULL,
    -- JSON, kept as text because a model's may hold what PostgreSQL's parser refuses.
    arguments       text NOT NULL,
    result          text,
    status          text NOT NULL,
    duration_ms     double precision,
    -- How and when to finish a write whose process died.
    intent          json,
    retry_at        timestamptz
);
CREATE INDEX audit_of_conversation ON audit (conversation_id, id);
CREATE INDEX audit_unfinished ON audit (retry_at) WHERE retry_at IS NOT NULL;

-- One row: the last event of the Commerce API's feed that has been dealt with.
CREATE TABLE feed_cursor (position bigint NOT NULL);
INSERT INTO feed_cursor VALUES (0);
