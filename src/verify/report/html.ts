import type { Entry, Report, TestResult } from '../result.ts';
import { pooled } from '../state.ts';
import { type Markup, markup } from './markup.ts';
import { style } from './style.ts';
import {
  type CheckSummary,
  type Distinct,
  distinctFindings,
  formatAnswer,
  formatEntry,
  headline,
  seconds,
  summarize,
} from './summary.ts';

const OUTCOMES = { passed: 'passed', failed: 'failed', skipped: 'not run', broken: 'could not run' };

const OPEN_EVIDENCE = 12;

/** One page with no script, which loads nothing. */
export function toHtml(report: Report): string {
  const checks = summarize(report);
  const findings = distinctFindings(report);
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${report.resource}: keelson verify</title>
<style>${style}</style>
<p class="soft">keelson verify</p>
<h1>${report.resource}</h1>
<p>${headline(report)}</p>
<p><code class="soft">${report.command.join(' ')}</code></p>
<table>
<tr><th>Check<th>Result<th class="count">Passed<th class="count">Failed<th class="count">Not run
${checks.map(checkRow)}</table>
${findings.length > 0 && markup`<h2>Findings</h2>${findings.map(findingCard)}`}
${checks.map(checkSection)}
</html>
`.text;
}

function checkRow({ check, title, verdict, passed, failed, notRun }: CheckSummary): Markup {
  const counts = [passed, failed, notRun].map((count) => markup`<td class="count">${count}`);
  return markup`<tr><td><a href="#${check}">${title}</a><td><span class="badge ${verdict}">${verdict}</span>${counts}\n`;
}

function findingCard({ subject, message, details, evidence, tests }: Distinct): Markup {
  const [test] = tests;
  return markup`<article>
<h3>${subject}</h3>
<p>${message}</p>
${details.length > 0 && markup`<pre>${details.join('\n')}</pre>`}
${timeline(test.timeline)}
<details${evidence.length <= OPEN_EVIDENCE && ' open'}><summary>The requests that show it</summary>${log(evidence)}</details>
<p><small>Found by ${tests.map(({ id }) => id).join(', ')}. To repeat it:</small></p>
<pre class="repeat">${test.repeat}</pre>
</article>\n`;
}

function checkSection({ check, title, tests }: CheckSummary): Markup {
  const content =
    tests.length > 0 ? tests.map(testDetails) : markup`<p class="soft">Not selected for this run.</p>`;
  return markup`<section id="${check}"><h2>${title}</h2>${content}</section>\n`;
}

function testDetails(test: TestResult): Markup {
  const note = test.outcome === 'failed' ? test.findings.map(({ message }) => message)[0] : test.note;
  return markup`<details><summary><span class="badge ${test.outcome}">${OUTCOMES[test.outcome]}</span>
<code>${test.id}</code> <small>${seconds(test.tookMs)}${note && ` · ${note}`}</small></summary>
${test.timeline.length > 0 && [timeline(test.timeline), log(test.timeline)]}
<pre class="repeat">${test.repeat}</pre></details>\n`;
}

/** A lane for each object, with a mark for each request. */
function timeline(entries: Entry[]): Markup {
  const [start = 0, end = 0] = [entries[0]?.at, entries.at(-1)?.at];
  const mark = (entry: Entry): Markup => {
    const left = ((100 * (entry.at - start)) / Math.max(end - start, 1)).toFixed(1);
    const look = entry.type === 'action' ? 'action' : entry.effect;
    return markup`<i class="${look}" style="left:${left}%" title="${formatEntry(entry)[0]?.trim()}"></i>`;
  };
  const laneOf = (entry: Entry): string =>
    entry.type === 'action'
      ? 'the test'
      : entry.object.startsWith('events/')
        ? pooled(entry.object)
        : entry.object;
  const lanes = [...Map.groupBy(entries, laneOf)].map(
    ([name, own]) => markup`<span>${name}</span><span class="lane">${own.map(mark)}</span>`,
  );
  return markup`<div class="timeline">${lanes}<span></span><span class="axis"><span>${seconds(start)}</span><span>${seconds(end)}</span></span></div>
<small class="legend"><i class="action"></i>the test <i></i>a change <i class="none"></i>changed nothing <i class="failed"></i>failed <i class="refused"></i>refused</small>`;
}

function log(entries: Entry[]): Markup {
  const row = (entry: Entry): Markup => {
    const time = markup`<td class="count soft">${seconds(entry.at)}`;
    if (entry.type === 'action') return markup`<tr class="action">${time}<td>${entry.text}<td>`;
    const details = entry.details.map((detail) => markup`<div class="soft">${detail}</div>`);
    return markup`<tr>${time}<td>${entry.method} ${entry.path}${details}<td>${formatAnswer(entry)}`;
  };
  return markup`<table class="log">${entries.map(row)}</table>`;
}
