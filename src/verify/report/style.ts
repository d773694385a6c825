import { markup } from './markup.ts';

export const style = markup`
:root { color-scheme: light dark;
  --ink: light-dark(#1c2430, #e3e8ef); --soft: light-dark(#5a6675, #9aa7b8); --line: light-dark(#dbe1e8, #323b48);
  --page: light-dark(#fff, #14181f); --panel: light-dark(#f5f7fa, #1c222b);
  --good: light-dark(#17753f, #5fd08d); --bad: light-dark(#c0271d, #ff8a80); --warn: light-dark(#8f5f00, #f0c05a);
  --write: light-dark(#2563c9, #79adff) }
body { margin: 0 auto; padding: 2rem 1rem 4rem; max-width: 64rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.7rem } h2 { margin: 2.2rem 0 .6rem; font-size: 1.2rem } h3 { margin: 0; font-size: 1rem }
p { margin: .35rem 0 } a { color: inherit } small, .soft { color: var(--soft) }
code, pre, .timeline, .log { font: 12.5px/1.5 ui-monospace, monospace }
pre { margin: .5rem 0; padding: .5rem .7rem; background: var(--panel); border-radius: 4px; white-space: pre-wrap }
.repeat { user-select: all }
table { width: 100%; border-collapse: collapse; margin: .6rem 0 }
th, td { padding: .25rem .6rem .25rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line) }
.count { text-align: right; white-space: nowrap; width: 1% } .log td:last-child { white-space: nowrap; width: 1% }
.log .action { background: var(--panel) }
article { margin: 1rem 0; padding: .8rem 1rem; border: 1px solid var(--line); border-left: 4px solid var(--bad); border-radius: 4px }
details { padding: .25rem 0 } section > details { border-bottom: 1px solid var(--line) } summary { cursor: pointer }
.badge { display: inline-block; min-width: 6.5rem; font-weight: 600; color: var(--warn) }
.badge.passed { color: var(--good) } .badge.failed { color: var(--bad) }
.timeline { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 0 1rem; margin: .6rem .5rem .6rem 0 }
.lane { position: relative; background: linear-gradient(var(--line) 0 0) center / 100% 1px no-repeat }
.axis { display: flex; justify-content: space-between; color: var(--soft) }
i { display: inline-block; box-sizing: border-box; width: 10px; height: 10px; border-radius: 50%; background: var(--write) }
.lane i { position: absolute; top: 50%; margin: -5px }
i.none { background: var(--page); border: 2px solid var(--warn) }
i.failed, i.refused { background: var(--bad); border-radius: 0 } i.refused { rotate: 45deg }
i.action { background: var(--ink); border-radius: 0; clip-path: polygon(0 0, 100% 0, 50% 100%) }
.legend i { margin: 0 .3rem 0 .9rem }
`;
