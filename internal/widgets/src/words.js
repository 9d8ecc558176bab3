// Finds the words that changed between removed and added lines.

const MAX_CELLS = 40000; // of the table that compares two lines
const LOOK_AHEAD = 4; // added lines that are tried for each removed one
const ALIKE = 0.45; // below this share in common, highlights are only noise

const wordsOf = text => text.match(/[\p{L}\p{N}_]+|[ \t]+|[^]/gu) ?? [];

// common marks the words of a and b that belong to their longest common subsequence.
function common(a, b) {
  const inA = a.map(() => false), inB = b.map(() => false);
  let start = 0, endA = a.length, endB = b.length;
  for (; start < endA && start < endB && a[start] === b[start]; start++) inA[start] = inB[start] = true;
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) inA[--endA] = inB[--endB] = true;
  const rows = endA - start, width = endB - start + 1;
  if (rows * width > MAX_CELLS) return [inA, inB];
  const best = new Uint16Array((rows + 1) * width);
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = width - 2, at = i * width + j; j >= 0; j--, at--) {
      best[at] = a[start + i] === b[start + j] ? best[at + width + 1] + 1 : Math.max(best[at + width], best[at + 1]);
    }
  }
  for (let i = 0, j = 0; i < rows && j < width - 1;) {
    if (a[start + i] === b[start + j]) inA[start + i++] = inB[start + j++] = true;
    else if (best[(i + 1) * width + j] >= best[i * width + j + 1]) i++;
    else j++;
  }
  return [inA, inB];
}

// runs joins words into [text, changed] pairs. A space between two changes joins them.
function runs(words, kept) {
  const all = [];
  words.forEach((word, i) => {
    const changed = !kept[i] || word === ' ' && kept[i - 1] === false && kept[i + 1] === false;
    if (all.at(-1)?.[1] === changed) all.at(-1)[0] += word;
    else all.push([word, changed]);
  });
  return all;
}

function compare(before, after) {
  const a = wordsOf(before), b = wordsOf(after), [inA, inB] = common(a, b);
  const size = words => words.join('').replace(/\s/g, '').length;
  const whole = Math.min(size(a), size(b)) * 1.5 + Math.max(size(a), size(b)) * 0.5;
  return {likeness: whole ? 2 * size(a.filter((_, i) => inA[i])) / whole : 1, before: runs(a, inA), after: runs(b, inB)};
}

// highlight pairs lines that are alike, in order, and gives them their runs.
function highlight(removed, added) {
  let next = 0;
  for (const [i, line] of removed.entries()) {
    let best = {likeness: ALIKE};
    // After many lines without a partner, the likely one is at the same place.
    const from = removed.length === added.length ? Math.max(next, i - 1) : next;
    for (let at = from; at < Math.min(from + LOOK_AHEAD, added.length) && best.likeness < 0.8; at++) {
      const found = compare(line.text, added[at].text);
      if (found.likeness > best.likeness) best = {...found, at};
    }
    if (best.before) [line.runs, added[best.at].runs, next] = [best.before, best.after, best.at + 1];
  }
}
