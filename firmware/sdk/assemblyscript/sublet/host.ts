// The host calls as the device offers them. Programs use the safer forms in index.ts.

@external('sublet', 'yield')
export declare function yieldTurn(): void;

@external('sublet', 'sleep_ms')
export declare function sleepMs(durationMs: u32): void;

@external('sublet', 'time_ms')
export declare function timeMs(): i64;

@external('sublet', 'uptime_us')
export declare function uptimeUs(): i64;

@external('sublet', 'random')
export declare function random(address: usize, size: usize): void;

@external('sublet', 'log')
export declare function log(address: usize, size: usize): void;

@external('sublet', 'keep')
export declare function keep(address: usize, size: usize): bool;
