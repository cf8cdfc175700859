-- Money is bigint minor units. Ids collate as bytes, so that SQL and Rust agree on the order in which rows lock.
-- An `imported_*` column holds what the last import said, which is how the next one tells what the file has changed.

-- Never updated: an order keeps the version under which it was placed.
CREATE TABLE policies (
    version integer PRIMARY KEY,
    rules json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO policies (version, rules) VALUES (
    1, '{"refund_window_days": 7, "draft_lifetime_minutes": 30, "return_postage": "customer", "return_within_days": 14}'
);

CREATE TABLE shop (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    -- Keeps the search caches of two databases apart.
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    name text,
    currency text,
    translations json NOT NULL DEFAULT '{}',
    policy_version integer NOT NULL REFERENCES policies,
    policy_texts json NOT NULL DEFAULT '[]',
    -- Raised under this row's lock by whoever changes products, so versions commit in order.
    catalog_version bigint NOT NULL DEFAULT 0
);
INSERT INTO shop (policy_version) VALUES (1);

CREATE TABLE regions (
    id text COLLATE "C" PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    name text NOT NULL,
    aliases text[] NOT NULL,
    translations json NOT NULL,
    shipping bigint NOT NULL CHECK (shipping >= 0),
    free_shipping_from bigint CHECK (free_shipping_from >= 0),
    tax_per_million integer NOT NULL CHECK (tax_per_million BETWEEN 0 AND 1000000)
);

CREATE TABLE products (
    id text COLLATE "C" PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    name text NOT NULL,
    description text NOT NULL,
    image text,
    translations json NOT NULL,
    -- The catalogue version that last changed it or its variants.
    version bigint NOT NULL,
    imported_digest text NOT NULL
);
CREATE INDEX ON products (version, position);

CREATE TABLE variants (
    sku text COLLATE "C" PRIMARY KEY,
    product text COLLATE "C" NOT NULL REFERENCES products,
    position integer NOT NULL,
    options json NOT NULL,
    price bigint NOT NULL CHECK (price >= 0),
    tracked boolean NOT NULL,
    active boolean NOT NULL
);
CREATE INDEX ON variants (product, position);

CREATE TABLE stock (
    sku text COLLATE "C" REFERENCES variants,
    region text COLLATE "C" REFERENCES regions,
    on_hand integer NOT NULL,
    reserved integer NOT NULL DEFAULT 0 CHECK (reserved >= 0),
    -- A recount can find fewer than are reserved.
    available integer GENERATED ALWAYS AS (greatest(on_hand - reserved, 0)) STORED,
    imported_on_hand integer NOT NULL,
    PRIMARY KEY (sku, region)
);

-- The row's lock also covers the customer's payment methods.
CREATE TABLE customers (
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    email text,
    phone text,
    address json,
    imported_address jsonb,
    imported_digest text NOT NULL
);

CREATE TABLE payment_methods (
    customer text COLLATE "C" REFERENCES customers,
    id text COLLATE "C",
    position integer NOT NULL,
    kind text NOT NULL CHECK (kind IN ('card', 'wallet', 'gift_card')),
    label text,
    balance bigint CHECK (balance >= 0),
    imported_balance bigint,
    -- One that the shop has dropped stays, because old payments name it.
    active boolean NOT NULL,
    PRIMARY KEY (customer, id),
    CHECK ((kind = 'gift_card') = (balance IS NOT NULL))
);

CREATE SEQUENCE order_numbers START 1000001;

-- The row's lock also covers the order's ledger: its payments, refunds, returns and holds.
CREATE TABLE orders (
    -- The number without what people vary when they type it.
    key text COLLATE "C" PRIMARY KEY,
    number text NOT NULL,
    customer text COLLATE "C" NOT NULL REFERENCES customers,
    region text COLLATE "C" NOT NULL REFERENCES regions,
    status text NOT NULL CHECK (status IN ('pending', 'shipped', 'delivered', 'cancelled')),
    external boolean NOT NULL,
    placed_at timestamptz NOT NULL,
    delivered_at timestamptz,
    address json NOT NULL,
    shipments json NOT NULL,
    -- What was bought, as it was named and priced then. Lines are always read and written together.
    lines json NOT NULL,
    currency text NOT NULL,
    shipping bigint NOT NULL CHECK (shipping >= 0),
    policy_version integer NOT NULL REFERENCES policies,
    -- The number of the order whose exchanged or replaced goods this one carries.
    replaces text,
    imported_terms text,
    imported_progress text,
    -- It has been acted on here, so an import may no longer replace its terms.
    changed_here boolean NOT NULL DEFAULT false
);
CREATE INDEX ON orders (customer, placed_at, key);

CREATE TABLE payments (
    id uuid PRIMARY KEY,
    order_key text COLLATE "C" NOT NULL REFERENCES orders,
    position integer NOT NULL,
    method text NOT NULL,
    -- Voiding lowers it. A charge that is voided whole stays, with nothing due.
    amount bigint NOT NULL CHECK (amount >= 0),
    status text NOT NULL CHECK (status IN ('due', 'collected')),
    reference text,
    url text,
    due_at timestamptz,
    -- Collected on the order that this one replaces, where it can no longer be paid back.
    carried boolean NOT NULL,
    UNIQUE (order_key, position)
);

-- The units and shipping that one request pays back or exchanges. It binds while its return or any of its refunds does.
CREATE TABLE holds (
    order_key text COLLATE "C" REFERENCES orders,
    id uuid,
    shares json NOT NULL,
    shipping bigint NOT NULL CHECK (shipping >= 0),
    -- Units that were refunded before they left, and so never ship. With any, it binds for good.
    dropped json NOT NULL,
    PRIMARY KEY (order_key, id)
);

-- One for each method that a request pays back to.
CREATE TABLE refunds (
    id uuid PRIMARY KEY,
    order_key text COLLATE "C" NOT NULL REFERENCES orders,
    hold uuid,
    method text NOT NULL,
    amount bigint NOT NULL CHECK (amount > 0),
    status text NOT NULL CHECK (
        status IN ('pending_review', 'handed_off', 'approved', 'refunded', 'rejected', 'failed', 'cancelled')
    ),
    -- How often it has been tried again after failing.
    retries integer NOT NULL,
    reason text,
    fault text,
    note text,
    created_at timestamptz NOT NULL,
    FOREIGN KEY (order_key, hold) REFERENCES holds
);
CREATE INDEX ON refunds (order_key, id);
CREATE INDEX ON refunds (status, created_at, id);

CREATE TABLE returns (
    id uuid PRIMARY KEY,
    order_key text COLLATE "C" NOT NULL REFERENCES orders,
    hold uuid NOT NULL,
    kind text NOT NULL CHECK (kind IN ('return', 'exchange', 'replacement')),
    status text NOT NULL CHECK (status IN ('pending_review', 'open', 'completed', 'rejected', 'withdrawn', 'expired')),
    lines json NOT NULL,
    -- The lines of the order that completing it makes. Their stock is reserved meanwhile.
    new_lines json NOT NULL,
    -- Where they go.
    address json,
    method text NOT NULL,
    balance bigint NOT NULL,
    -- By method: what completing it pays back, and what it carries over to the new order.
    payback json NOT NULL,
    carried json NOT NULL,
    reason text,
    fault text,
    send_by timestamptz,
    tracking json,
    -- Staff have been told that its tracked parcel has not come.
    overdue boolean NOT NULL,
    keep_items boolean NOT NULL,
    note text,
    new_order text,
    created_at timestamptz NOT NULL,
    FOREIGN KEY (order_key, hold) REFERENCES holds
);
CREATE INDEX ON returns (order_key, id);
CREATE INDEX ON returns (status, id);

CREATE TABLE drafts (
    id uuid PRIMARY KEY,
    customer text COLLATE "C" NOT NULL REFERENCES customers,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'confirmed', 'declined', 'expired', 'outdated')),
    language text,
    request json NOT NULL,
    preview json NOT NULL,
    changes json NOT NULL,
    outcome json CHECK ((status = 'confirmed') = (outcome IS NOT NULL)),
    -- The answer to every attempt to confirm it.
    refusal json CHECK ((status = 'outdated') = (refusal IS NOT NULL)),
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    decided_by text,
    decided_at timestamptz
);

CREATE SEQUENCE ticket_revisions;

CREATE TABLE tickets (
    id uuid PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    conversation uuid NOT NULL,
    -- Not a reference: the shop may have no record of the customer.
    customer text COLLATE "C" NOT NULL,
    status text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'assigned', 'closed')),
    summary text NOT NULL,
    assignee uuid CHECK ((status = 'open') = (assignee IS NULL)),
    assignee_name text,
    revision bigint NOT NULL DEFAULT nextval('ticket_revisions'),
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON tickets (conversation) WHERE status <> 'closed';
CREATE INDEX ON tickets (status, position);
CREATE INDEX ON tickets (assignee, position);

CREATE TABLE events (
    id uuid PRIMARY KEY,
    written bigint GENERATED ALWAYS AS IDENTITY,
    -- Null until `sequence_events` has seen the row committed.
    position bigint UNIQUE,
    kind text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    customer text COLLATE "C",
    data json NOT NULL
);
CREATE INDEX ON events (written) WHERE position IS NULL;

-- Numbers the oldest committed events, and says whether there were any. The lock admits one sequencer at a time, and
-- the UPDATE takes its snapshot after the lock, so positions become visible in order and without gaps.
CREATE FUNCTION sequence_events(batch integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM events WHERE position IS NULL) THEN
        RETURN false;
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext('commerce feed'));
    UPDATE events SET position = (SELECT coalesce(max(position), 0) FROM events) + waiting.place
    FROM (
        SELECT id, row_number() OVER (ORDER BY written) AS place
        FROM events WHERE position IS NULL ORDER BY written LIMIT batch
    ) waiting
    WHERE events.id = waiting.id;
    RETURN true;
END $$;
