/** Just enough of Python's syntax to tell whether code has changed, comments and layout aside. */
import type { Range } from './text';

export interface Token extends Range {
  text: string;
}

/** A function with its decorators, the header of a class, or another statement outside every function. */
export interface Statement extends Range {
  /** What identifies it: a function's or class's full name, and otherwise its code. */
  key: string;
  /** The same for two texts of it that differ only in comments and layout. */
  code: string;
  tokens: Token[];
}

/** A logical line, which brackets and backslashes may spread over several lines of text. */
interface Line {
  /** How many blocks it is in; NaN if its indent matches none. */
  depth: number;
  tokens: Token[];
}

const STRING = /[a-z]{0,2}(?:("""|''')(?:\\.|.)*?(?:\1|$)|(["'])(?:\\.|[^\n])*?\2)/;
const TOKEN = new RegExp(
  `#[^\\n]*|\\\\?\\n|${STRING.source}|[\\p{ID_Continue}]+|[-+*/%@&|^<>=!:]=|\\*\\*|//|\\S`,
  'gisu',
);
const OPERAND = /^(?!(?:and|assert|await|elif|else|for|if|in|is|not|or|return|while|yield)$).*[\p{ID_Continue})\]]$/u;
const CLAUSES = ['elif', 'else', 'except', 'finally'];
const CACHE_SIZE = 200;

/** A text with "\n" line ends, read as statements. Text that is not valid Python still gets an outline. */
export class Outline {
  private static readonly cache = new Map<string, Outline>();
  readonly comments: Token[] = [];
  readonly statements: Statement[];

  private constructor(readonly text: string) {
    this.statements = statementsOf(logicalLines(text, this.comments), '');
  }

  /** Cached, since every keystroke has each patch planned again. */
  static of(text: string): Outline {
    const { cache } = Outline;
    const outline = cache.get(text) ?? new Outline(text);
    cache.delete(text);
    cache.set(text, outline);
    if (cache.size > CACHE_SIZE) {
      cache.delete(cache.keys().next().value!);
    }
    return outline;
  }

  get code(): string {
    return this.statements.map(({ code }) => code).join('\0');
  }

  withKey(key: string): Statement[] {
    return this.statements.filter(statement => statement.key === key);
  }

  overlapping({ from, to }: Range): Statement[] {
    return this.statements.filter(statement => statement.from < to && from < statement.to);
  }
}

function logicalLines(text: string, comments: Token[]): Line[] {
  const lines: Line[] = [];
  const indents: number[] = [];
  const brackets: { needsComma: boolean }[] = [];
  const pattern = new RegExp(TOKEN);
  let tokens: Token[] = [];

  for (let match; (match = pattern.exec(text));) {
    const token = { text: withDoubleQuotes(match[0]), from: match.index, to: pattern.lastIndex };
    const previous = tokens.at(-1)?.text;
    if (token.text.startsWith('#')) {
      comments.push(token);
      continue;
    }
    if (token.text === '\n' || token.text === '\\\n') {
      tokens = token.text === '\n' && brackets.length === 0 ? [] : tokens;
      continue;
    }
    if (previous === undefined) {
      if (/^[%!]/.test(token.text)) {
        // A magic or shell command is one token, since its brackets and quotes need not pair up.
        token.text = /.*/.exec(text.slice(token.from))![0].trimEnd();
        token.to = pattern.lastIndex = token.from + token.text.length;
        if (/^%%jaxdoctor\b/.test(token.text)) {
          continue;
        }
      }
      lines.push({ depth: depthAt(token.from - text.lastIndexOf('\n', token.from) - 1, indents), tokens });
    }
    if (/^[([{]$/.test(token.text)) {
      // A formatter adds and drops trailing commas, but the one in `(a,)` or `x[a,]` makes a tuple.
      brackets.push({ needsComma: token.text === (OPERAND.test(previous ?? '') ? '[' : '(') });
    } else if (/^[)\]}]$/.test(token.text)) {
      if (!brackets.pop()?.needsComma && previous === ',') {
        tokens.pop();
      }
    } else if (previous === ',' && brackets.length > 0) {
      brackets.at(-1)!.needsComma = false;
    }
    tokens.push(token);
  }
  return lines;
}

function withDoubleQuotes(token: string): string {
  return token.replace(/^(\w*)'([^'"]*)'$/, '$1"$2"');
}

/** Updates `indents`, the widths of the open blocks, for a line of this indent. */
function depthAt(width: number, indents: number[]): number {
  if (width > (indents.at(-1) ?? -1)) {
    indents.push(width);
  }
  while (indents.length > 1 && indents.at(-1)! > width) {
    indents.pop();
  }
  return indents.at(-1) === width ? indents.length - 1 : NaN;
}

function statementsOf(lines: Line[], scope: string): Statement[] {
  const firstWord = (line: Line) => line.tokens[0]!.text;
  const groups: Line[][] = [];
  for (const line of lines) {
    const group = groups.at(-1);
    const isInside = group && !(line.depth <= group[0]!.depth);
    if (group && (isInside || firstWord(group.at(-1)!) === '@' || CLAUSES.includes(firstWord(line)))) {
      group.push(line);
    } else {
      groups.push([line]);
    }
  }
  return groups.flatMap(group => {
    const header = group.findIndex(line => firstWord(line) !== '@');
    const [keyword, name] = (group[header]?.tokens ?? []).map(({ text }) => text).filter(word => word !== 'async');
    if (keyword === 'class') {
      const body = statementsOf(group.slice(header + 1), `${scope}${name}.`);
      return [statement(group.slice(0, header + 1), scope, name), ...body];
    }
    return statement(group, scope, keyword === 'def' ? name : undefined);
  });
}

function statement(lines: Line[], scope: string, name: string | undefined): Statement {
  const tokens = lines.flatMap(line => line.tokens);
  const code = scope + lines.map(line => `${line.depth}: ${line.tokens.map(({ text }) => text).join(' ')}`).join('\n');
  return { key: name ? scope + name : code, code, tokens, from: tokens[0]!.from, to: tokens.at(-1)!.to };
}
