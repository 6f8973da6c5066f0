import { BUILD } from '../engine/build.js';

export const VERSION = BUILD.version;
