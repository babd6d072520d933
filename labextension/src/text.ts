/** Positions and edits in a text. Reports count code points, where JavaScript and CodeMirror count UTF-16 units. */
import type { Edit, Span } from './report';

export type Extent = Omit<Span, 'cell' | 'path'>;
export type TextEdit = Omit<Edit, 'cell' | 'path'>;

/** Offsets in UTF-16 units. */
export interface Range {
  from: number;
  to: number;
}

export interface Splice extends Range {
  insert: string;
}

const LINE_END = /\r\n|\r|\n/g;
const BOM = '\ufeff';

export function withNewlines(text: string, lineEnd = '\n'): string {
  return text.replace(LINE_END, lineEnd);
}

export function unitsBefore(line: string, column: number): number {
  return [...line].slice(0, column).join('').length;
}

/** A text as Python reads it: in lines, whatever ends them, and without a byte order mark. */
export class Text {
  readonly lines: string[];
  readonly lineEnds: string[];
  private readonly starts: number[];

  constructor(readonly value: string) {
    const start = value.startsWith(BOM) ? 1 : 0;
    const ends = [...value.matchAll(LINE_END)];
    this.lines = value.slice(start).split(LINE_END);
    this.lineEnds = ends.map(([end]) => end);
    this.starts = [start, ...ends.map(end => end.index + end[0].length)];
  }

  range(extent: Extent): Range | null {
    const from = this.offset(extent.line, extent.column);
    const to = this.offset(extent.end_line, extent.end_column);
    return from === null || to === null || from > to ? null : { from, to };
  }

  extent({ from, to }: Range): Extent {
    const [line, column] = this.position(from);
    const [end_line, end_column] = this.position(to);
    return { line, column, end_line, end_column };
  }

  /** Null unless the text that the edit expects is there. */
  splice(edit: TextEdit): Splice | null {
    const range = this.range(edit);
    if (!range || withNewlines(this.value.slice(range.from, range.to)) !== withNewlines(edit.old)) {
      return null;
    }
    return { ...range, insert: withNewlines(edit.new, this.lineEnds[edit.line - 1] ?? this.lineEnds.at(-1)) };
  }

  /** In order. Null unless each edit fits and no two conflict. */
  splices(edits: TextEdit[]): Splice[] | null {
    const splices = edits.map(edit => this.splice(edit));
    return splices.every(splice => splice !== null) ? combine(splices) : null;
  }

  edit(splice: Splice): TextEdit {
    return { ...this.extent(splice), old: this.value.slice(splice.from, splice.to), new: splice.insert };
  }

  private offset(line: number, column: number): number | null {
    const text = this.lines[line - 1];
    return text === undefined || column > [...text].length ? null : this.starts[line - 1]! + unitsBefore(text, column);
  }

  private position(offset: number): [line: number, column: number] {
    const index = this.starts.findLastIndex(start => start <= offset);
    return [index + 1, [...this.value.slice(this.starts[index], offset)].length];
  }
}

/** The splices in order, each one once; null if two overlap or start at the same place. */
export function combine(splices: Splice[]): Splice[] | null {
  const combined: Splice[] = [];
  for (const splice of splices.toSorted((a, b) => a.from - b.from)) {
    const last = combined.at(-1);
    if (!last || (splice.from > last.from && splice.from >= last.to)) {
      combined.push(splice);
    } else if (splice.from !== last.from || splice.to !== last.to || splice.insert !== last.insert) {
      return null;
    }
  }
  return combined;
}

export function applySplices(text: string, splices: Splice[]): string {
  return splices.reduceRight((text, { from, to, insert }) => text.slice(0, from) + insert + text.slice(to), text);
}

/** The splices that turn the spliced text back into `before`. */
export function invert(before: string, splices: Splice[]): Splice[] {
  const reverse: Splice[] = [];
  let growth = 0;
  for (const { from, to, insert } of splices) {
    const splice = { from: from + growth, to: from + growth + insert.length, insert: before.slice(from, to) };
    const last = reverse.at(-1);
    if (last?.to === splice.from) {
      // Undoing a deletion would otherwise start at the same place as its neighbour.
      last.to = splice.to;
      last.insert += splice.insert;
    } else {
      reverse.push(splice);
    }
    growth += insert.length - (to - from);
  }
  return reverse;
}
