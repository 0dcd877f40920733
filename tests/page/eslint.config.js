import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  // Prettier wraps code to this width, but not comments or strings.
  { rules: { "max-len": ["error", 100] } },
  {
    files: ["tests/page/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  {
    files: ["src/render/html/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      // The scripts share one scope. tsc sees all of them, and checks that names exist.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      eqeqeq: "error",
      "no-nested-ternary": "error",
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "insertAdjacentHTML" },
      ],
    },
  },
];
