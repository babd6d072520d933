import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Revision } from '../src/revision';
import { applySplices, Text, type TextEdit } from '../src/text';
import { edit } from './edits';

const MASK = `import jax

@jax.jit
def make_mask(x, n):
    keep = jnp.arange(n)
    return x[keep], 'rows'

def other(x, n):
    return x * n
`;
const STATIC = edit(MASK, 'jax.jit', 'jax.jit(static_argnames="n")');
const withStatic = (text: string) => text.replace('@jax.jit', '@jax.jit(static_argnames="n")');

function apply(tried: string, now: string, ...edits: TextEdit[]): string | null {
  const carried = new Revision(tried, now).carry(edits);
  return carried && applySplices(now, new Text(now).splices(carried)!);
}

const HARMLESS = {
  'a header': `%%jaxdoctor\n${MASK}`,
  'a shell command with an open bracket': `!echo :( don't\n${MASK}`,
  comments: MASK.replace('@jax.jit', '@jax.jit  # hot').replace('    keep', '\n# (why\n    keep'),
  'a formatter': MASK.replace('(x, n)', '(\n    x,\n    n,\n)').replace("'rows'", '"rows"'),
  'a backslash': MASK.replace('keep = ', 'keep=\\\n  '),
  'another indent': MASK.replaceAll('    ', '\t'),
  'a change to another function': MASK.replace('x * n', 'x / n'),
  'a new order': MASK.split('\n\n').reverse().join('\n\n'),
};
for (const [name, now] of Object.entries(HARMLESS)) {
  test(`a patch fits after ${name}`, () => assert.equal(apply(MASK, now, STATIC), withStatic(now)));
}

const HARMFUL = {
  'a renamed parameter': MASK.replace('x, n', 'x, size').replace('(n)', '(size)'),
  'a moved decorator': MASK.replace('@jax.jit\n', '').replace('def other', '@jax.jit\ndef other'),
  'a new decorator': MASK.replace('@jax.jit', '@jax.vmap\n@jax.jit'),
  'a new last line': MASK.replace("'rows'\n", "'rows'\n\n    # unreached\n    print(n)\n"),
  'a dedented line': MASK.replace('    return x[keep]', 'return x[keep]'),
  'a comma that makes a tuple': MASK.replace('x[keep]', 'x[keep,]'),
  'a space in a string': MASK.replace("'rows'", "'rows '"),
  'a hash in a string': MASK.replace("'rows'", "'rows#'"),
  'a second definition': `${MASK}\ndef make_mask(x): return x\n`,
};
for (const [name, now] of Object.entries(HARMFUL)) {
  test(`a patch is refused after ${name}`, () => {
    assert.equal(apply(MASK, now, STATIC), null);
    assert.equal(new Revision(MASK, now).isIntact(STATIC), false);
  });
}

const METER = `class Meter:
    def add(self, x):
        self.total = x
        return x

    def reset(self):
        self.total = 0`;

test('a method is compared alone, and whole', () => {
  const threaded = edit(METER, 'self.total = x\n        return x', 'return x, x');
  assert.match(apply(METER, METER.replace('= 0', '= 1'), threaded)!, /return x, x\n\n.*\n.*= 1/);
  assert.equal(apply(METER, METER.replace('x):\n', 'x):\n        self.count = x\n'), threaded), null);
  assert.equal(apply(METER, METER.replace('Meter', 'Gauge'), threaded), null);
});

test('a comment in replaced text is kept', () => {
  const threaded = edit(METER, 'self.total = x\n        return x', 'return x, x');
  const now = METER.replace('= x', '= x  # running sum');
  assert.equal(apply(METER, now, threaded), METER.replace('self.total = x', '# running sum').replace('n x', 'n x, x'));
});

test('a new method is refused if the user has written one of that name', () => {
  const added = edit(METER, '', '    def __init__(self):\n        self.total = 0\n\n', 'Meter:\n');
  assert.match(apply(METER, `# meters\n${METER}`, added)!, /Meter:\n {4}def __init__/);
  assert.equal(apply(METER, `${METER}\n    def __init__(self): pass`, added), null);
});

test('lines in the old indent are refused where they would break the new one', () => {
  const added = edit(METER, '', '\n        self.count = 1', 'total = x');
  assert.equal(apply(METER, METER.replaceAll('    ', '  '), added), null);
  assert.match(apply(METER, METER.replace('= x', '= x # sum'), added)!, /= x # sum\n {8}self.count = 1\n/);
});

test('an argument goes before a new trailing comma', () => {
  const tried = 'y = f(a, b)';
  assert.equal(apply(tried, 'y = f(\n  a,\n  b,\n)', edit(tried, '', ', c', 'b')), 'y = f(\n  a,\n  b, c,\n)');
});

test('an indented line stays in its function', () => {
  const tried = 'def f(x):\n    y = x\nprint(f(1))';
  const added = edit(tried, '', '    return y\n', 'y = x\n');
  const now = tried.replace('print', 'def g():\n    pass\nprint');
  assert.equal(apply(tried, now, added), now.replace('y = x\n', 'y = x\n    return y\n'));
  assert.equal(apply(tried, tried.replace('y = x', 'y = -x'), added), null);
});

test('a line is put in a block of its own below a new comment', () => {
  const wrapped = edit(METER, '', '        with lock:\n    ', 'x):\n');
  const now = METER.replace('x):\n', 'x):\n        # sums\n');
  assert.equal(apply(METER, now, wrapped), now.replace('sums\n', 'sums\n        with lock:\n    '));
});

test('an import is made once, and below the header', () => {
  const tried = 'x = 0\ny = f(x)';
  const edits = [edit(tried, '', 'import jax\n'), edit(tried, 'f', 'jax.jit(f)')];
  assert.equal(
    apply(tried, `import jax\nimport os\n${tried}`, ...edits),
    'import jax\nimport os\nx = 0\ny = jax.jit(f)(x)',
  );
  assert.equal(apply(tried, `%%jaxdoctor\n${tried}`, ...edits), '%%jaxdoctor\nimport jax\nx = 0\ny = jax.jit(f)(x)');
});

test('equal statements are told apart by their order, while their number holds', () => {
  const tried = 'x = draw(key)\nx = draw(key)';
  const second = edit(tried, 'key', 'subkey', '\n');
  assert.equal(apply(tried, `y = 1\n${tried}`, second), 'y = 1\nx = draw(key)\nx = draw(subkey)');
  assert.equal(apply(tried, `${tried}\nx = draw(key)`, second), null);
  assert.equal(apply(tried, 'x = draw(key)', second), null);
});

test('edits that the code has are recognised', () => {
  assert.equal(new Revision(MASK, `# done\n${withStatic(MASK)}`).hasAlready([STATIC]), true);
  assert.equal(new Revision(MASK, HARMFUL['a new decorator']).hasAlready([STATIC]), false);
});

test('a line is followed through changes around it, and never into another function', () => {
  const span = edit(METER, 'self.total', '');
  const follow = (now: string) => new Revision(METER, now).follow(span)?.line;
  assert.equal(follow(METER.replace('x):\n', 'x):\n        x = -x\n').replace('return x', 'return -x')), 4);
  assert.equal(follow(METER.replace('self.total = x', 'pass').replace('= 0', '= x')), undefined);
});

test('an edit of any token lands on that token under any spacing', () => {
  const words = ['y', '=', 'f', '(', '"🙂"', ',', 'x', ',', 'x', ')', '+', 'x'];
  for (const [index, word] of words.entries()) {
    const tried = words.join(' ');
    const from = words.slice(0, index).join(' ').length + Math.sign(index);
    const replaced = new Text(tried).edit({ from, to: from + word.length, insert: `${word} z ` });
    for (const gap of ['', '  ', ' \\\n']) {
      assert.equal(apply(tried, words.join(gap), replaced), words.with(index, `${word} z `).join(gap));
    }
  }
});
