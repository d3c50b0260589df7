// Cards, figures and tables. Their looks are in style.css.

import { isValidElement, useState, type ComponentProps, type ReactNode } from "react";

export type Row = Record<string, unknown>;

export function Card({ title, children }: { title?: ReactNode; children?: ReactNode }) {
  return (
    <section className="card">
      {title && <h2>{title}</h2>}
      {children}
    </section>
  );
}

/** Side by side, as many as fit. */
export const Grid = ({ children }: { children?: ReactNode }) => (
  <div className="grid">{children}</div>
);

export function Stat({ label, value }: { label: ReactNode; value: ReactNode }) {
  return (
    <dl className="stat">
      <dt>{label}</dt>
      <dd>{typeof value === "number" ? value.toLocaleString() : value}</dd>
    </dl>
  );
}

export const Button = (props: ComponentProps<"button">) => <button type="button" {...props} />;

interface Column {
  key: string;
  title?: ReactNode;
  render?(value: unknown, row: Row): ReactNode;
}

function cell(value: unknown): ReactNode {
  if (isValidElement(value)) return value;
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

function compare(a: unknown, b: unknown) {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return String(a ?? "").localeCompare(String(b ?? ""), undefined, { numeric: true });
}

/** With no `columns`, those of the first row. A click on a heading sorts. */
export function Table({ rows = [], columns }: { rows?: Row[]; columns?: (string | Column)[] }) {
  const [order, setOrder] = useState<{ key: string; sign: number }>();
  if (rows.length === 0) return <p className="muted">No rows.</p>;
  const shown = (columns ?? Object.keys(rows[0] ?? {})).map((it): Column =>
    typeof it === "string" ? { key: it } : it,
  );
  const sorted = order
    ? rows.toSorted((a, b) => order.sign * compare(a[order.key], b[order.key]))
    : rows;
  const look = (key: string) => (typeof rows[0]?.[key] === "number" ? "number" : undefined);
  return (
    <div className="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {shown.map(({ key, title = key }) => (
              <th
                key={key}
                className={look(key)}
                aria-sort={
                  order?.key !== key ? undefined : order.sign > 0 ? "ascending" : "descending"
                }
              >
                <button
                  onClick={() => setOrder({ key, sign: order?.key === key ? -order.sign : 1 })}
                >
                  {title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.map((row, at) => (
            <tr key={at}>
              {shown.map(({ key, render = cell }) => (
                <td key={key} className={look(key)}>
                  {render(row[key], row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
