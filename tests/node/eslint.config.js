// It is run from the repository's root, so that it sees the console's script and the example verifier too.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["tests/**", "examples/**", "packaging/**"], languageOptions: { globals: globals.node } },
  { files: ["console/**"], languageOptions: { globals: globals.browser } },
];
