import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontSizes: { xs: '0.75rem', sm: '0.84375rem', md: '0.875rem', lg: '1rem', xl: '1.125rem' },
  headings: {
    fontWeight: '600',
    sizes: {
      h1: { fontSize: '1.375rem', lineHeight: '1.3' },
      h2: { fontSize: '0.9375rem', lineHeight: '1.4' },
      h3: { fontSize: '0.84375rem', lineHeight: '1.4' },
    },
  },
  primaryColor: 'accent',
  primaryShade: 6,
  colors: {
    accent: [
      '#eef0fe',
      '#dfe3fc',
      '#c1c8f8',
      '#a3adf5',
      '#8b98f2',
      '#5b6ee8',
      '#4353d6',
      '#3845b8',
      '#2f3a99',
      '#262e73',
    ],
    danger: [
      '#fef1f0',
      '#fde0de',
      '#fbc0bc',
      '#f89c96',
      '#f5837c',
      '#e0524a',
      '#c4302b',
      '#a82622',
      '#8c201d',
      '#6b1a18',
    ],
    dark: [
      '#e4e7ec',
      '#c3c8d1',
      '#9ba3b0',
      '#6f7785',
      '#333944',
      '#272c35',
      '#1d2128',
      '#16191f',
      '#101217',
      '#0b0c10',
    ],
  },
  defaultRadius: 6,
  cursorType: 'pointer',
  respectReducedMotion: true,
  components: {
    Button: { defaultProps: { variant: 'default', fw: 500 } },
    Checkbox: { defaultProps: { radius: 4 } },
    Tooltip: {
      defaultProps: {
        multiline: true,
        maw: 280,
        fz: 'xs',
        events: { hover: true, focus: true, touch: true },
      },
    },
    InputWrapper: {
      defaultProps: { inputWrapperOrder: ['label', 'input', 'error', 'description'] },
    },
  },
});

/** The defaults for these fall short of WCAG's contrast. */
export const readableColours: CSSVariablesResolver = () => {
  const shared = {
    '--mantine-color-dimmed': 'var(--text-muted)',
    '--mantine-color-placeholder': 'var(--text-muted)',
    '--mantine-color-error': 'var(--bad)',
    '--mantine-color-text': 'var(--text)',
    '--mantine-color-anchor': 'var(--accent)',
  };
  return { variables: {}, light: shared, dark: shared };
};
