import { buildDashboardIfStale } from './stack/dashboard.ts';

// To standard error, since `npm pack --json` shares its standard output with this.
await buildDashboardIfStale({ report: console.error });
