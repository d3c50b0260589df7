//! A SQLite database that says for itself what it holds.

use std::collections::BTreeMap;

use edge_ports::{Fault, Row, SqlValue, sql};

use crate::table::quoted;
use crate::{Copied, Cursor, Piece, Sql, Table, read};

/// The runtime's own tables, and SQLite's apart from its counters.
fn is_foreign(name: &str) -> bool {
    ["_cf_", "__cf_", "__miniflare", "sqlite_"].iter().any(|it| name.starts_with(it))
        && name != "sqlite_sequence"
}

fn text_at(row: &[SqlValue], at: usize) -> String {
    if let Some(SqlValue::Text(text)) = row.get(at) { text.clone() } else { String::new() }
}

/// A virtual table's rows are copied through it, and not from its shadow tables.
pub async fn tables_of(sql: &dyn Sql) -> Result<Vec<Table>, Fault> {
    let mut tables = Vec::new();
    for row in sql.query(sql!("PRAGMA table_list")).await?.into_iter().map(Row::into_values) {
        let name = text_at(&row, 1);
        if is_foreign(&name) || !["table", "virtual"].contains(&&*text_at(&row, 2)) {
            continue;
        }
        let (mut columns, mut keys) = (Vec::new(), BTreeMap::new());
        for column in sql.query(sql!(format!("PRAGMA table_info({})", quoted(&name)))).await? {
            let column = column.into_values();
            if let Some(SqlValue::Integer(place @ 1..)) = column.get(5) {
                keys.insert(*place, text_at(&column, 1));
            }
            columns.push(text_at(&column, 1));
        }
        if row.get(4) == Some(&SqlValue::Integer(0)) {
            keys = [(1, "_rowid_".to_owned())].into();
            columns.insert(0, "_rowid_".into());
        }
        tables.push(Table { name, columns, keys: keys.into_values().collect(), is_tagged: true });
    }
    tables.sort_by_key(|it| (it.name == "sqlite_sequence", it.name.clone()));
    Ok(tables)
}

/// Tables come first, and indexes, views and triggers after the rows.
pub async fn read_sqlite(sql: &dyn Sql, cursor: Option<Cursor>) -> Result<Copied, Fault> {
    let changes = async || {
        sql.query(sql!("SELECT total_changes()")).await?.pop().map_or(Ok(0), |mut it| it.integer())
    };
    let (before, tables, is_first) = (changes().await?, tables_of(sql).await?, cursor.is_none());
    let (mut making, mut finishing) = (Vec::new(), Vec::new());
    for mut row in sql
        .query(sql!(
            "SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY rowid"
        ))
        .await?
    {
        let (kind, name, text) = (row.text()?, row.text()?, row.text()?);
        if kind != "table" && !is_foreign(&name) {
            finishing.push(text);
        } else if name != "sqlite_sequence" && tables.iter().any(|it| it.name == name) {
            making.push(text);
        }
    }
    let mut copied = read(sql, &tables, cursor).await?;
    if is_first && !making.is_empty() {
        copied.pieces.insert(0, Piece::Statements(making));
    }
    if copied.cursor.is_none() {
        copied.pieces.extend((!finishing.is_empty()).then_some(Piece::Statements(finishing)));
        copied
            .pieces
            .extend(Some(sql.notes(None).await?).filter(|it| !it.is_null()).map(Piece::Notes));
    }
    // No later step has a negative mark, so a change within this one shows too.
    Ok(Copied { mark: if changes().await? == before { before } else { -1 }, ..copied })
}

#[cfg(test)]
mod tests {
    use edge_ports::{LocalDatabase, sql};
    use edge_testing::Sqlite;
    use futures::executor::block_on;

    use super::read_sqlite;
    use crate::{Local, write};

    fn everything(database: &Sqlite) -> Vec<String> {
        let (mut steps, mut cursor) = (Vec::new(), None);
        loop {
            let copied = block_on(read_sqlite(&Local(database), cursor)).unwrap();
            steps.push(serde_json::to_string(&copied.pieces).unwrap());
            cursor = copied.cursor;
            if cursor.is_none() {
                return steps;
            }
        }
    }

    #[test]
    fn a_copy_has_every_value_counter_and_trigger_of_its_original() {
        let [original, copy] = [(); 2].map(|()| Sqlite::open().unwrap());
        for statement in [
            r#"CREATE TABLE "o""dd" (id INTEGER PRIMARY KEY AUTOINCREMENT, a, twice AS (a * 2))"#,
            r#"INSERT INTO "o""dd" (a) VALUES (9007199254740993), (0.1 + 0.2), ('i1'), (''), (NULL), (x'00ff'), ('gone')"#,
            r#"DELETE FROM "o""dd" WHERE a = 'gone'"#,
            "CREATE TABLE many (a, b, PRIMARY KEY (b, a)) WITHOUT ROWID",
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 2500) INSERT INTO many SELECT i, i % 3 FROM n",
            "CREATE TABLE large (a)",
            "INSERT INTO large VALUES (zeroblob(900000)), (zeroblob(900000))",
            "CREATE TRIGGER never AFTER INSERT ON many BEGIN DELETE FROM large; END",
        ] {
            original.run(sql!(statement)).unwrap();
        }
        let steps = everything(&original);
        for step in &steps {
            block_on(write(&Local(&copy), serde_json::from_str(step).unwrap())).unwrap();
        }
        assert!(steps.len() > 3 && everything(&copy) == steps);
        let facts = r#"SELECT (SELECT count(*) FROM many) || ' ' || (SELECT seq FROM sqlite_sequence) || ' ' || group_concat(quote(a)) FROM "o""dd""#;
        let [theirs, ours] =
            [original, copy].map(|it| it.run(sql!(facts)).unwrap()[0].text().unwrap());
        assert!(ours == theirs && ours.starts_with("2500 7 9007199254740993,"), "{ours}");
    }
}
