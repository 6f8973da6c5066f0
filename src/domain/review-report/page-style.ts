export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1c2128; --muted: #57606a; --border: #dfe3e8; --code: #eef0f3; --link: #0a5cc2;
  --good: #17692f; --good-background: #e2f5e7; --warn: #7d5200; --warn-background: #fdf1cf; --bad: #b3202a; --bad-background: #fde8e8;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1217; --card: #181c23; --text: #e4e8ee; --muted: #9ba5b1; --border: #2c333d; --code: #252b34; --link: #74b3ff;
    --good: #6fd68a; --good-background: #15301f; --warn: #ecc15a; --warn-background: #352b11; --bad: #ff9591; --bad-background: #3c1b1d;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", "Liberation Sans", sans-serif;
}
main { max-width: 56rem; margin: 0 auto; padding: 2rem 1.25rem 3rem; }
h1 { margin: .25rem 0 .4rem; font-size: 1.6rem; line-height: 1.25; }
h2 { margin: 1.6rem 0 .5rem; font-size: 1rem; }
p { margin: 0; }
a { color: var(--link); }
code, pre { font-family: ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; font-size: .87em; }
code { direction: ltr; unicode-bidi: isolate; padding: .1em .3em; border-radius: 4px; background: var(--code); }
pre { margin: .4rem 0 0; padding: .7rem .8rem; max-height: 22rem; overflow: auto; border-radius: 6px; background: var(--code); }
.good { --tone: var(--good); --tone-background: var(--good-background); }
.warn { --tone: var(--warn); --tone-background: var(--warn-background); }
.bad { --tone: var(--bad); --tone-background: var(--bad-background); }
.plain { --tone: var(--muted); --tone-background: var(--code); }
.meta, .detail, summary { color: var(--muted); font-size: .93em; }
.verdict { margin-top: 1.25rem; padding: .9rem 1.1rem; border-left: 4px solid var(--tone); border-radius: 8px; background: var(--tone-background); }
.verdict h2 { margin: 0 0 .15rem; color: var(--tone); font-size: 1.2rem; }
.reason { display: list-item; margin-inline-start: 1.1rem; font-weight: 600; }
.reason + :not(.reason) { margin-top: .4rem; }
.verdict code { padding: 0; background: none; }
.lead, .detail { white-space: pre-line; unicode-bidi: plaintext; }
.lead + ul { margin-top: .5rem; }
ul { margin: 0; padding: 0; list-style: none; border: 1px solid var(--border); border-radius: 8px; background: var(--card); }
li { display: grid; grid-template-columns: 8.25rem minmax(0, 1fr); gap: .25rem .75rem; align-items: baseline; padding: .55rem .9rem; }
li + li { border-top: 1px solid var(--border); }
.label { justify-self: start; padding: .1rem .55rem; border-radius: .7rem; background: var(--tone-background); color: var(--tone); font-size: .8rem; font-weight: 600; }
summary { width: fit-content; cursor: pointer; }
@media (max-width: 36rem) {
  main { padding: 1.25rem .75rem 2rem; }
  h1 { font-size: 1.3rem; }
  li { grid-template-columns: minmax(0, 1fr); }
}
`;
