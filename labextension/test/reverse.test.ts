import assert from 'node:assert/strict';
import { test } from 'node:test';

import { reverse } from '../src/relocate';
import { applySplices, Text } from '../src/text';
import { edit } from './edits';

const LINES = ['def f(x):', '    a = 1', '    b = 2', '    return x', ''];
const PLAIN = LINES.join('\n');
const EDITS = [edit(PLAIN, 'a = 1\n    b = 2\n    return x', 'c = 3\n    return c'), edit(PLAIN, '', 'import os\n')];

function undo(before: string, change: (patched: string) => string): string | null {
  const splices = new Text(before).splices(EDITS)!;
  const now = change(applySplices(before, splices));
  const reversed = reverse(before, splices, now);
  return reversed && applySplices(now, reversed);
}

test('undo gives back the bytes, for every mix of line ends', () => {
  for (let mix = 0; mix < 3 ** 4; mix++) {
    const ends = [...mix.toString(3).padStart(4, '0')].map(digit => ['\n', '\r\n', '\r'][+digit]);
    const before = '\ufeff' + LINES.map((line, index) => line + (ends[index] ?? '')).join('');
    assert.equal(
      undo(before, text => text),
      before,
    );
    assert.equal(
      undo(before, text => `${text}# since`),
      `${before}# since`,
    );
  }
});

test('undo follows a file whose line ends were all converted', () => {
  assert.equal(
    undo(PLAIN, text => text.replaceAll('\n', '\r\n')),
    LINES.join('\r\n'),
  );
});

test('undo refuses once a patched line has changed', () => {
  assert.equal(
    undo(PLAIN, text => text.replace('c = 3', 'c = 4')),
    null,
  );
});
