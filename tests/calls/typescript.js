// The TypeScript compiler, as the judge of what `tools.describe.tool` answers.

import ts from "typescript";

function compile(text, lib) {
  const options = { strict: true, noEmit: true, target: ts.ScriptTarget.ESNext, lib, types: [] };
  const host = ts.createCompilerHost(options);
  const { getSourceFile } = host;
  const jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  const languageVersion = options.target;
  const file = ts.createSourceFile("answers.ts", text, { languageVersion, jsDocParsingMode });
  host.jsDocParsingMode = jsDocParsingMode;
  host.getSourceFile = (name, ...rest) =>
    name === file.fileName ? file : getSourceFile(name, ...rest);
  return { file, program: ts.createProgram([file.fileName], options, host) };
}

/** The name of every type that the compiler's own libraries declare for all scripts. */
export function globalTypes() {
  const { program } = compile("", ["lib.esnext.full.d.ts", "lib.webworker.d.ts"]);
  const declarations = program.getSourceFiles().flatMap((file) => file.statements);
  const declaresType = (node) =>
    ts.isInterfaceDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) ||
    ts.isClassDeclaration(node);
  return new Set(declarations.filter(declaresType).map((node) => node.name.text));
}

/** Every word that the compiler's scanner knows. */
export function keywords() {
  const { FirstKeyword, LastKeyword } = ts.SyntaxKind;
  const length = LastKeyword - FirstKeyword + 1;
  return Array.from({ length }, (_, offset) => ts.tokenToString(FirstKeyword + offset));
}

/** An answer as declarations, with `Args` and `Result` for its input and output. */
export function declarations({ inputTypeScript, outputTypeScript, typeScriptDefinitions }) {
  const types = Object.entries(typeScriptDefinitions);
  if (inputTypeScript) types.push(["$Args", inputTypeScript], ["$Result", outputTypeScript]);
  return types.map(([name, type]) => `type ${name} = ${type};`).join(" ");
}

/** The errors in `sources`: `[label, one line of TypeScript]` pairs, each in a scope of its own. */
export function typeErrors(sources) {
  const text = sources.map(([, source]) => `{ ${source} }`).join("\n");
  const { file, program } = compile(`${text}\nexport {};`, ["lib.es5.d.ts"]);
  const errors = [
    ...program.getSyntacticDiagnostics(file),
    ...program.getSemanticDiagnostics(file),
  ];
  return errors.map(({ start, messageText }) => {
    const [label] = sources[file.getLineAndCharacterOfPosition(start).line] ?? [];
    const message = ts.flattenDiagnosticMessageText(messageText, " ");
    return `${label}: ${message} At: ${text.slice(start, start + 60)}`;
  });
}
