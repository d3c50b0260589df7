//! The store's statements and values, as Postgres takes and gives them.

use edge_ports::{Fault, Row, SqlValue, Statement};
use tokio_postgres::types::{ToSql, Type};

type Parameter = (Box<dyn ToSql + Sync>, Type);

/// `?1` becomes `$1`. A null has no type to declare, so it is written out.
pub fn translate(Statement { sql, params }: Statement) -> (String, Vec<Parameter>) {
    let mut pieces = sql.split('?');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = piece.strip_suffix(rest).and_then(|digits| digits.parse::<usize>().ok());
        match number.and_then(|number| params.get(number.checked_sub(1)?)) {
            Some(SqlValue::Null) => text.extend(["NULL", rest]),
            Some(_) => text.extend(["$", piece]),
            None => text.extend(["?", piece]),
        }
    }
    let typed = |value| -> Parameter {
        match value {
            SqlValue::Null => (Box::new(""), Type::TEXT),
            SqlValue::Integer(number) => (Box::new(number), Type::INT8),
            // Its text cannot hold this one character.
            SqlValue::Text(text) => (Box::new(text.replace('\0', "\u{fffd}")), Type::TEXT),
            SqlValue::Blob(bytes) => (Box::new(bytes), Type::BYTEA),
        }
    };
    (text, params.into_iter().map(typed).collect())
}

pub fn row(row: &tokio_postgres::Row) -> Result<Row, Fault> {
    let values = row.columns().iter().enumerate().map(|(at, column)| match *column.type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(at).map(SqlValue::from),
        Type::INT4 => row.try_get::<_, Option<i32>>(at).map(|it| it.map(i64::from).into()),
        Type::BOOL => row.try_get::<_, Option<bool>>(at).map(SqlValue::from),
        _ => row.try_get::<_, Option<String>>(at).map(SqlValue::from),
    });
    values.collect::<Result<_, _>>().map(Row::new).map_err(Fault::new)
}

#[cfg(test)]
mod tests {
    #[test]
    fn parameters_keep_their_numbers_and_nulls_are_written_out() {
        let statement =
            edge_ports::sql!("SELECT ?2, ?1 + ?2, '?' WHERE ?3=1", None::<i64>, 1_i64, "?1");
        assert_eq!(super::translate(statement).0, "SELECT $2, NULL + $2, '?' WHERE $3=1");
    }
}
