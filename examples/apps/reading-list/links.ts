import {
  array,
  defineTool,
  integer,
  literal,
  never,
  object,
  string,
  ToolError,
  type Infer,
} from "@executor-edge/apps";

const link = object({ id: integer(), url: string(), title: string().nullable() });
type Link = Infer<typeof link>;

export const add = defineTool({
  description: "Save a link to read later",
  effect: "write",
  approval: never(),
  input: object({ url: string({ pattern: /^https?:\/\// }), title: string().optional() }),
  output: link,
  async run({ url, title }, { db, log }) {
    const [saved] = await db.exec<Link>(
      "INSERT INTO links (url, title) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING *",
      url,
      title,
    );
    if (!saved) throw new ToolError("That link is already on the list.", { url });
    log("saved", saved.id);
    return saved;
  },
});

export const list = defineTool({
  description: "List the saved links, oldest first",
  effect: "read",
  input: object({ status: literal("unread", "finished").default("unread") }),
  output: array(link),
  run: ({ status }, { db }) =>
    db.exec<Link>(
      "SELECT * FROM links WHERE (finished_at IS NULL) = ? ORDER BY id",
      status === "unread",
    ),
});

export const finish = defineTool({
  description: "Mark a link as read",
  effect: "write",
  input: object({ id: integer() }),
  async run({ id }, { db }) {
    const sql = "UPDATE links SET finished_at = ? WHERE id = ? RETURNING id";
    const found = await db.exec(sql, new Date(), id);
    if (found.length === 0) throw new ToolError(`There is no link ${id}.`);
  },
});

export const forget = defineTool({
  description: "Delete links",
  effect: "write",
  input: object({ ids: array(integer(), { minItems: 1 }) }),
  approval: ({ ids }) => ids.length > 1,
  async run({ ids }, { db }) {
    const deleted = await db.batch(
      ids.map((id) => ["DELETE FROM links WHERE id = ? RETURNING id", id]),
    );
    return { deleted: deleted.flat().length };
  },
});
