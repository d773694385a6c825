import { expect, test } from 'vitest';
import { runTemplate } from './go-template.ts';

const data = { Name: 'a<b', Nodes: { 2: 'two', 10: 'ten' }, None: {}, Single: { On: true, Off: false } };

test.each([
  ['x {{ .Name }} y', 'x a&#60;b y'],
  ['x \n{{- $n := .Nodes -}}\n {{ range $i, $host := $n }}{{ $i }}={{ $host }};{{ end }}', 'x10=ten;2=two;'],
  ['{{ range .Nodes }}{{ . }}{{ $.Single.On }} {{ end }}', 'tentrue twotrue '],
  ['{{ range .None }}x{{ else }}none{{ end }}{{/* unseen */}}', 'none'],
  ['{{ if and .Single.On .Single.Off }}a{{ else if not .Single.Off }}b{{ else }}c{{ end }}', 'b'],
  ['{{ if eq .Name "x y" }}a{{ else }}{{ or .Single.Off "b" }}{{ end }}', 'b'],
])('%s', (template, result) => {
  expect(runTemplate(template, data)).toBe(result);
});

test.each([
  ['{{ .Spec.Nodes }}', '.Spec.Nodes is not supported'],
  ['{{ .constructor }}', '.constructor is not supported'],
  ['{{ printf "%s" .Name }}', 'printf'],
  ['{{ if .Name }}', 'has no {{ end }}'],
  ['{{ end }}', 'closes nothing'],
  ['{{ .Name', 'no closing'],
  ['{{ if .Name }}'.repeat(1000), 'nested deeper'],
  [`${'{{ range $.Nodes }}'.repeat(19)}x${'{{ end }}'.repeat(19)}`, 'more than'],
])('refuses a template that it cannot run (%#)', (template, message) => {
  expect(() => runTemplate(template, data)).toThrow(message);
});
