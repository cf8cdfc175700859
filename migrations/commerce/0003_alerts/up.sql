CREATE TABLE alerts (
    id uuid PRIMARY KEY,
    customer text COLLATE "C" NOT NULL REFERENCES customers,
    sku text COLLATE "C" NOT NULL REFERENCES variants,
    conversation uuid,
    kind text NOT NULL CHECK (kind IN ('back_in_stock', 'price_below', 'below_paid')),
    region text COLLATE "C" REFERENCES regions CHECK (region IS NULL OR kind = 'back_in_stock'),
    below bigint CHECK (below > 0),
    percent smallint CHECK (percent BETWEEN 0 AND 99),
    status text NOT NULL DEFAULT 'waiting' CHECK (status IN ('waiting', 'fired', 'removed')),
    fired_price bigint,
    created_at timestamptz NOT NULL DEFAULT now(),
    CHECK ((kind = 'back_in_stock') = (below IS NULL)),
    CHECK ((kind = 'below_paid') = (percent IS NOT NULL)),
    CHECK ((status = 'fired') = (fired_price IS NOT NULL))
);
CREATE INDEX ON alerts (customer, id) WHERE status = 'waiting';
-- With these two, finding a variant's due alerts reads none that must go on waiting.
CREATE INDEX ON alerts (sku, below) WHERE status = 'waiting' AND below IS NOT NULL;
CREATE INDEX ON alerts (sku, coalesce(region, '')) WHERE status = 'waiting' AND below IS NULL;

-- Variants whose alerts may have come due. Both a new alert and a change for the better add a row, in their own
-- transactions, so whichever commits last is checked with the other in sight. Rows are not unique, so that no writer
-- waits for another.
CREATE TABLE alert_checks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sku text COLLATE "C" NOT NULL
);

CREATE FUNCTION queue_alert_check() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO alert_checks (sku) VALUES (NEW.sku);
    RETURN NULL;
END $$;

CREATE FUNCTION queue_alert_checks() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO alert_checks (sku) SELECT DISTINCT sku FROM added;
    RETURN NULL;
END $$;

-- A purchase meets none of these conditions, so it calls no function and writes no row.
CREATE TRIGGER restocked AFTER UPDATE ON stock FOR EACH ROW
    WHEN (OLD.available = 0 AND NEW.available > 0) EXECUTE FUNCTION queue_alert_check();
CREATE TRIGGER improved AFTER UPDATE ON variants FOR EACH ROW
    WHEN (NEW.active AND (NOT OLD.active OR NEW.price < OLD.price OR OLD.tracked AND NOT NEW.tracked))
    EXECUTE FUNCTION queue_alert_check();
CREATE TRIGGER stocked AFTER INSERT ON stock REFERENCING NEW TABLE AS added FOR EACH STATEMENT
    EXECUTE FUNCTION queue_alert_checks();
CREATE TRIGGER asked AFTER INSERT ON alerts REFERENCING NEW TABLE AS added FOR EACH STATEMENT
    EXECUTE FUNCTION queue_alert_checks();

-- Fires up to `batch` due alerts, and says whether there may be more to do. The lock admits one caller at a time. The
-- planner's settings keep a plan that was cached while a table was empty from scanning it, or all of one variant's
-- alerts, once it is large.
CREATE FUNCTION fire_alerts(batch integer) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    checks bigint[] := ARRAY(SELECT id FROM alert_checks ORDER BY id LIMIT 500);
    variant record;
    fired integer;
BEGIN
    IF cardinality(checks) = 0 OR NOT pg_try_advisory_xact_lock(hashtext('commerce alerts')) THEN
        RETURN false;
    END IF;
    FOR variant IN
        SELECT sku, price, checked.id AS check_id, ARRAY(
            -- The empty name stands for "any region".
            SELECT unnest(ARRAY[regions.id, '']) FROM regions
            WHERE NOT tracked OR (SELECT available > 0 FROM stock WHERE sku = variants.sku AND region = regions.id)
        ) AS stocked
        FROM alert_checks checked JOIN variants USING (sku)
        WHERE checked.id = ANY(checks) AND active AND (
            EXISTS (SELECT FROM alerts WHERE sku = variants.sku AND status = 'waiting' AND below > price OFFSET 0)
            OR EXISTS (SELECT FROM alerts WHERE sku = variants.sku AND status = 'waiting' AND below IS NULL OFFSET 0))
        ORDER BY checked.id
    LOOP
        WITH due AS (
            SELECT id FROM (
                SELECT id FROM alerts WHERE sku = variant.sku AND status = 'waiting' AND below > variant.price FOR UPDATE
            ) cheaper
            UNION ALL
            SELECT id FROM (
                SELECT id FROM alerts WHERE sku = variant.sku AND status = 'waiting' AND below IS NULL
                    AND coalesce(region, '') = ANY(variant.stocked) FOR UPDATE
            ) stocked
            LIMIT batch
        ), done AS (
            UPDATE alerts SET status = 'fired', fired_price = variant.price WHERE id = ANY(ARRAY(SELECT id FROM due))
            RETURNING id, customer
        )
        -- The event takes the alert's id, so there can never be a second.
        INSERT INTO events (id, kind, customer, data)
        SELECT id, 'alert.fired', customer, json_build_object('alert', id) FROM done;
        GET DIAGNOSTICS fired = ROW_COUNT;
        batch := batch - fired;
        IF batch = 0 THEN
            -- This variant may have more.
            DELETE FROM alert_checks WHERE id = ANY(checks) AND id < variant.check_id;
            RETURN true;
        END IF;
    END LOOP;
    DELETE FROM alert_checks WHERE id = ANY(checks);
    RETURN true;
END $$;
