export interface ProcessRow {
  id: string;
  host: string;
  roles: string[];
  started_at: Date;
  seen_at: Date;
  ingest_lag_seconds: number | null;
}

declare module '../platform/database.ts' {
  interface Tables {
    processes: ProcessRow;
  }
}
