const regions = new Intl.DisplayNames('en', { type: 'region' });

export function countryName(code: string): string {
  return regions.of(code) ?? code;
}
