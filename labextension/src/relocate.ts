/** Finds quoted lines again in a text that may have changed. When in doubt it finds nothing. */
import { quotedLines, type Quote } from './report';
import { combine, Text, type Extent, type Splice, type TextEdit } from './text';

/** A text as it was: all of it, or lines with holes between them. */
export interface Original {
  lines: string[];
  whole: boolean;
}

/** The unquoted part of a file may hold the same line again, so there a line counts only with its neighbours. */
const EXCERPT_CONTEXT = 3;
const MAX_CONTEXT = 20;

export function originalOf(quote: Quote): Original {
  return { lines: quotedLines(quote), whole: quote.path === null };
}

/** Where the extent stands now, if the lines that it touches are intact and cannot be taken for others. */
export function relocate(original: Original, text: Text, extent: Extent): Extent | null {
  if (isUnchanged(original, text)) {
    return extent;
  }
  // An extent that ends at the start of a line does not touch that line.
  const last = extent.end_column === 0 && extent.end_line > extent.line ? extent.end_line - 1 : extent.end_line;
  const found = findLines(original, text.lines, extent.line - 1, last - extent.line + 1);
  if (found === null) {
    return null;
  }
  const shift = found + 1 - extent.line;
  return { ...extent, line: extent.line + shift, end_line: extent.end_line + shift };
}

/** The edits as splices of the present text, less insertions that it has already. Null if any does not fit. */
export function relocateEdits(original: Original, text: Text, edits: TextEdit[]): Splice[] | null {
  const quoted = new Text(original.lines.join('\n'));
  const splices: Splice[] = [];
  for (const edit of edits.toSorted((a, b) => a.line - b.line || a.column - b.column)) {
    const extent = relocate(original, text, edit);
    const splice = extent && text.splice({ ...edit, ...extent });
    // Out of order, they may be copies: a patch that wraps a function repeats its first lines further down.
    if (!splice || splice.from < (splices.at(-1)?.from ?? 0)) {
      return null;
    }
    if (standsBeside(text, splice) && !standsBeside(quoted, quoted.splice(edit))) {
      continue;
    }
    if (joinsBlock(edit) && codeAbove(original.lines, edit.line) !== codeAbove(text.lines, extent.line)) {
      return null;
    }
    splices.push(splice);
  }
  return combine(splices);
}

function isUnchanged({ lines, whole }: Original, text: Text): boolean {
  return (
    lines.every((line, index) => line === text.lines[index]) &&
    (!whole || !text.lines.slice(lines.length).some(Boolean))
  );
}

function findLines(original: Original, lines: string[], first: number, count: number): number | null {
  const block = Array.from({ length: count }, (_, index) => original.lines[first + index]);
  const occurrences = (within: string[]) =>
    within.flatMap((_, start) => (block.every((line, index) => line === within[start + index]) ? [start] : []));
  const twins = occurrences(original.lines).filter(start => start !== first);
  const candidates = occurrences(lines);

  for (let depth = original.whole ? 0 : EXCERPT_CONTEXT; depth <= MAX_CONTEXT; depth++) {
    const above = neighbours(original.lines, first - 1, -1, depth);
    const below = neighbours(original.lines, first + count, 1, depth);
    const fits = (within: string[], start: number) =>
      startsWith(neighbours(within, start - 1, -1, depth), above) &&
      startsWith(neighbours(within, start + count, 1, depth), below);
    const fitting = candidates.filter(start => fits(lines, start));
    if (fitting.length <= 1 && !twins.some(start => fits(original.lines, start))) {
      return fitting[0] ?? null;
    }
  }
  return null;
}

/** Up to `depth` lines in one direction, comments aside. */
function neighbours(lines: string[], start: number, step: 1 | -1, depth: number): string[] {
  const found: string[] = [];
  for (let index = start; found.length < depth && lines[index] !== undefined; index += step) {
    if (!/^\s*#/.test(lines[index]!)) {
      found.push(lines[index]!);
    }
  }
  return found;
}

function startsWith(lines: string[], prefix: string[]): boolean {
  return prefix.every((line, index) => line === lines[index]);
}

/** Whether the splice is an insertion whose text is next to its place already. */
function standsBeside({ value }: Text, splice: Splice | null): boolean {
  if (!splice) {
    return false;
  }
  const { from, to, insert } = splice;
  return from === to && (value.startsWith(insert, from) || value.endsWith(insert, from));
}

/** Indented lines that are put in before a line belong to the code above it. */
function joinsBlock(edit: TextEdit): boolean {
  return edit.old === '' && edit.column === 0 && /^\n*[ \t]/.test(edit.new);
}

function codeAbove(lines: string[], line: number): string | undefined {
  return lines.slice(0, line - 1).findLast(text => text !== undefined && /^\s*[^\s#]/.test(text));
}
