import type { Output } from "@/api/client";

export type Tool = Output<"get", "/tools/{address}">;

export function typeScriptOf(tool: Tool) {
  const types = [
    ["Input", tool.inputTypeScript],
    ["Output", tool.outputTypeScript],
    ...Object.entries(tool.typeScriptDefinitions),
  ];
  return types.map(([name, type]) => `type ${name} = ${type};`).join("\n\n");
}
