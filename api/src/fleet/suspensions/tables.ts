declare module '../../platform/database.ts' {
  interface Tables {
    device_suspensions: {
      device_id: string;
      channel: string;
      strikes: number;
      started_at: Date;
      ends_at: Date;
      enforced_at: Date | null;
      released_at: Date | null;
    };
  }
}

export {};
