package checkpoints

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/tree"
)

var seeds = flag.Int("seeds", 3, "how many seeds the model test runs")

// RunModel does random things to a folder, and holds every undo, restore, merge and
// close to images of the disk that it took itself. The external test package calls
// it, because only that one can import the package that opens and closes worktrees.
func RunModel(t *testing.T, open OpenWorktree) {
	for seed := range *seeds {
		for _, how := range []string{"watch", "walk", "APFS", "exFAT"} {
			t.Run(fmt.Sprint(how, seed), func(t *testing.T) {
				m := &model{
					random: rand.New(rand.NewPCG(uint64(seed), 4)), open: open,
					images: map[string]image{}, written: map[string]bool{}, untraceable: map[string]bool{}, ignoring: seed%3 != 0,
				}
				var disk string
				acts := 50
				if mount := foldingDisks[how]; mount != nil {
					disk, acts = mount(t), 25
				}
				m.fixture = newFixtureOn(t, disk, tree.Options{NoWatch: how == "walk"})
				m.folds = disk != "" || paths.Folds(m.dir)
				m.play(acts)
			})
		}
	}
}

type model struct {
	*fixture
	random   *rand.Rand
	open     OpenWorktree
	ignoring bool // without ignore files and repositories, every restore is exact in every path
	folds    bool // the disk ignores case
	serial   int  // of the last unique content
	ids      []string
	images   map[string]image // the disk at each checkpoint
	written  map[string]bool  // paths that a step has changed
	// untraceable is what the person moved out of build output or a log, or a command destroyed there.
	// No snapshot or step has seen where it was.
	untraceable map[string]bool
}

func (m *model) play(acts int) {
	if m.ignoring {
		m.sh("printf 'gen\n*.log\n' > .gitignore")
	}
	m.edits(15)
	for i := range acts {
		m.act()
		if i%25 == 15 {
			m.checkWorktree()
		}
	}
	m.collect()
	m.random.Shuffle(len(m.ids), func(i, j int) { m.ids[i], m.ids[j] = m.ids[j], m.ids[i] })
	for _, id := range slices.Clone(m.ids) {
		m.checkRestore(id, nil)
	}
	m.fsck()
}

// uniqueMark starts content that the model writes only once, so that each copy can be traced to that write.
const uniqueMark = "unique "

// unique maps each unique content in the image to a path that has it.
func (i image) unique() map[string]string {
	found := map[string]string{}
	for _, name := range i.names() {
		if i[name].mode.IsRegular() && strings.HasPrefix(i[name].content, uniqueMark) {
			found[i[name].content] = name
		}
	}
	return found
}

// checkLastCopies fails if going back to then has removed content that was there both then and just before.
func (m *model) checkLastCopies(then, before image) {
	m.Helper()
	old, now := then.unique(), m.image().unique()
	for content, name := range before.unique() {
		if old[content] != "" && now[content] == "" && !m.untraceable[content] {
			m.Fatalf("%q was the last copy of %q, which was at %q before the step", name, content, old[content])
		}
	}
}

func (m *model) noteUnseenMoves(before image) {
	now := m.image().unique()
	for content, name := range before.unique() {
		if before.isDisposable(name) && now[content] != name {
			m.untraceable[content] = true
		}
	}
}

func (m *model) noteUnseenLosses(before image) {
	now := m.image().unique()
	for content, name := range before.unique() {
		if before.isDisposable(name) && now[content] == "" {
			m.untraceable[content] = true
		}
	}
}

func (i image) isDisposable(name string) bool {
	parts := strings.Split(name, "/")
	return !i.covers(name) && (slices.Contains(parts, "build") || slices.Contains(parts, "x.log"))
}

// within is paths.SlashContains as the disk compares names.
func (m *model) within(dir, name string) bool {
	if m.folds {
		return paths.SlashContains(paths.Fold(dir), paths.Fold(name))
	}
	return paths.SlashContains(dir, name)
}

// spelledIn returns the spelling that an image has for name, or else name.
func (m *model) spelledIn(i image, name string) string {
	if !m.folds || i.has(name) {
		return name
	}
	for other := range i {
		if paths.Fold(other) == paths.Fold(name) {
			return other
		}
	}
	return name
}

func pick[T any](m *model, from ...T) T { return from[m.random.IntN(len(from))] }

func (m *model) act() {
	before, linked := m.image(), m.linked()
	switch choice := m.random.IntN(20); {
	case choice < 4:
		m.edits(3)
		m.noteUnseenMoves(before)
	case choice < 8:
		m.checkWrite(before)
	case choice < 12:
		m.Log("command")
		command := m.begin()
		m.edits(4)
		step, after := m.poll(command, false), m.image()
		m.note(step.Checkpoint, before)
		m.noteUnseenLosses(before)
		for _, c := range step.Changes {
			m.written[strings.TrimSuffix(c.Path, "/")] = true
		}
		if !m.ignoring && (step.Checkpoint == "") != (len(before.differences(after)) == 0) {
			m.Fatalf("the step is %v, and the disk changed at %q", step, before.differences(after))
		}
		if step.Checkpoint != "" && !m.ignoring && len(linked) == 0 && m.random.IntN(3) == 0 {
			m.takeBack(step, before)
		}
	case choice < 13:
		m.note(m.save(), before)
	case choice < 17 && len(m.ids) > 0:
		id, only := pick(m, m.ids...), []string(nil)
		if names := slices.Concat(before.names(), m.images[id].names()); choice >= 15 && len(names) > 0 {
			only = []string{pick(m, names...), pick(m, names...)}
		}
		if step := m.checkRestore(id, only); step.Checkpoint != "" && m.random.IntN(2) == 0 {
			m.takeBack(step, before)
		}
	case choice < 18:
		m.checkUndo(before, linked)
	case choice < 19:
		m.Log("collect")
		pick(m, m.fixture, m.rival()).collect()
	default:
		m.Log("restart")
		m.restart()
	}
}

func (m *model) note(id string, disk image) {
	if id != "" {
		m.Log("made", id)
		m.ids, m.images[id] = append(m.ids, id), disk
	}
}

// noteStep is note for a step that the engine wrote.
func (m *model) noteStep(step Step, before image) {
	m.note(step.Checkpoint, before)
	for _, name := range before.differences(m.image()) {
		m.written[name] = true
	}
}

func (m *model) checkWrite(before image) {
	var pairs []string
	for range 1 + m.random.IntN(3) {
		if name := m.somePath(); !slices.Contains(pairs, name) && !m.linkedWithAny(name, pairs) {
			pairs = append(pairs, name, pick(m, m.content(), m.content(), gone))
		}
	}
	m.Logf("write %q", pairs)
	step, err := m.tryWrite(pairs...)
	if err != nil {
		// A folder is in the way, or something is read-only.
		if code := fault.CodeOf(err); code != fault.Conflict && code != fault.Forbidden && code != fault.InvalidArgument {
			m.must(err)
		}
		m.is(before)
		return
	}
	after := m.image()
	for pair := range slices.Chunk(pairs, 2) {
		if got := after[pair[0]]; pair[1] == gone && after.has(pair[0]) && !got.mode.IsDir() || pair[1] != gone && got.content != pair[1] {
			m.Fatalf("%q is %s", pair[0], after.show(pair[0]))
		}
	}
	m.noteStep(step, before)
	if step.Checkpoint != "" && m.random.IntN(3) == 0 {
		m.takeBack(step, before)
	}
}

// takeBack reverts the step just made, which must bring back ignored files too.
func (m *model) takeBack(step Step, want image) {
	before := m.image()
	if m.random.IntN(2) == 0 {
		m.Log("undo at once")
		m.noteStep(m.undo(UndoOptions{}).Step, before)
	} else {
		m.Log("restore at once")
		m.noteStep(m.restore(step.Checkpoint).Step, before)
	}
	m.is(want)
}

func (m *model) checkUndo(before image, linked map[string]bool) {
	options := UndoOptions{Force: m.random.IntN(2) == 0}
	m.Logf("undo %+v", options)
	undone, err := m.folder().Undo(m.Context(), options)
	if err != nil {
		m.fails(err, fault.Conflict, "")
		m.is(before)
		return
	}
	after := m.image()
	for _, name := range before.differences(after) {
		own := slices.ContainsFunc(undone.Of.Changes, func(c Change) bool { return paths.SlashContains(name, strings.TrimSuffix(c.Path, "/")) })
		old, now := m.spelledIn(before, name), m.spelledIn(after, name)
		inRespelledFolder := path.Dir(old) != path.Dir(now) && before[old] == after[now]
		if !own && !linked[name] && !inRespelledFolder {
			m.Fatalf("undoing %s changed %q", told(undone.Of.Changes), name)
		}
	}
	m.checkLastCopies(m.images[undone.Of.ID], before)
	m.noteStep(undone.Step, before)
	if undone.Checkpoint != "" && m.random.IntN(2) == 0 {
		m.Log("redo")
		m.noteStep(m.restore(undone.Checkpoint).Step, after)
		m.is(before)
	}
}

func (m *model) checkRestore(id string, only []string) Step {
	m.Logf("restore %s %q", id, only)
	then, before, linked := m.images[id], m.image(), m.linked()
	// A spare path is one that a restore may not delete.
	spare := func(name string) bool {
		return then.ignores(name, before[name].mode.IsDir()) || before.ignores(name, before[name].mode.IsDir())
	}
	holdsSpare := func(dir string) bool {
		return slices.ContainsFunc(before.names(), func(name string) bool { return paths.SlashContains(dir, name) && spare(name) })
	}
	// The model cannot trace a file that is not unique, so any file may have been moved in from an ignored place.
	holdsMovedIn := func(dir string) bool {
		return m.ignoring && slices.ContainsFunc(before.names(), func(name string) bool { return paths.SlashContains(dir, name) && !before[name].mode.IsDir() })
	}
	restored, err := m.tryRestore(id, only...)
	if err != nil {
		m.is(before)
		if fault.CodeOf(err) == fault.NotFound && slices.ContainsFunc(only, func(name string) bool { return !before.has(name) && !then.covers(name) }) {
			return Step{}
		}
		if only != nil && strings.Contains(err.Error(), "last copy") {
			return Step{}
		}
		isTaken := func(name string) bool {
			twin := m.spelledIn(before, name)
			return twin != name && (spare(twin) || holdsMovedIn(twin))
		}
		if strings.Contains(err.Error(), "cannot go back to") && slices.ContainsFunc(then.names(), isTaken) {
			return Step{}
		}
		if strings.Contains(err.Error(), "this disk takes it for") {
			m.fails(err, fault.Conflict, "rename")
		} else {
			m.fails(err, fault.Conflict, "away")
		}
		if !slices.ContainsFunc(before.names(), func(name string) bool {
			old := m.spelledIn(then, name)
			swapped := then.has(old) && then[old].mode.IsDir() != before[name].mode.IsDir()
			if swapped && old != name && !before[name].mode.IsDir() {
				return m.ignoring // a file that is ignored or was moved in stays, and the disk takes it for the folder
			}
			return swapped && (before[name].mode.IsDir() && (holdsSpare(name) || holdsMovedIn(name)) || !then.covers(old))
		}) {
			m.Fatalf("nothing is in the way, but: %v", err)
		}
		return Step{}
	}
	m.checkLastCopies(then, before)
	after := m.image()
	isChosen := func(name string) bool {
		return only == nil || slices.ContainsFunc(only, func(chosen string) bool { return m.within(chosen, name) })
	}
	// What a restore does not touch stays as it is, under the restored spelling of its folder.
	staysInRespelledFolder := func(name string) bool {
		old, now := m.spelledIn(before, name), m.spelledIn(after, name)
		respelled := path.Dir(old) != path.Dir(now) || old != now && before[old].mode.IsDir()
		untouched := !isChosen(name) || !then.covers(now) && (holdsSpare(old) || spare(now))
		return respelled && untouched && before.has(old) && after.has(now) && after[now] == before[old]
	}
	for _, name := range slices.Concat(then.names(), before.names(), after.names()) {
		want := before
		switch {
		case slices.ContainsFunc(restored.MovedIn, func(stays string) bool { return m.within(name, stays) || m.within(stays, name) }):
			// Only a file from an ignored place may stay, and it stays as it is.
			if !m.ignoring {
				m.Fatalf("%q is taken for moved in, but nothing is ignored", restored.MovedIn)
			}
			if !slices.Contains(restored.MovedIn, name) {
				continue
			}
			// Its folder may have got another spelling.
			if now := m.spelledIn(after, name); now != name && after[now] == before[name] {
				continue
			}
		case staysInRespelledFolder(name):
			continue
		case !isChosen(name):
			if linked[name] || slices.ContainsFunc(only, func(chosen string) bool { return m.within(name, chosen) }) {
				continue
			}
		case then.covers(name):
			// A file that has to stay under another spelling keeps this one from being written. The result names what differs.
			twin := m.spelledIn(before, name)
			stays := twin != name && spare(twin) && after[m.spelledIn(after, name)] == before[twin]
			if stays && after[name] != then[name] && (before[twin].content == then[name].content || slices.Contains(restored.Left, name)) {
				continue
			}
			want = then
		case then.ignores(name, after[name].mode.IsDir()) || spare(name):
			// A kept file also comes back if it is named, or was moved to where the restore removes it.
			cameBack := after[name] == then[name] && (only != nil || !before.has(name))
			if cameBack || m.written[name] || linked[name] || after[name].mode.IsDir() && m.wroteIn(name) {
				continue
			}
		case after[name].mode.IsDir() && (holdsSpare(name) || m.ignoring && m.written[name]):
			continue
		default:
			want = nil
		}
		if after.has(name) != want.has(name) || after[name] != want[name] {
			m.Fatalf("%q was %s, then %s, and is restored to %s", name, then.show(name), before.show(name), after.show(name))
		}
	}
	if changed := before.differences(after); (restored.Checkpoint == "") != (len(changed) == 0) {
		m.Fatalf("the step is %v, and the disk changed at %q", restored.Step, changed)
	}
	m.noteStep(restored.Step, before)
	return restored.Step
}

func (m *model) wroteIn(dir string) bool {
	for name := range m.written {
		if paths.SlashContains(dir, name) {
			return true
		}
	}
	return false
}

func (i image) covers(name string) bool { return i.has(name) && !i.ignores(name, i[name].mode.IsDir()) }

// ignores knows only patterns without a path, which is all that the model writes.
func (i image) ignores(name string, isDir bool) bool {
	dir, base := path.Dir(name), path.Base(name)
	if base == ".git" || dir != "." && i.ignores(dir, true) {
		return true
	}
	top := dir
	for top != "." && !i.has(top+"/.git") {
		top = path.Dir(top)
	}
	if i[path.Join(top, ".git")].content == ignoresCase {
		base = strings.ToLower(base)
	}
	for ; ; dir = path.Dir(dir) {
		for pattern := range strings.FieldsSeq(i[path.Join(dir, ".gitignore")].content) {
			pattern, dirOnly := strings.CutSuffix(pattern, "/")
			if matches, _ := path.Match(pattern, base); matches && (isDir || !dirOnly) {
				return true
			}
		}
		if dir == top {
			return false
		}
	}
}

// linked returns the files with several names, which change together.
func (m *model) linked() map[string]bool {
	found := map[string]bool{}
	for name, f := range m.image() {
		if info, err := os.Lstat(m.path(name)); err == nil && f.mode.IsRegular() && tree.FileOf(m.path(name), info).Links > 1 {
			found[name] = true
		}
	}
	return found
}

func (m *model) linkedWithAny(name string, others []string) bool {
	info, err := os.Lstat(m.path(name))
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := os.Lstat(m.path(other))
		return err == nil && os.SameFile(info, otherInfo)
	})
}
