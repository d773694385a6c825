import { expect, test } from 'vitest';
import { catalog, loadOperators } from './catalog.ts';
import { operators } from './index.ts';

test.each(Object.keys(catalog))(
  '%s loads every operator of that group, and not all the others',
  async (group) => {
    const loaded = await loadOperators([group]);
    expect(loaded.map(({ api }) => api.group)).toContain(group);
    expect(loaded).toEqual(expect.arrayContaining(operators.filter(({ api }) => api.group === group)));
    expect(loaded.length).toBeLessThan(operators.length);
  },
);
