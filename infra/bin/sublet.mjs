#!/usr/bin/env node
import { launch } from './launch.mjs';

await launch('infra/src/cli.ts');
