//! A database as pieces of JSON, which is what a backup holds.

use edge_ports::{Fault, SqlValue, Statement, sql};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::table::{bind, listed, quoted, walk};
use crate::{Cell, Cursor, Sql, Table};

/// Backups store these, in the order in which they are applied.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Piece {
    Statements(Vec<String>),
    Rows { table: String, columns: Vec<String>, tagged: bool, rows: Vec<Vec<Cell>> },
    Notes(Value),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Copied {
    pub pieces: Vec<Piece>,
    /// Unless these are the last.
    pub cursor: Option<Cursor>,
    /// If two steps differ in this, the database changed between them.
    pub mark: i64,
}

pub async fn read(
    sql: &dyn Sql,
    tables: &[Table],
    cursor: Option<Cursor>,
) -> Result<Copied, Fault> {
    let mut pieces = Vec::new();
    let take = async |table: &Table, rows: Vec<Vec<SqlValue>>| {
        let rows = rows.into_iter().map(|row| row.into_iter().map(Cell::from).collect()).collect();
        let Table { name, columns, is_tagged, .. } = table.clone();
        pieces.push(Piece::Rows { table: name, columns, tagged: is_tagged, rows });
        Ok(())
    };
    let cursor = walk(sql, tables, cursor, take).await?;
    Ok(Copied { pieces, cursor, mark: 0 })
}

pub async fn write(sql: &dyn Sql, pieces: Vec<Piece>) -> Result<(), Fault> {
    for piece in pieces {
        match piece {
            Piece::Statements(all) => {
                sql.batch(all.into_iter().map(|text| sql!(text)).collect()).await?
            }
            Piece::Notes(notes) => drop(sql.notes(Some(notes)).await?),
            Piece::Rows { table, columns, tagged, rows } => {
                let head =
                    format!("INSERT INTO {} ({})", quoted(&table), listed(&columns, |it| it, ", "));
                let insert = |row: Vec<Cell>| {
                    let values =
                        row.into_iter().map(SqlValue::try_from).collect::<Result<Vec<_>, _>>()?;
                    let mut params = Vec::new();
                    let places = bind(values, tagged, &mut params);
                    Ok(Statement { sql: format!("{head} VALUES ({places})").into(), params })
                };
                // Inserting into the other tables has already made rows there.
                let emptying =
                    (table == "sqlite_sequence").then(|| Ok(sql!("DELETE FROM sqlite_sequence")));
                sql.batch(
                    emptying
                        .into_iter()
                        .chain(rows.into_iter().map(insert))
                        .collect::<Result<_, Fault>>()?,
                )
                .await?;
            }
        }
    }
    Ok(())
}
