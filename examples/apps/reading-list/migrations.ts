export const migrations = [
  `CREATE TABLE links (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, title TEXT)`,
  `ALTER TABLE links ADD COLUMN finished_at TEXT`,
];
