const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["build*/", ".venv/"] },
  js.configs.recommended,
  { files: ["eslint.config.js"], languageOptions: { sourceType: "commonjs" } },
  { files: ["bench/**/*.js"], languageOptions: { globals: { console: "readonly", process: "readonly" } } },
  { files: ["app/dashboard/web/**/*.js"], languageOptions: { globals: globals.browser } },
];
