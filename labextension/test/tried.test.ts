import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';

import type { Quote } from '../src/report';
import { revisionOf } from '../src/tried';
import { edit } from './edits';

const FILE = '"""Noise\nfor 🙂."""\ndef draw(x):\n    return x\n\nrate = 1\n';
const SPAN = edit(FILE, 'x', '', 'return ');

/** The quote starts inside the docstring. */
function quote(statements: Quote['statements']): Quote {
  const lines = Object.fromEntries([2, 3, 4, 5].map(number => [number, FILE.split('\n')[number - 1]!]));
  const sha256 = createHash('sha256').update(FILE).digest('hex');
  return { cell: null, path: '/noise.py', cell_id: null, lines, sha256, statements };
}

test("a file's quoted statements are compared, and the rest may change", () => {
  assert.equal(revisionOf(quote([[3, 4]]), `import os\n${FILE}`)?.isIntact(SPAN), true);
  assert.equal(revisionOf(quote([[3, 4]]), FILE.replace('\nrate', '    rate'))?.isIntact(SPAN), false);
});

test('a quote without statements vouches only for the very same file', () => {
  assert.equal(revisionOf(quote([]), FILE)?.isIntact(SPAN), true);
  assert.equal(revisionOf(quote([]), `import os\n${FILE}`), null);
});
