// node lint_styles.js FILE.css...: syntax, unknown properties, bad values and undefined variables.

const { readFileSync } = require("fs");
const { generate, lexer, parse, walk } = require("css-tree");

const SET_BY_SCRIPT = ["--share", "--heat"];

const files = process.argv.slice(2).map((path) => ({ path, text: readFileSync(path, "utf8") }));
const defined = [...SET_BY_SCRIPT, ...files.flatMap(({ text }) => text.match(/--[\w-]+(?=:)/g) ?? [])];

/**
 * @param {string} path
 * @param {number} line
 * @param {string} message
 */
function complain(path, line, message) {
  console.error(`${path}:${line}: ${message}`);
  process.exitCode = 1;
}

for (const { path, text } of files) {
  const sheet = parse(text, { positions: true, onParseError: (error) => complain(path, error.line, error.message) });
  walk(sheet, (node) => {
    if (node.type !== "Declaration" || node.property.startsWith("--")) return;
    const variables = generate(node.value).match(/--[\w-]+/g) ?? [];
    // A value with variables cannot be matched against the grammar.
    const error = variables.length ? lexer.checkPropertyName(node.property) : lexer.matchDeclaration(node).error;
    if (error) complain(path, node.loc.start.line, `${node.property}: ${error.rawMessage ?? error.message}`);
    for (const name of variables.filter((each) => !defined.includes(each))) {
      complain(path, node.loc.start.line, `${name} is not defined`);
    }
  });
}
