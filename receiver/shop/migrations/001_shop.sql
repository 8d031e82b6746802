-- A row is its JSON in doc. The other columns are copies to search by. Times are milliseconds since 1970.
CREATE TABLE stock (id TEXT PRIMARY KEY, changed_at INTEGER NOT NULL, doc BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE stock_history (id TEXT NOT NULL, sku TEXT NOT NULL, doc BLOB NOT NULL, PRIMARY KEY (sku, id)) WITHOUT ROWID;
CREATE TABLE customers (id TEXT PRIMARY KEY, doc BLOB NOT NULL);
CREATE TABLE templates (id TEXT PRIMARY KEY, doc BLOB NOT NULL);
CREATE TABLE payment_methods (id TEXT PRIMARY KEY, doc BLOB NOT NULL);

CREATE TABLE orders (
	id TEXT PRIMARY KEY,
	customer_id TEXT NOT NULL,
	status TEXT NOT NULL,
	payment_status TEXT NOT NULL,
	shipping_status TEXT NOT NULL,
	tracking_number TEXT NOT NULL,
	ordered_at INTEGER NOT NULL,
	received_at INTEGER NOT NULL,
	changed_at INTEGER NOT NULL,
	routed INTEGER NOT NULL,
	announced INTEGER NOT NULL,
	flagged INTEGER NOT NULL,
	doc BLOB NOT NULL
);
CREATE INDEX orders_by_customer ON orders (customer_id);

CREATE TABLE order_changes (id TEXT PRIMARY KEY, seen INTEGER NOT NULL, doc BLOB NOT NULL);
CREATE INDEX order_changes_unseen ON order_changes (id) WHERE seen = 0;

CREATE TABLE messages (id TEXT PRIMARY KEY, order_id TEXT NOT NULL, job TEXT NOT NULL, state TEXT NOT NULL, doc BLOB NOT NULL);
CREATE INDEX messages_by_state ON messages (job, state, id);

CREATE TABLE notices (id TEXT PRIMARY KEY, customer_id TEXT NOT NULL, created_at INTEGER NOT NULL, expires_at INTEGER NOT NULL, doc BLOB NOT NULL);
CREATE INDEX notices_by_customer ON notices (customer_id);

-- A finding's identity keeps it from being reported again while nothing has changed.
CREATE TABLE findings (id INTEGER PRIMARY KEY AUTOINCREMENT, identity TEXT NOT NULL UNIQUE, job TEXT NOT NULL, reported INTEGER NOT NULL, doc BLOB NOT NULL);
CREATE INDEX findings_unreported ON findings (job, id) WHERE reported = 0;

CREATE TABLE replies (id TEXT PRIMARY KEY, made_at INTEGER NOT NULL, doc BLOB NOT NULL);
CREATE INDEX replies_by_age ON replies (made_at);
