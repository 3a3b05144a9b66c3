#!/usr/bin/env node
import { setUp } from './launch.mjs';
import { runProgram } from './run-program.mjs';

await setUp();
await runProgram('cli');
