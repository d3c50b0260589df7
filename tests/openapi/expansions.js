// A second judge: url-template, which implements RFC 6570. A validator cannot tell that an optional
// parameter was lost or altered, and this can.

import { parseTemplate } from "url-template";
import { GROUPS } from "./samples.js";

const OPERATORS = {
  simple: "",
  label: ".",
  matrix: ";",
  form: "?",
  spaceDelimited: "?",
  pipeDelimited: "?",
};
const DELIMITERS = { spaceDelimited: "%20", pipeDelimited: "%7C" };

const isFlat = (value) =>
  typeof value !== "object" ||
  Object.values(value ?? [null]).every((item) => typeof item !== "object");

/** What the request must hold of this parameter. */
function expand({ name, in: place, style, explode }, value) {
  // A template's variables have a narrower grammar than parameters' names.
  const variable = "NAME0";
  const template = parseTemplate(`{${OPERATORS[style]}${variable}${explode ? "*" : ""}}`);
  const text = template
    .expand({ [variable]: value })
    .replace(/^\?/, "")
    .replaceAll(",", DELIMITERS[style] ?? ",")
    .replaceAll(variable, parseTemplate("{name}").expand({ name }));
  if (place === "header") return decodeURIComponent(text);
  return place === "cookie" ? text.replaceAll("&", "; ") : text;
}

/** The complaint about the first parameter that is not in the request as RFC 6570 has it, or "". */
export function missingParameter({ parameters }, args, { url, headers }) {
  for (const parameter of parameters) {
    const { name, in: place, style, content, allowReserved } = parameter;
    const value = args[GROUPS[place]]?.[name];
    // RFC 6570 knows nothing of files.
    if (
      value === undefined ||
      value?._tag === "ToolFile" ||
      !isFlat(value) ||
      !(style in OPERATORS) ||
      content ||
      allowReserved
    )
      continue;
    const sent = { header: headers[name.toLowerCase()], cookie: headers.cookie }[place] ?? url;
    const expected = expand(parameter, value);
    if (!sent.includes(expected)) return `${name} is not sent as ${expected}: ${sent}`;
  }
  return "";
}
