/** Carries spans and edits from the text that was tried over to the text as it is now. When in doubt it refuses. */
import { Outline, type Statement, type Token } from './python';
import { relocate } from './relocate';
import { applySplices, combine, Text, type Extent, type Range, type Splice, type TextEdit } from './text';

type Side = 'before' | 'after';

/** Two versions of one cell or file, both with "\n" line ends. */
export class Revision {
  private readonly tried: Outline;
  private readonly now: Outline;
  private readonly triedText: Text;
  private readonly nowText: Text;

  constructor(tried: string, now: string) {
    this.tried = Outline.of(tried);
    this.now = Outline.of(now);
    this.triedText = new Text(tried);
    this.nowText = new Text(now);
  }

  /** Whether each function or statement that the extent touches is unchanged, comments and layout aside. */
  isIntact(extent: Extent): boolean {
    const range = this.triedText.range(extent);
    return range !== null && this.keeps(range);
  }

  /** Where the extent stands now. Its line is followed even through other changes to its function. */
  follow(extent: Extent): Extent | null {
    const range = this.triedText.range(extent);
    if (!range) {
      return null;
    }
    const moved = this.keeps(range) && this.carryRange(range, '');
    if (moved) {
      return this.nowText.extent(moved);
    }
    const [statement] = this.tried.overlapping(range);
    const namesake = statement && this.namesake(statement);
    return namesake
      ? relocate(linesOf(this.triedText, statement), linesOf(this.nowText, namesake), extent)
      : relocate(this.triedText.lines, this.nowText.lines, extent);
  }

  /** Whether the code is what the edits would have made of it. */
  hasAlready(edits: TextEdit[]): boolean {
    const splices = this.triedText.splices(edits);
    const wanted = splices ? difference(this.tried, patched(this.tried, splices)) : [];
    return wanted.length > 0 && without(wanted, difference(this.tried, this.now)).length === 0;
  }

  /** The edits for the present text. Null unless they change the same code there, in the same way. */
  carry(edits: TextEdit[]): TextEdit[] | null {
    const wanted = this.triedText.splices(edits)?.filter(splice => !this.isImported(splice));
    const carried = wanted?.flatMap(splice => this.carrySplice(splice) ?? []) ?? [];
    const splices = carried.length === wanted?.length && combine(carried);
    if (!splices || !this.haveSameEffect(patched(this.tried, wanted), patched(this.now, splices))) {
      return null;
    }
    return splices.map(splice => this.nowText.edit(splice));
  }

  private haveSameEffect(expected: Outline, result: Outline): boolean {
    const added = expected.statements.filter(({ key }) => this.tried.withKey(key).length === 0);
    return (
      difference(this.tried, expected).join('\0') === difference(this.now, result).join('\0') &&
      // The user may have written a function of the same name since.
      added.every(({ key }) => result.withKey(key).length === expected.withKey(key).length)
    );
  }

  /** Whether the splice only adds imports that the user, or another patch, has added above it since. */
  private isImported({ from, to, insert }: Splice): boolean {
    const { statements } = Outline.of(insert);
    const isThere = ({ key, tokens }: Statement) =>
      ['import', 'from'].includes(tokens[0]!.text) && this.now.withKey(key).length > this.tried.withKey(key).length;
    return from === to && statements.length > 0 && statements.every(isThere);
  }

  private keeps(range: Range): boolean {
    return this.tried.overlapping(range).every(statement => this.namesake(statement)?.code === statement.code);
  }

  /** Statements of one key are told apart by their order, so one more or one fewer leaves none of them certain. */
  private namesake(statement: Statement): Statement | undefined {
    const [before, after] = [this.tried.withKey(statement.key), this.now.withKey(statement.key)];
    return before.length === after.length ? after[before.indexOf(statement)] : undefined;
  }

  private carrySplice(splice: Splice): Splice | null {
    const range = this.keeps(splice) && this.carryRange(splice, splice.insert);
    if (!range) {
      return null;
    }
    // Comments that the user has since written in the replaced text move to the lines above it.
    const replaced = this.tried.text.slice(splice.from, splice.to);
    const comments = this.now.comments.filter(
      ({ from, text }) => range.from <= from && from < range.to && !replaced.includes(text),
    );
    if (comments.length === 0) {
      return { ...range, insert: splice.insert };
    }
    const from = lineStart(this.now.text, range.from);
    const indent = /^[ \t]*/.exec(this.now.text.slice(from))![0];
    const kept = comments.map(({ text }) => `${indent}${text}\n`).join('');
    return { from, to: range.to, insert: kept + this.now.text.slice(from, range.from) + splice.insert };
  }

  private carryRange({ from, to }: Range, insert: string): Range | null {
    const { text } = this.tried;
    if (text === this.now.text) {
      return { from, to };
    }
    if (from < to) {
      const start = this.carryOffset(from, /^[ \t]*(#|\n)/.test(text.slice(from, to)) ? 'before' : 'after');
      const end = this.carryOffset(to, 'before');
      return start === null || end === null || start > end ? null : { from: start, to: end };
    }
    // An insertion goes with the code that it is written against, failing that with its other neighbour.
    const startsLine = !text.slice(lineStart(text, from), from).trim();
    const leadsCode = startsLine && /^[ \t]*\S/.test(text.slice(from));
    const endsBlock = from === lineStart(text, from) && /^\n*[ \t]+[^\s@].*\n$/s.test(insert);
    const sides: Side[] = leadsCode && !endsBlock ? ['after', 'before'] : ['before', 'after'];
    let offset = this.carryOffset(from, sides[0]!) ?? (startsLine ? this.carryOffset(from, sides[1]!) : null);
    if (offset !== null && !startsLine && insert.startsWith('\n')) {
      offset += /^([ \t]*#.*)?/.exec(this.now.text.slice(offset))![0].length; // a comment stays on its line
    }
    return offset === null ? null : { from: offset, to: offset };
  }

  /** An offset keeps its distance to the nearest token on one side, or else its place in that token's line. */
  private carryOffset(offset: number, side: Side): number | null {
    const [tried, now] = [this.tried.text, this.now.text];
    const pair = this.nearestToken(offset, side);
    if (!pair) {
      return null;
    }
    const [token, moved] = pair;
    if (token.from < offset && offset < token.to) {
      return moved.from + offset - token.from;
    }
    const isLineStart = offset === lineStart(tried, offset);
    if (side === 'after') {
      const gap = tried.slice(offset, token.from);
      const same = now.endsWith(gap, moved.from) ? moved.from - gap.length : moved.from;
      return isLineStart ? lineStart(now, same) : same;
    }
    const gap = tried.slice(token.to, offset);
    if (now.startsWith(gap, moved.to)) {
      return moved.to + gap.length;
    }
    return isLineStart ? now.indexOf('\n', moved.to) + 1 || null : moved.to;
  }

  /** The token around the offset or next to it, and the same token now, if its statement is unchanged. */
  private nearestToken(offset: number, side: Side): [Token, Token] | null {
    const nearest = (ranges: Range[]) =>
      side === 'after' ? ranges.findIndex(({ to }) => to > offset) : ranges.findLastIndex(({ from }) => from < offset);
    const statement = this.tried.statements[nearest(this.tried.statements)];
    const namesake = statement && this.namesake(statement);
    if (!statement || namesake?.code !== statement.code) {
      return null;
    }
    const index = nearest(statement.tokens);
    return [statement.tokens[index]!, namesake.tokens[index]!];
  }
}

function patched({ text }: Outline, splices: Splice[]): Outline {
  return Outline.of(applySplices(text, splices));
}

/** The statements that were removed and added, sorted. */
function difference(before: Outline, after: Outline): string[] {
  const codes = ({ statements }: Outline) => statements.map(({ code }) => code);
  const removed = without(codes(before), codes(after)).map(code => `-${code}`);
  const added = without(codes(after), codes(before)).map(code => `+${code}`);
  return [...removed, ...added].sort();
}

/** Each of `others` takes away one equal item. */
function without(items: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  others.forEach(other => counts.set(other, (counts.get(other) ?? 0) + 1));
  return items.filter(item => counts.set(item, (counts.get(item) ?? 0) - 1).get(item)! < 0);
}

function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** The text's lines, with those outside the statement blank. */
function linesOf(text: Text, statement: Statement): string[] {
  const { line, end_line } = text.extent(statement);
  return text.lines.map((content, index) => (line <= index + 1 && index < end_line ? content : ''));
}
