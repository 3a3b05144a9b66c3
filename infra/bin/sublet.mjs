#!/usr/bin/env node
import { setUp } from './launch.mjs';
import { runProgram } from './programs.mjs';

await setUp();
await runProgram('cli');
