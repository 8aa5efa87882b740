// Paths are from the top of the repository, where make runs ESLint.

import { globSync, readFileSync } from "node:fs";
import css from "@eslint/css";
import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";
import { defineConfig } from "eslint/config";
import globals from "globals";

/** As the page and docs/html.md promise. analyze/html/tsconfig.json has it too. */
const BROWSER_YEAR = 2023;
const STYLES = "analyze/html/styles/**/*.css";
const FLAME_SCRIPT = "analyze/export/flame/flame.js";
const SET_BY_SCRIPT = ["--share", "--heat"];

const variables = new Set([
  ...SET_BY_SCRIPT,
  ...globSync(STYLES).flatMap((path) => readFileSync(path, "utf8").match(/--[\w-]+(?=:)/g) ?? []),
]);

/** The style sheets are joined into one, but @eslint/css knows only the variables of the file at hand. */
const definedVariables = {
  create: (context) => ({
    Declaration(node) {
      for (const [, name] of context.sourceCode.getText(node).matchAll(/var\(\s*(--[\w-]+)/g)) {
        if (!variables.has(name)) context.report({ node, message: `${name} is not defined.` });
      }
    },
  }),
};

export default defineConfig(
  {
    files: ["**/*.js"],
    extends: [js.configs.recommended],
    plugins: { stylistic },
    rules: {
      "curly": ["error", "multi-line"],
      "eqeqeq": "error",
      "logical-assignment-operators": "error",
      "max-lines-per-function": ["error", 50],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-nested-ternary": "error",
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "stylistic/max-len": ["error", 120],
      "stylistic/no-extra-semi": "error",
      "stylistic/no-mixed-spaces-and-tabs": "error",
      "stylistic/no-trailing-spaces": "error",
      "stylistic/quotes": ["error", "double"],
      "stylistic/semi": "error",
    },
  },
  {
    files: ["analyze/**/*.js"],
    languageOptions: { ecmaVersion: BROWSER_YEAR, globals: globals.browser },
  },
  {
    // One function holds the whole script, to keep its names out of the window's.
    files: [FLAME_SCRIPT],
    languageOptions: { sourceType: "script" },
    rules: { "max-lines-per-function": "off" },
  },
  {
    files: [STYLES],
    language: "css/css",
    extends: [css.configs.recommended],
    plugins: { page: { rules: { "defined-variables": definedVariables } } },
    rules: {
      "css/no-invalid-properties": ["error", { allowUnknownVariables: true }],
      // The page works without these three where a browser lacks them.
      "css/use-baseline": [
        "error",
        { available: BROWSER_YEAR, allowProperties: ["resize", "scrollbar-gutter", "user-select"] },
      ],
      "page/defined-variables": "error",
    },
  },
);
