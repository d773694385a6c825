import type { Hooks } from '../../../index.ts';
import type { Settings } from '../settings.ts';
import { drain } from './drain.ts';
import { forget } from './forget.ts';
import { join } from './join.ts';
import { health, observe, type View } from './observe.ts';
import { steer } from './steer.ts';

export const hooks: Hooks<Settings, View> = { observe, health, steer, join, drain, forget };
