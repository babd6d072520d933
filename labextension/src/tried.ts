/** The text that a report's patches were tried on, as far as the report tells. */
import { digest } from 'lib0/hash/sha256';

import { quotedLines, type Quote } from './report';
import { Revision } from './revision';

// Every keystroke has each patch planned again.
const revisions = new WeakMap<Quote, { now: string; revision: Revision | null }>();

/** Null for a file that has changed, if an older report quotes too little of it to tell where. */
export function revisionOf(quote: Quote, now: string): Revision | null {
  let known = revisions.get(quote);
  if (known?.now !== now) {
    const tried = triedText(quote, now);
    known = { now, revision: tried === null ? null : new Revision(tried, now) };
    revisions.set(quote, known);
  }
  return known.revision;
}

function triedText(quote: Quote, now: string): string | null {
  const lines = quotedLines(quote);
  if (quote.path === null) {
    return lines.join('\n');
  }
  if (sha256(now) === quote.sha256) {
    return now;
  }
  if (quote.statements.length === 0) {
    return null;
  }
  // The other quoted lines may start in the middle of a string or a bracket.
  const isWhole = (number: number) => quote.statements.some(([first, last]) => first <= number && number <= last);
  return lines.map((line, index) => (isWhole(index + 1) || /^\s*(#|$)/.test(line) ? line : '')).join('\n');
}

function sha256(text: string): string {
  return Array.from(digest(new TextEncoder().encode(text)), byte => byte.toString(16).padStart(2, '0')).join('');
}
