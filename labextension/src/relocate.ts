/** Finds lines again in a text that may have changed around them. When in doubt it finds nothing. */
import { applySplices, combine, invert, Text, withNewlines, type Extent, type Splice, type TextEdit } from './text';

const MAX_CONTEXT = 20;

/** Where the extent stands now, if the lines that it touches are intact and cannot be taken for others. */
export function relocate(original: string[], lines: string[], extent: Extent): Extent | null {
  if (original.every((line, index) => line === lines[index])) {
    return extent;
  }
  // An extent that ends at the start of a line does not touch that line.
  const last = extent.end_column === 0 && extent.end_line > extent.line ? extent.end_line - 1 : extent.end_line;
  const found = findLines(original, lines, extent.line - 1, last - extent.line + 1);
  if (found === null) {
    return null;
  }
  const shift = found + 1 - extent.line;
  return { ...extent, line: extent.line + shift, end_line: extent.end_line + shift };
}

/** What takes the splices of `before` back out of `now`, byte for byte. Null if a line that they wrote has changed. */
export function reverse(before: string, splices: Splice[], now: string): Splice[] | null {
  const [patched, text] = [new Text(applySplices(before, splices)), new Text(now)];
  const inverse = invert(before, splices);
  if (now === patched.value) {
    return inverse;
  }
  // An editor that saves a file gives all its lines one kind of end.
  const isConverted = new Set(patched.lineEnds).size > 1 || patched.lineEnds[0] !== text.lineEnds[0];
  const keepsLineEnds = !isConverted || new Set(text.lineEnds).size > 1;
  const found: Splice[] = [];
  for (const original of inverse) {
    const edit = patched.edit(original);
    const extent = relocate(patched.lines, text.lines, edit);
    const splice = extent && text.splice({ ...edit, ...extent });
    // Out of order, they may be copies: a patch that wraps a function repeats its first lines further down.
    if (!splice || splice.from < (found.at(-1)?.from ?? 0)) {
      return null;
    }
    if (standsBeside(text, splice) && !standsBeside(patched, original)) {
      continue;
    }
    if (joinsBlock(edit) && codeAbove(patched.lines, edit.line) !== codeAbove(text.lines, extent.line)) {
      return null;
    }
    found.push(keepsLineEnds ? { ...splice, insert: original.insert } : splice);
  }
  return combine(found);
}

function findLines(original: string[], lines: string[], first: number, count: number): number | null {
  const block = original.slice(first, first + count);
  const occurrences = (within: string[]) =>
    within.flatMap((_, start) => (block.every((line, index) => line === within[start + index]) ? [start] : []));
  const twins = occurrences(original).filter(start => start !== first);
  const candidates = occurrences(lines);

  for (let depth = 0; depth <= MAX_CONTEXT; depth++) {
    const above = neighbours(original, first - 1, -1, depth);
    const below = neighbours(original, first + count, 1, depth);
    const fits = (within: string[], start: number) =>
      startsWith(neighbours(within, start - 1, -1, depth), above) &&
      startsWith(neighbours(within, start + count, 1, depth), below);
    const fitting = candidates.filter(start => fits(lines, start));
    if (fitting.length <= 1 && !twins.some(start => fits(original, start))) {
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
function standsBeside({ value }: Text, { from, to, insert }: Splice): boolean {
  return from === to && (value.startsWith(insert, from) || value.endsWith(insert, from));
}

/** Indented lines that are put in before a line belong to the code above it. */
function joinsBlock(edit: TextEdit): boolean {
  return edit.old === '' && edit.column === 0 && /^\n*[ \t]/.test(withNewlines(edit.new));
}

function codeAbove(lines: string[], line: number): string | undefined {
  return lines.slice(0, line - 1).findLast(text => /^\s*[^\s#]/.test(text));
}
