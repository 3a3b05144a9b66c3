import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

const tests = ['**/*.{test,cases}.{ts,tsx}', 'tests/e2e/**', '**/*.config.{js,ts}', '.*.js'];

export default defineConfig(
  globalIgnores(['**/dist', '.data', '.cache', 'test-results', 'web/src/api/generated.ts']),
  // AssemblyScript has types of its own, which its compiler checks.
  globalIgnores(['firmware/{sdk,examples}/assemblyscript']),
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      curly: ['error', 'multi-line'],
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-nested-ternary': 'error',
      // The type checker knows the globals.
      'no-undef': 'off',
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  { files: ['web/src/**'], extends: [reactHooks.configs.flat.recommended] },
  { files: tests, extends: [typescript.configs.disableTypeChecked] },
);
