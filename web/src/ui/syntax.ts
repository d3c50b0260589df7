import { tags } from "@lezer/highlight";

/** The colours of code, for the editor and for code that is only shown. */
export const SYNTAX = [
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--color-accent)" },
  { tag: [tags.string, tags.regexp], color: "var(--color-good)" },
  { tag: [tags.number, tags.typeName], color: "var(--color-warn)" },
  { tag: tags.comment, color: "var(--color-muted)" },
];

/** Characters that take no room or reorder their neighbours, and so could disguise a text. */
const INVISIBLE =
  /[\u00ad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

export const unmask = (text: string) =>
  text.replace(INVISIBLE, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);
