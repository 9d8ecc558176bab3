// Shows one file's diff, a page at a time.

const UNFOLD = 100; // unchanged lines for each click
const CHUNK = 100; // rows that the browser may skip together while they are out of sight

function row(line) {
  // A line's ending is shown only where it is what changed.
  const plain = text => visible(text.replace(/\r$/, ''));
  const mark = line.kind === 'add' ? 'ins' : 'del';
  const parts = line.runs?.flatMap(([text, changed]) => changed ? el(mark, visible(text)) : plain(text)) ?? plain(line.text);
  const sign = {add: '+', remove: '−'}[line.kind];
  const gutter = n => el('span.number', {ariaHidden: 'true'}, n && String(n));
  return el(`div.row.${line.kind}`, gutter(line.old), gutter(line.now), el('span.sign', sign), el('span.code', parts));
}

function chunked(rows) {
  const chunks = [];
  for (let at = 0; at < rows.length; at += CHUNK) {
    const part = rows.slice(at, at + CHUNK);
    const chunk = el(rows.length > CHUNK ? 'div.chunk' : 'div', part);
    chunk.style.setProperty('--rows', part.length);
    chunks.push(chunk);
  }
  return chunks;
}

// loader is a row that runs load when it is pressed, and offers that again if it fails.
function loader(label, load) {
  const button = el('button.gap', icon('unfold'), el('span', label));
  let busy = false;
  button.onclick = async () => {
    if (busy) return;
    busy = true;
    try {
      const nodes = await load();
      const focused = document.activeElement === button, around = button.closest('.file');
      button.replaceWith(...nodes);
      if (focused) (nodes.find(node => node.matches('button')) ?? around?.querySelector('button'))?.focus({preventScroll: true});
    } catch (error) {
      button.lastChild.textContent = `Could not load this: ${error.message} Press to try again.`;
    }
    busy = false;
  };
  return button;
}

// diffView takes fetch(args), which returns a page of the file, and whenSeen(button), which presses it once in sight.
function diffView(file, fetch, whenSeen) {
  let old = 1, now = 1, offset = 0;

  // gap stands for the unchanged lines from first to last of the new file.
  function gap(first, last, shift, upwards) {
    if (last < first) return [];
    const label = count(last - first + 1, 'unchanged line');
    if (!file.length) return [el('div.gap', el('span', label))];
    return [loader(label, async () => {
      const from = upwards ? Math.max(first, last - UNFOLD + 1) : first;
      const {lines} = await fetch({offset: from - 1, unchanged: Math.min(UNFOLD, last - from + 1)});
      const rows = lines.map((text, i) => row({kind: 'same', text, old: from + i + shift, now: from + i}));
      return [...gap(first, from - 1, shift, true), ...rows, ...gap(from + lines.length, last, shift, false)];
    })];
  }

  function parse(texts) {
    const items = [];
    let removed = [], added = [];
    const flush = () => {
      highlight(removed, added);
      [removed, added] = [[], []];
    };
    for (const whole of texts) {
      const text = whole.slice(1);
      if (whole[0] === '-') {
        items.push(removed[removed.length] = {kind: 'remove', text, old: old++});
      } else if (whole[0] === '+') {
        items.push(added[added.length] = {kind: 'add', text, now: now++});
      } else if (whole[0] === '\\') {
        items.push({kind: 'aside', text: text.trim()});
      } else if (whole[0] === '@') {
        flush();
        // An empty range is named by the line before it.
        const [a, b] = [...whole.matchAll(/[-+](\d+)(,0\b)?/g)].map(range => Number(range[1]) + (range[2] ? 1 : 0));
        items.push(...gap(now, b - 1, a - b, now === 1));
        [old, now] = [a, b];
      } else {
        flush();
        items.push({kind: 'same', text, old: old++, now: now++});
      }
    }
    flush();
    return items.map(item => item instanceof Node ? item : row(item));
  }

  function page({lines, left}) {
    offset += lines.length;
    const rows = chunked(parse(lines));
    view.style.setProperty('--digits', Math.max(2, String(Math.max(old, now, file.length ?? 0)).length));
    return [...rows, ...left ? [more(count(left, 'more line'))] : gap(now, file.length ?? 0, old - now, false)];
  }

  const more = label => whenSeen(loader(label, async () => page(await fetch({offset}))));
  const view = el('div.lines');
  return fill(view, file.lines ? page({lines: file.lines, left: 0}) : more(count(file.added + file.removed, 'changed line')));
}
