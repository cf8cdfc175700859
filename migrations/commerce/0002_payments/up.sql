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
