import { expect, test } from 'vitest';
import { element, optionalElement, toXml } from './xml.ts';

test('writes nested elements and leaves out what is absent', () => {
  const node = element('node', [element('port', 0), optionalElement('secure', undefined), false], {
    id: 1,
    zone: undefined,
  });
  expect(toXml(element('root', [node, element('empty')]))).toBe(
    '<root>\n  <node id="1">\n    <port>0</port>\n  </node>\n  <empty/>\n</root>\n',
  );
});

test('keeps markup in text and attributes as text', () => {
  expect(toXml(element('a', '</a><b>&amp;', { c: '"><d' }))).toBe(
    '<a c="&quot;>&lt;d">&lt;/a&gt;&lt;b&gt;&amp;amp;</a>\n',
  );
});

test.each(['b c', 'b><c', '#text', '@id', '?xml', ''])('refuses %j as a name', (name) => {
  expect(() => toXml(element('a', [element(name, 1)]))).toThrow(`/a/${name} cannot be written`);
});

test('refuses a control character without repeating the text', () => {
  expect(() => toXml(element('password', 'hunter\u0000'))).toThrow(/^\/password cannot(?!.*hunter)/);
});
