import type { CheckName } from '../result.ts';
import type { Check } from './check.ts';
import { crashes } from './crashes.ts';
import { fields } from './fields.ts';
import { neighbours } from './neighbours.ts';
import { recovery } from './recovery.ts';
import { refusals } from './refusals.ts';
import { rest } from './rest.ts';
import { scaling } from './scaling.ts';

export const checks: Record<CheckName, Check> = {
  fields,
  rest,
  neighbours,
  refusals,
  scaling,
  crashes,
  recovery,
};
