-- Amounts are decimal text, so that they stay exact and keep their form.
CREATE TABLE bookings (
	invoice_id INTEGER PRIMARY KEY,
	invoice_number TEXT,
	supplier TEXT,
	amount TEXT NOT NULL,
	currency TEXT NOT NULL,
	last_update_date TEXT NOT NULL,
	revision INTEGER NOT NULL,
	withdrawn INTEGER NOT NULL
);

-- The sums of the bookings that are not withdrawn, kept up in the transactions that change them.
CREATE TABLE totals (
	currency TEXT PRIMARY KEY,
	count INTEGER NOT NULL,
	amount TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE payments (
	payment_id INTEGER PRIMARY KEY,
	currency TEXT NOT NULL,
	last_update_date TEXT NOT NULL,
	revision INTEGER NOT NULL,
	voided INTEGER NOT NULL
);

-- No foreign key to bookings: a payment may arrive before its invoices.
CREATE TABLE payment_lines (
	payment_id INTEGER NOT NULL,
	invoice_id INTEGER NOT NULL,
	amount TEXT NOT NULL,
	PRIMARY KEY (payment_id, invoice_id)
) WITHOUT ROWID;

CREATE INDEX payment_lines_by_invoice ON payment_lines (invoice_id);
