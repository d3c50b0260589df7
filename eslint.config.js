import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig(
  globalIgnores(["**/target/", "build/", ".wrangler/"]),
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "no-var": "error",
      "prefer-const": "error",
      "no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  // The Worker's entry file and the sandbox's own JavaScript have only the language's globals.
  { ignores: ["worker/**", "crates/**"], languageOptions: { globals: globals.nodeBuiltin } },
);
