import type { Operator } from '../index.ts';
import { loadOperators } from './catalog.ts';

export const operators: Operator[] = await loadOperators();
