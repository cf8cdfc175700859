-- The queue of `platform::jobs`.
CREATE TABLE jobs (
    id uuid PRIMARY KEY,
    kind text NOT NULL,
    payload json NOT NULL,
    -- When it is due, or when its lease ends. Null once it is dead.
    run_at timestamptz,
    lease uuid,
    attempts integer NOT NULL DEFAULT 0,
    last_error text,
    retried_by text,
    created_at timestamptz NOT NULL DEFAULT now(),
    status text NOT NULL GENERATED ALWAYS AS (
        CASE WHEN run_at IS NULL THEN 'dead' WHEN lease IS NOT NULL THEN 'running'
             WHEN attempts > 0 THEN 'failing' ELSE 'waiting' END
    ) STORED
);
CREATE INDEX ON jobs (run_at);

ALTER TABLE payments ADD reported_overdue boolean NOT NULL DEFAULT false;

ALTER TABLE refunds
    -- The payment intent or charge against which Stripe pays it. Staff may not say that such a refund was paid.
    ADD stripe_payment text,
    -- Stripe's code for why its latest attempt failed.
    ADD failure text,
    -- Staff took it from Stripe after it had failed there.
    ADD by_hand boolean NOT NULL DEFAULT false;
CREATE INDEX ON refunds (stripe_payment) WHERE stripe_payment IS NOT NULL;

-- In this table and the next, `id` is the idempotency key of the request in `parameters`, and a row changes under its
-- order's lock. The exception is the step from `unsent` to `unknown`, which commits before the request leaves.
CREATE TABLE stripe_checkouts (
    id uuid PRIMARY KEY,
    payment uuid NOT NULL REFERENCES payments DEFERRABLE INITIALLY DEFERRED,
    amount bigint NOT NULL CHECK (amount > 0),
    parameters json NOT NULL,
    -- The payment is still due, at this amount, through this page.
    wanted boolean NOT NULL DEFAULT true,
    status text NOT NULL DEFAULT 'unsent' CHECK (
        status IN ('unsent', 'unknown', 'open', 'processing', 'closed', 'paid', 'returned')
    ),
    stripe_id text,
    intent text,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON stripe_checkouts (payment);
CREATE UNIQUE INDEX ON stripe_checkouts (payment) WHERE wanted;

CREATE TABLE stripe_refunds (
    id uuid PRIMARY KEY,
    refund uuid NOT NULL REFERENCES refunds,
    retries integer NOT NULL,
    stripe_payment text NOT NULL,
    parameters json NOT NULL,
    status text NOT NULL DEFAULT 'unsent' CHECK (status IN ('unsent', 'unknown', 'pending', 'succeeded', 'failed')),
    stripe_id text,
    reported_stalled boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    changed_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (refund, retries)
);
-- A refund has one attempt that may pay it.
CREATE UNIQUE INDEX ON stripe_refunds (refund) WHERE status <> 'failed';

-- The webhooks that have been seen lately.
CREATE TABLE stripe_events (
    id text PRIMARY KEY,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON stripe_events (received_at);
