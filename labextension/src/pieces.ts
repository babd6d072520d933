/** A quoted cell that the user has split into several. Its pieces are patched as one text. */
import { Outline } from './python';
import { Text, type Splice, type TextEdit } from './text';

/** Whether the text has each of the quoted cell's statements, functions by their names. */
export function holdsAll(quoted: string, text: string): boolean {
  return lostKeys(quoted, text).size === 0;
}

/**
 * The indices of `cells[index]` and of its neighbours that consist mostly of statements that it has lost. The search
 * ends at an undefined cell, and at a copy of the whole.
 */
export function piecesAround(quoted: string, cells: (string | undefined)[], index: number): number[] {
  const lost = lostKeys(quoted, cells[index]!);
  const isCopy = (text: string) => holdsAll(quoted, text) && keysOf(cells[index]!).length > 0;
  const pieces = [index];
  for (const step of [-1, 1]) {
    for (let next = index + step; lost.size > 0 && cells[next] !== undefined; next += step) {
      const keys = keysOf(cells[next]!);
      if (2 * keys.filter(key => lost.has(key)).length > keys.length && !isCopy(cells[next]!)) {
        keys.forEach(key => lost.delete(key));
        pieces.push(next);
      } else if (keys.length > 0) {
        break;
      }
    }
  }
  return pieces.sort((a, b) => a - b);
}

/** The texts as one, with "\n" line ends and no byte order mark. */
export function joined(texts: string[]): string {
  return texts.flatMap(text => new Text(text).lines).join('\n');
}

/** False if a cut goes through a function, a class or another statement. */
export function areWhole(texts: string[]): boolean {
  const codes = texts.map(text => Outline.of(joined([text])).code);
  return codes.filter(Boolean).join('\0') === Outline.of(joined(texts)).code;
}

/** The piece that holds a line of the joined text, and how many lines stand above that piece. */
export function pieceAt(texts: string[], line: number): { index: number; above: number } {
  let [index, above] = [0, 0];
  for (; index < texts.length - 1; index++) {
    const { length } = new Text(texts[index]!).lines;
    if (line <= above + length) {
      break;
    }
    above += length;
  }
  return { index, above };
}

/** Edits of the joined text as splices of each piece. Null if one of them crosses a cut. */
export function distribute(texts: string[], edits: TextEdit[]): Splice[][] | null {
  const shares = texts.map((): TextEdit[] => []);
  for (const edit of edits) {
    const { index, above } = pieceAt(texts, edit.line);
    shares[index]!.push({ ...edit, line: edit.line - above, end_line: edit.end_line - above });
  }
  const splices = shares.map((share, index) => new Text(texts[index]!).splices(share));
  return splices.every(share => share !== null) ? splices : null;
}

function keysOf(text: string): string[] {
  return Outline.of(text).statements.map(({ key }) => key);
}

function lostKeys(quoted: string, text: string): Set<string> {
  const kept = new Set(keysOf(text));
  return new Set(keysOf(quoted).filter(key => !kept.has(key)));
}
