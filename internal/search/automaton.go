package search

import (
	"bytes"
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// state is the offset of a row in the automaton's table.
type state uint32

const (
	unknown state = iota // the step has not been worked out
	matched
	// beforeLF follows a CR at which a line may end without a match. Only pass goes through it.
	beforeLF  state = rowSize
	lineStart state = 2 * rowSize

	// rowSize has room for every byte, though those outside ASCII stay unknown. That spares a test at each step.
	rowSize = 256

	// maxAutomaton is about how many bytes of states are kept before starting afresh.
	maxAutomaton = 4 << 20
	// invalidByte stands for a byte that is not UTF-8, which nothing matches.
	invalidByte = -1
)

// What came before a state, as the first byte of its key.
const (
	afterNothing = iota
	afterWord
	afterOther
)

// automaton is a DFA that is built as the text needs it. Go's own regexp is ten
// to fifty times slower, and knows only ASCII words.
type automaton struct {
	*Pattern
	ctx   context.Context
	table []state // a row for each state, a column for each byte
	wide  map[[2]int32]state
	// A key is what came before, then the instructions that wait for the next character.
	keys  []string
	byKey map[string]state
	size  int

	seen           []bool
	stack, waiting []uint32
	found          []hit
}

func newAutomaton(ctx context.Context, p *Pattern) *automaton {
	a := &automaton{Pattern: p, ctx: ctx, seen: make([]bool, len(p.program.Inst))}
	a.table = make([]state, 0, 24*rowSize) // enough for a name
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.table, a.keys = append(a.table[:0], make([]state, lineStart)...), []string{"", ""}
	a.table[beforeLF+'\n'] = lineStart
	a.wide, a.byKey, a.size = map[[2]int32]state{}, map[string]state{}, 0
	a.intern([]byte{afterNothing})
}

func (a *automaton) intern(key []byte) state {
	s, ok := a.byKey[string(key)]
	if !ok {
		s = state(len(a.table))
		a.table, a.keys = append(a.table, make([]state, rowSize)...), append(a.keys, string(key))
		a.byKey[a.keys[len(a.keys)-1]] = s
		a.size += 4*rowSize + len(key)
	}
	return s
}

// run reads text, which may hold many lines, from s. It stops with matched at the
// place where the first match ends, which may be a line's own break. With last,
// the end of text ends a line. Once the context has ended, it may stop early with no match.
func (a *automaton) run(s state, text []byte, last bool) (state, int) {
	for i := 0; i < len(text); {
		table := a.table
		for ; i < len(text); i++ {
			next := table[int(s)+int(text[i])]
			if next < lineStart {
				break
			}
			s = next
		}
		if i == len(text) {
			break
		}
		r, width := utf8.DecodeRune(text[i:])
		switch {
		case r == '\r' && !a.seesCR && (i+1 == len(text) && last || i+1 < len(text) && text[i+1] == '\n'):
			if a.table[s+'\n'] == lineStart {
				a.table[s+'\r'] = beforeLF
			}
			i++
			continue
		case r == utf8.RuneError && width == 1:
			r = invalidByte
		}
		s = a.step(s, r)
		switch s {
		case matched:
			return matched, i
		case unknown:
			return lineStart, len(text)
		}
		i += width
	}
	if last && !bytes.HasSuffix(text, []byte{'\n'}) && a.step(s, '\n') == matched {
		return matched, len(text)
	}
	return s, len(text)
}

// step returns the state after r, or unknown if the context has ended.
func (a *automaton) step(s state, r rune) state {
	// The step of a CR is kept out of the table, so that run gets to see what follows it.
	inTable := r >= 0 && r < utf8.RuneSelf && r != '\r'
	var next state
	if inTable {
		next = a.table[int(s)+int(r)]
	} else {
		next = a.wide[[2]int32{int32(s), r}]
	}
	if next != unknown {
		return next
	}
	if a.ctx.Err() != nil {
		return unknown
	}
	key := a.keys[s/rowSize]
	if a.size > maxAutomaton {
		a.reset()
		s = a.intern([]byte(key))
	}
	next = a.follow(key, r)
	if inTable {
		a.table[int(s)+int(r)] = next
	} else {
		a.wide[[2]int32{int32(s), r}] = next
		a.size += 32
	}
	return next
}

// follow works out a step from the program. A match may start at any character.
func (a *automaton) follow(key string, r rune) state {
	after := byte(afterOther)
	if isWord(r) {
		after = afterWord
	}
	here := syntax.EmptyNoWordBoundary
	if (key[0] == afterWord) != (after == afterWord) {
		here = syntax.EmptyWordBoundary
	}
	if key[0] == afterNothing {
		here |= syntax.EmptyBeginLine | syntax.EmptyBeginText
	}
	if r == '\n' {
		here |= syntax.EmptyEndLine | syntax.EmptyEndText
	}
	clear(a.seen)
	a.stack, a.waiting = append(a.stack[:0], uint32(a.program.Start)), a.waiting[:0]
	for i := 1; i < len(key); i += 4 {
		a.stack = append(a.stack, binary.LittleEndian.Uint32([]byte(key[i:i+4])))
	}
	for len(a.stack) > 0 {
		pc := a.stack[len(a.stack)-1]
		a.stack = a.stack[:len(a.stack)-1]
		if a.seen[pc] {
			continue
		}
		a.seen[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			a.stack = append(a.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			a.stack = append(a.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^here == 0 {
				a.stack = append(a.stack, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				a.waiting = append(a.waiting, inst.Out)
			}
		}
	}
	if r == '\n' {
		return lineStart
	}
	slices.Sort(a.waiting)
	next := append(make([]byte, 0, 1+4*len(a.waiting)), after)
	for _, pc := range slices.Compact(a.waiting) {
		next = binary.LittleEndian.AppendUint32(next, pc)
	}
	return a.intern(next)
}
