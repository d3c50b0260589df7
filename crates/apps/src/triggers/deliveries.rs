//! The deliveries that have started a run. A run's key does the same, but only for one member, and
//! the next version may have another author.

use edge_model::{Millis, sha256_hex};
use edge_ports::{Fault, sql};

use crate::Surroundings;

const KEPT: Millis = 30 * 24 * 3_600_000;

pub fn has(around: &Surroundings, key: &str) -> Result<bool, Fault> {
    around.database.transaction(vec![
        sql!(
            "CREATE TABLE IF NOT EXISTS deliveries_1 (digest TEXT PRIMARY KEY, at INTEGER NOT NULL)"
        ),
        sql!("CREATE INDEX IF NOT EXISTS deliveries_1_at ON deliveries_1 (at)"),
        sql!("DELETE FROM deliveries_1 WHERE at < ?1", around.clock.now() - KEPT),
    ])?;
    let found = sql!("SELECT 1 FROM deliveries_1 WHERE digest = ?1", sha256_hex(key.as_bytes()));
    Ok(!around.database.run(found)?.is_empty())
}

pub fn add(around: &Surroundings, key: &str) -> Result<(), Fault> {
    let (digest, now) = (sha256_hex(key.as_bytes()), around.clock.now());
    around
        .database
        .run(sql!("INSERT OR IGNORE INTO deliveries_1 VALUES (?1, ?2)", digest, now))
        .map(drop)
}
