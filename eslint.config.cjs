const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  {ignores: ['dist']},
  js.configs.recommended,
  {files: ['daemon/**'], languageOptions: {globals: globals.browser}},
  {files: ['tests/interop/**', '*.cjs'], languageOptions: {sourceType: 'commonjs', globals: globals.node}},
];
