// The cards. Hosts may strip _meta, so each can do with the tool's input and the result's text.

// argument finds an input by any of its spellings, as the server does.
function argument(input, ...names) {
  const key = Object.keys(input).find(key => names.includes(key.toLowerCase().replace(/[-_]/g, '')));
  const value = input[key];
  return Array.isArray(value) ? value.map(item => item?.path ?? item).join(names[0] === 'command' ? ' ' : ', ') : String(value ?? '');
}

// line is a quiet line that expands, if there are details, to what they return.
function line(kind, label, subject, status, details) {
  const parts = [icon(kind), label && el('span.label', label), el('span.subject', {title: subject}, visible(subject)), status];
  if (!details) return el('div.card', el('div.summary', parts.flat()));
  const toggle = el('button.summary', parts.flat(), icon('chevron')), body = el('div.details');
  folding(toggle, body, () => fill(body, details()));
  return el('div.card', toggle, body);
}

const status = (text, kind = 'plain') => el(`span.status.${kind}`, text);
const notes = lines => lines.filter(Boolean).map(text => el('div.notice', el('span.say', visible(text))));
const preformatted = text => pane(el('pre', visible(text.replaceAll('\r\n', '\n'))));
const find = (text, pattern) => text.match(pattern)?.[1];
const undoPointIn = text => find(text, /^Undo point: (cp_\w+)$/m);

function workspaceCard({text}) {
  const [head] = text.split('\n\n'), field = name => find(head, new RegExp(`^${name}: (.*)`, 'm'));
  const instructions = [...text.matchAll(/^<instructions path="(.*)">\n([^]*?)\n<\/instructions>$/gm)];
  const lists = text.slice(text.lastIndexOf('\n</instructions>') + 1);
  const items = title => find(lists, new RegExp(`^${title}.*:\\n((?:[-[].*\\n?)+)`, 'm'))?.trim().split('\n').map(item => item.replace(/^- /, '')) ?? [];
  const git = field('git') ?? 'none', root = field('root') ?? '', skills = items('Skills');
  const entry = (name, ...values) => values.flat().some(Boolean) && [el('dt', name), el('dd', ...values)];
  const instruction = ([, path, content]) => {
    const toggle = el('button.link', icon('chevron'), visible(path)), body = preformatted(content);
    folding(toggle, body);
    return el('div', toggle, body);
  };
  const skill = item => {
    const [, name, about] = item.match(/^(.*?): (.*) \(.*\)$/) ?? [, '', item];
    return el('div', name && el('b', visible(name), ' '), el('span.muted', visible(about)));
  };
  const plain = texts => texts.filter(Boolean).map(one => el('div', visible(one)));
  const marks = [field('mode') === 'worktree' && status('worktree'), git !== 'none' && status(visible(find(git, /^branch (.*?)(?: at |, )/) ?? git))];
  return line('workspace', 'Opened', root.split(/[/\\]/).at(-1) || root, marks, () => [
    pane(el('dl', ...[
      entry('Folder', visible(root)), entry('Source', plain([field('source')])), entry('Git', visible(git)), entry('Sandbox', field('sandbox')),
      entry('Instructions', instructions.map(instruction), plain(items('availableAgentsFiles'))),
      entry('Skills', skills.map(skill)), entry('Skipped', plain(items('Skipped skills'))),
    ])),
    ...notes(head.split('\n').filter(one => !/^(workspaceId|root|mode|git|source|sandbox): /.test(one))),
  ]);
}

function fileCard({text, subject, result}) {
  const image = result.content.find(part => part.type === 'image' && /^image\/\w+$/.test(part.mimeType));
  if (image) {
    return line('file', 'Viewed', subject, status('image'), () => pane(el('img', {src: `data:${image.mimeType};base64,${image.data}`, alt: subject})));
  }
  const lines = text.split('\n'), several = lines.filter(one => one.startsWith('==> ')).length;
  const [, unit, first, last, total] = lines.at(-1).match(/: (lines|entries) (\d+)-(\d+) of (\d+)?/) ?? [];
  const extent = first === '1' && last === total ? `${number(Number(total))} ${total === '1' ? {lines: 'line', entries: 'entry'}[unit] : unit}` : `${unit} ${first}–${last}`;
  return line('file', 'Read', subject, several > 1 ? status(count(several, 'file')) : unit && status(extent), () => {
    let digits = 2;
    const rows = lines.filter(one => one && !one.startsWith('Instructions apply here')).map(one => {
      const [, n, code] = one.match(/^(\d+)\t([^]*)/) ?? [];
      if (one.startsWith('==> ')) return el('div.heading', pathName(one.slice(4)));
      if (!n) return el(/^\[.*]$/.test(one) ? 'div.remark' : 'div.entry', visible(one.replace(/^\[(.*?)(; hash \w+)?]$/, '$1')));
      digits = Math.max(digits, n.length);
      return el('div.row.single', el('span.number', n), el('span.code', visible(code)));
    });
    const view = el('div.lines', chunked(rows));
    view.style.setProperty('--digits', digits);
    return pane(view);
  });
}

function changeCard({text, subject, workspaceId}) {
  const [first, ...rest] = text.split('\n'), id = undoPointIn(text);
  if (!id) return line('change', 'No change', subject, null, () => notes([text]));
  const patched = rest.filter(one => /^[AMDR] /.test(one)).map(one => one.slice(2));
  const [, added, removed] = first.match(/, \+(\d+) -(\d+)\.$/) ?? [];
  const written = find(first, /: (\d+ lines?)\.$/);
  const marks = added ? counts(Number(added), Number(removed)) : written ? status(written) : patched.length > 1 && status(count(patched.length, 'file'));
  const verb = find(first, /^(Edited|Created|Overwrote|Restored) /);
  const changed = verb === 'Restored' && find(text, /^Changed: (.*)/m)?.replace(/(^|, )[AMD] /g, '$1');
  return line('change', verb ?? 'Patched', verb ? changed || subject : patched.join(', '), marks, () => new Review(workspaceId, id, text).node);
}

function commandCard({text, subject, workspaceId}) {
  // What a command prints can look like anything, so only the lines before it are read.
  const at = text.search(/^Output:$/m), head = at < 0 ? text : text.slice(0, at), output = at < 0 ? '' : text.slice(at + 8).trimEnd();
  const code = find(head, /^Process exited with code (\d+)$/m), id = undoPointIn(head), seconds = Number(find(head, /^Wall time: ([\d.]+)/));
  const marks = [
    id && status('changed files', 'warned'), seconds >= 1 && status(`${seconds.toFixed(1)} s`, 'time'),
    code ? status(`exit ${code}`, code === '0' ? 'good' : 'bad') : status('still running'),
  ];
  return line('command', '', subject, marks, () => [
    pane(el('pre.typed', visible(subject)), output ? el('pre', visible(output.replaceAll('\r\n', '\n'))) : el('pre.muted', 'No output.')),
    ...notes(head.split('\n').filter(one => at >= 0 && !/^(Wall time|Process|Changed|Undo point)\b/.test(one))),
    id && new Review(workspaceId, id, head).node,
  ]);
}

function reviewCard({text, workspaceId}) {
  const id = find(text, /^Review: (rv_\w+)$/m), [head] = text.split('\n\n');
  const remarks = notes(head.split('\n').filter(one => /^(No longer ignored|Only what file tools)/.test(one)));
  if (id) return el('div.card', new Review(workspaceId, id, text).node, remarks);
  const [first] = text.split('\n');
  return line('review', first.replace(/[.:]$/, ''), '', null, first !== text && (() => preformatted(text)));
}

const pathIn = input => argument(input, 'path', 'filepath', 'file', 'filename', 'targetfile', 'paths', 'items', 'folder', 'directory', 'dir');
const sessionIn = input => argument(input, 'sessionid', 'session', 'id').replace(/.+/, 'session $&');

const cards = {
  workspace: {kind: 'workspace', doing: 'Opening', about: pathIn, render: workspaceCard},
  file: {kind: 'file', doing: 'Reading', about: pathIn, render: fileCard},
  change: {kind: 'change', doing: 'Changing', about: pathIn, render: changeCard},
  command: {kind: 'command', doing: '', about: input => argument(input, 'command', 'cmd', 'script') || sessionIn(input), render: commandCard},
  review: {kind: 'review', doing: 'Changes', about: () => '', render: reviewCard},
};

function start({kind, doing, about, render}) {
  connect(({input, result, cancelled}) => {
    const meta = result?._meta?.['agentic/card'] ?? {}, text = textOf(result);
    // The server's summary is cut short, so a command is shown as it was given.
    const subject = about(input) || meta.summary || '';
    const workspaceId = meta.workspaceId ?? argument(input, 'workspaceid');
    let card;
    if (!result) card = line(kind, doing, subject, status(cancelled ? 'cancelled' : 'working…'));
    else if (result.isError) card = line(kind, doing, subject, status('failed', 'bad'), () => preformatted(text));
    else card = render({text, subject, workspaceId, result});
    fill(document.querySelector('main'), card);
  });
}
